package variant

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/google/uuid"
	spec "github.com/parquet-go/parquet-go/variant"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
)

// render returns the JSON line of one encoded variant.
func render(metadata, value []byte) ([]byte, error) {
	binaryType := &record.Type{Kind: record.Bytes}
	stored := &record.Type{Kind: record.Struct, Fields: []record.Field{
		{Name: record.NewName(metadataField), Type: binaryType}, {Name: record.NewName(valueField), Type: binaryType},
	}}
	v := &record.Vector{Type: stored, Len: 1}
	for _, data := range [][]byte{metadata, value} {
		v.Children = append(v.Children, &record.Vector{Type: binaryType, Len: 1, Data: data, Ends: []uint32{uint32(len(data))}})
	}
	var line bytes.Buffer
	err := jsonl.Write(&line, func(sink record.Sink) error {
		r := NewReader(v, stored)
		if r.Next(sink); r.Err() != nil {
			return r.Err()
		}
		return sink.EndRecord()
	})
	return line.Bytes(), err
}

// sample has the types that Spark does not write, and an object too large for one-byte counts and offsets.
func sample() (metadata, value []byte, want string) {
	var keys spec.MetadataBuilder
	wide, fields := map[string]int{}, []spec.Field{}
	for i := range 300 {
		name := string(rune('a'+i/26)) + string(rune('a'+i%26))
		wide[name], fields = i, append(fields, spec.Field{Name: name, Value: spec.Int16(int16(i))})
	}
	value = spec.Encode(&keys, spec.MakeArray([]spec.Value{
		spec.Time(3_600_000_001), spec.TimestampNanos(-1), spec.TimestampNTZNanos(1), spec.UUID(uuid.UUID{15: 1}),
		spec.MakeObject(fields),
	}))
	object, _ := json.Marshal(wide)
	return keys.AppendTo(nil), value, `["01:00:00.000001","1969-12-31T23:59:59.999999999Z",` +
		`"1970-01-01T00:00:00.000000001","00000000-0000-0000-0000-000000000001",` + string(object) + "]\n"
}

func TestLibrarysEncoding(t *testing.T) {
	metadata, value, want := sample()
	if got, err := render(metadata, value); err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
	for size := range len(value) {
		if _, err := render(metadata, value[:size]); !errors.Is(err, format.ErrMalformed) {
			t.Fatalf("cut to %d bytes, the error is %v", size, err)
		}
	}
}

func TestAbsurdValues(t *testing.T) {
	metadata := []byte{1, 1, 0, 1, 'k'}
	shared, deep := []byte{0}, []byte{0}
	for range 30 { // Both fields of each object are the same bytes.
		shared = append([]byte{2, 2, 0, 0, 0, 0, byte(len(shared))}, shared...)
	}
	for range record.MaxDepth + 1 {
		deep = slices.Concat(binary.LittleEndian.AppendUint32([]byte{3 | 3<<2, 1, 0, 0, 0, 0}, uint32(len(deep))), deep)
	}
	for name, test := range map[string]struct {
		value []byte
		want  error
	}{
		"shared bytes": {shared, format.ErrMalformed},
		"deep":         {deep, format.ErrLimit},
		"huge count":   {[]byte{3 | 4<<2, 255, 255, 255, 255}, format.ErrMalformed},
		"unknown key":  {[]byte{2, 1, 7, 0, 1, 0}, format.ErrMalformed},
		"unknown type": {[]byte{40 << 2}, format.ErrUnsupported},
	} {
		if _, err := render(metadata, test.value); !errors.Is(err, test.want) {
			t.Errorf("%s: the error is %v, want %v", name, err, test.want)
		}
	}
}

func FuzzVariant(f *testing.F) {
	metadata, value, _ := sample()
	f.Add(metadata, value)
	f.Add([]byte{1, 1, 0, 1, 'k'}, []byte{2, 1, 0, 0, 2, 12, 7})
	f.Fuzz(func(t *testing.T, metadata, value []byte) {
		if line, err := render(metadata, value); err == nil && !json.Valid(line) || err != nil && !format.IsDamage(err) {
			t.Fatalf("got %q, %v", line, err)
		}
	})
}
