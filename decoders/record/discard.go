package record

// Discard is a Sink that drops what it is given. Embed it to take only some kinds of value.
var Discard Sink = discard{}

type discard struct{}

func (discard) Null()                  {}
func (discard) Bool(bool)              {}
func (discard) Int(int64)              {}
func (discard) Uint(uint64)            {}
func (discard) Float32(float32)        {}
func (discard) Float64(float64)        {}
func (discard) Bytes([]byte)           {}
func (discard) Opaque([]byte)          {}
func (discard) Logical(*Type, Logical) {}
func (discard) BeginList(Kind)         {}
func (discard) EndList()               {}
func (discard) Ints([]int64)           {}
func (discard) Float32s([]float32)     {}
func (discard) BeginStruct()           {}
func (discard) Field(*Name)            {}
func (discard) EndStruct()             {}
func (discard) BeginMap()              {}
func (discard) MapKey()                {}
func (discard) MapValue()              {}
func (discard) EndMap()                {}
func (discard) EndRecord() error       { return nil }
