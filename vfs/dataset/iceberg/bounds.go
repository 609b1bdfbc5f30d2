package iceberg

import (
	"bytes"
	"encoding/binary"

	"tuskfs/decoders/record"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/table"
)

// boundsOf keeps the bounds that a manifest has for a data file.
func boundsOf(file adapt.Cell) table.Bounds {
	byID := func(name string) map[int32][]byte {
		values := map[int32][]byte{}
		for pair := range file.Get(name).Entries() {
			values[int32(pair.Field(0).Int())] = bytes.Clone(pair.Field(1).Bytes())
		}
		return values
	}
	lower, upper := byID("lower_bounds"), byID("upper_bounds")
	return func(path []*adapt.Column) (low, high *adapt.Constant) {
		c := path[len(path)-1]
		return parseBound(c.Type, lower[c.ID]), parseBound(c.Type, upper[c.ID])
	}
}

// parseBound reads a value in the specification's binary form, or returns nil. The column may have been widened since.
func parseBound(t *record.Type, data []byte) *adapt.Constant {
	v := &record.Vector{Type: t, Len: 1}
	switch kind := t.Kind; {
	case len(data) == 4 && (kind == record.Int || kind == record.Date):
		v.Ints = []int64{int64(int32(binary.LittleEndian.Uint32(data)))}
	case len(data) == 8 && (kind == record.Int || kind == record.Timestamp):
		v.Ints = []int64{int64(binary.LittleEndian.Uint64(data))}
	case len(data) > 0 && (kind == record.String || kind == record.Decimal && len(data) <= 16):
		v.Data, v.Ends = data, []uint32{uint32(len(data))}
	default:
		return nil
	}
	return adapt.NewConstant(v)
}
