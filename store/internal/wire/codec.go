// Package wire defines the messages of Hadoop's protocols, and encodes them as protocol buffers.
//
// The HDFS library keeps its generated types to itself. Each struct here is named after Hadoop's message, without
// "Proto", and has only the fields that are used. A field's tag gives its number, and then any of these:
//
//	opt     it may be missing, and is left out when it is zero (as pointers and lists always are)
//	zigzag  it is a sint32 or sint64
//	fixed   it is a sfixed32 or sfixed64
package wire

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// ErrDamaged means that a message is cut short, malformed, or lacks a required field.
var ErrDamaged = errors.New("damaged message")

// Opaque is an encoded message that is only passed on.
type Opaque []byte

// A field tells how one field of a struct is encoded.
type field struct {
	index            int
	number           protowire.Number
	kind             protowire.Type
	repeated, zigzag bool
}

// A schema tells how a struct is encoded.
type schema struct {
	fields   []*field // by number, below 64
	required uint64   // a bit for each number
}

var schemas sync.Map // *schema by reflect.Type

func schemaOf(t reflect.Type) *schema {
	if known, ok := schemas.Load(t); ok {
		return known.(*schema)
	}
	s := new(schema)
	for i := range t.NumField() {
		tag, goType := strings.Split(t.Field(i).Tag.Get("pb"), ","), t.Field(i).Type
		number, _ := strconv.Atoi(tag[0])
		f := &field{index: i, number: protowire.Number(number), zigzag: slices.Contains(tag, "zigzag")}
		if f.repeated = goType.Kind() == reflect.Slice && goType.Elem().Kind() != reflect.Uint8; f.repeated {
			goType = goType.Elem()
		} else if goType.Kind() != reflect.Pointer && !slices.Contains(tag, "opt") {
			s.required |= 1 << number
		}
		f.kind = wireType(goType, slices.Contains(tag, "fixed"))
		s.fields = append(s.fields, make([]*field, max(number+1-len(s.fields), 0))...)
		s.fields[number] = f
	}
	schemas.Store(t, s)
	return s
}

func wireType(t reflect.Type, fixed bool) protowire.Type {
	switch kind := t.Kind(); {
	case kind == reflect.String, kind == reflect.Slice, kind == reflect.Struct, kind == reflect.Pointer:
		return protowire.BytesType
	case fixed && kind == reflect.Int32:
		return protowire.Fixed32Type
	case fixed:
		return protowire.Fixed64Type
	}
	return protowire.VarintType
}

// Append encodes a message, or a pointer to one, at the end of b. Nil is the empty message.
func Append(b []byte, message any) []byte {
	if message == nil {
		return b
	}
	return appendMessage(b, reflect.Indirect(reflect.ValueOf(message)))
}

// AppendDelimited is Append with the message's length before it.
func AppendDelimited(b []byte, message any) []byte {
	start := len(b)
	return delimit(Append(b, message), start)
}

// delimit inserts the length of b[start:] before it.
func delimit(b []byte, start int) []byte {
	var length [10]byte
	return slices.Insert(b, start, protowire.AppendVarint(length[:0], uint64(len(b)-start))...)
}

func appendMessage(b []byte, message reflect.Value) []byte {
	s := schemaOf(message.Type())
	for _, f := range s.fields {
		if f == nil {
			continue
		}
		switch v := message.Field(f.index); {
		case f.repeated:
			for i := range v.Len() {
				b = f.append(b, v.Index(i))
			}
		case s.required&(1<<f.number) != 0 || !v.IsZero():
			b = f.append(b, reflect.Indirect(v))
		}
	}
	return b
}

func (f *field) append(b []byte, v reflect.Value) []byte {
	b = protowire.AppendTag(b, f.number, f.kind)
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		return delimit(appendMessage(b, v), len(b))
	case kind == reflect.String:
		return protowire.AppendString(b, v.String())
	case kind == reflect.Slice:
		return protowire.AppendBytes(b, v.Bytes())
	case kind == reflect.Bool:
		return protowire.AppendVarint(b, protowire.EncodeBool(v.Bool()))
	case v.CanUint():
		return protowire.AppendVarint(b, v.Uint())
	case f.zigzag:
		return protowire.AppendVarint(b, protowire.EncodeZigZag(v.Int()))
	case f.kind == protowire.Fixed32Type:
		return protowire.AppendFixed32(b, uint32(v.Int()))
	case f.kind == protowire.Fixed64Type:
		return protowire.AppendFixed64(b, uint64(v.Int()))
	}
	return protowire.AppendVarint(b, uint64(v.Int()))
}

// Decode fills the zero message that into points to, unless into is nil. Its byte fields share b's memory.
func Decode(b []byte, into any) error {
	if into != nil && !decodeMessage(b, reflect.ValueOf(into).Elem()) {
		return ErrDamaged
	}
	return nil
}

func decodeMessage(b []byte, message reflect.Value) bool {
	s := schemaOf(message.Type())
	missing := s.required
	for len(b) > 0 {
		number, kind, n := protowire.ConsumeTag(b)
		if n < 0 {
			return false
		}
		if b = b[n:]; int(number) < len(s.fields) && s.fields[number] != nil {
			f := s.fields[number]
			n, missing = f.decode(b, kind, message.Field(f.index)), missing&^(1<<number)
		} else {
			n = protowire.ConsumeFieldValue(number, kind, b)
		}
		if n < 0 {
			return false
		}
		b = b[n:]
	}
	return missing == 0
}

// decode sets or extends v from the start of b, and returns how many bytes that took, or a negative number.
func (f *field) decode(b []byte, kind protowire.Type, v reflect.Value) int {
	switch {
	case f.repeated && kind == protowire.BytesType && f.kind != kind:
		return f.decodePacked(b, v)
	case kind != f.kind:
		return -1
	case f.repeated:
		v.Grow(1)
		v.SetLen(v.Len() + 1)
		v = v.Index(v.Len() - 1)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if kind != protowire.BytesType {
		return f.decodeNumber(b, v)
	}
	value, n := protowire.ConsumeBytes(b)
	switch {
	case v.Kind() == reflect.String:
		v.SetString(string(value))
	case v.Kind() == reflect.Slice:
		v.SetBytes(slices.Clip(value))
	case !decodeMessage(value, v):
		return -1
	}
	return n
}

func (f *field) decodePacked(b []byte, list reflect.Value) int {
	packed, total := protowire.ConsumeBytes(b)
	for len(packed) > 0 {
		n := f.decode(packed, f.kind, list)
		if n < 0 {
			return n
		}
		packed = packed[n:]
	}
	return total
}

func (f *field) decodeNumber(b []byte, v reflect.Value) (n int) {
	var number uint64
	switch f.kind {
	case protowire.Fixed32Type:
		var narrow uint32
		narrow, n = protowire.ConsumeFixed32(b)
		number = uint64(narrow)
	case protowire.Fixed64Type:
		number, n = protowire.ConsumeFixed64(b)
	default:
		number, n = protowire.ConsumeVarint(b)
	}
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(number != 0)
	case v.CanUint():
		v.SetUint(number)
	case f.zigzag:
		v.SetInt(protowire.DecodeZigZag(number))
	default:
		v.SetInt(int64(number))
	}
	return n
}
