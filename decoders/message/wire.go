package message

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"tuskfs/decoders/internal/varint"
	"tuskfs/decoders/record"
)

// cut reads the first field of b, or returns a negative size. f is nil if the plan has no field of that number
// and wire type. The content has no tag, length or end of group, so one number is like a packed list of them.
func (p *plan) cut(b []byte) (f *field, content []byte, size int) {
	number, wire, tagSize := protowire.ConsumeTag(b)
	if tagSize < 0 || number > protowire.MaxValidNumber {
		return nil, nil, -1
	}
	switch wire {
	case protowire.BytesType:
		content, size = protowire.ConsumeBytes(b[tagSize:])
	case protowire.StartGroupType:
		content, size = protowire.ConsumeGroup(number, b[tagSize:])
	default:
		size = protowire.ConsumeFieldValue(number, wire, b[tagSize:])
		content = b[tagSize : tagSize+max(size, 0)]
	}
	if size < 0 {
		return nil, nil, size
	}
	if f = p.numbered[number]; f != nil && wire != f.wire && (wire != protowire.BytesType || !f.packable) {
		f = nil
	}
	return f, content, tagSize + size
}

// check finds every fault in a message, at most depth messages down, so that emitting it cannot fail.
func (p *plan) check(b []byte, depth int) error {
	if depth == 0 {
		return fmt.Errorf("%s is nested too deeply", p.name)
	}
	for len(b) > 0 {
		f, content, size := p.cut(b)
		switch {
		case size < 0:
			return fmt.Errorf("a field of %s is malformed or cut short", p.name)
		case f == nil && p.isMapEntry: // It would be lost without a trace.
			number, _, _ := protowire.ConsumeTag(b)
			return fmt.Errorf("field %d of %s does not fit the map's types", number, p.name)
		case f == nil:
		case f.message != nil:
			if err := f.message.check(content, depth-1); err != nil {
				return err
			}
		case f.onlyText && !record.IsText(content):
			return fmt.Errorf("field %s of %s is not UTF-8", f.name, p.name)
		case f.packable && !f.holdsWholeNumbers(content):
			return fmt.Errorf("field %s of %s holds a broken number", f.name, p.name)
		}
		b = b[size:]
	}
	return nil
}

func (f *field) holdsWholeNumbers(packed []byte) bool {
	switch f.wire {
	case protowire.Fixed32Type:
		return len(packed)%4 == 0
	case protowire.Fixed64Type:
		return len(packed)%8 == 0
	}
	for len(packed) > 0 {
		_, size := varint.Uint(packed)
		if size <= 0 {
			return false
		}
		packed = packed[size:]
	}
	return true
}

// number reads the first number of packed content that has been checked, or 0 if it is empty.
// A signed one has its sign extended.
func (f *field) number(packed []byte) (bits uint64, size int) {
	switch f.wire {
	case protowire.Fixed32Type:
		narrow, _ := protowire.ConsumeFixed32(packed)
		bits, size = uint64(narrow), 4
	case protowire.Fixed64Type:
		bits, size = protowire.ConsumeFixed64(packed)
	default:
		bits, size = varint.Uint(packed)
	}
	switch f.kind {
	case protoreflect.BoolKind:
		bits = min(bits, 1)
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind, protoreflect.EnumKind:
		bits = uint64(int32(bits))
	case protoreflect.Uint32Kind:
		bits = uint64(uint32(bits))
	case protoreflect.Sint32Kind:
		bits = uint64(protowire.DecodeZigZag(uint64(uint32(bits))))
	case protoreflect.Sint64Kind:
		bits = uint64(protowire.DecodeZigZag(bits))
	}
	return bits, size
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	default:
		return protowire.VarintType
	}
}
