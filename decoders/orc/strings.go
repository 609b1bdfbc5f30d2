package orc

import (
	"bytes"
	"errors"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

func (s *stripe) stringValues(n *node) values {
	layout := &s.layout.columns[n.id]
	if !layout.hasDictionary() {
		return directStrings(n, s.integers(n, lengthStream, unsigned), s.raw(n, dataStream))
	}
	dictionary := &record.Dictionary{Values: record.Vector{Type: n.record}}
	lengths, data := s.newIntegers(n, lengthStream, unsigned), s.newStream(n, dictionaryStream)
	s.loaders = append(s.loaders, func() error {
		return readDictionary(&dictionary.Values, n, layout.dictionarySize, lengths, data)
	})
	return codedStrings(s.integers(n, dataStream, unsigned), dictionary)
}

func directStrings(column *node, lengths *runs[int64], data *stream) values {
	return func(v *record.Vector, n int, b *budget) error {
		total, err := readEnds(v, lengths, n)
		if err != nil {
			return err
		}
		if err := b.pay(int64(total)); err != nil {
			return err
		}
		if v.Data = data.appendTo(v.Data, total); data.err == nil && column.kind == kindChar {
			trimPadding(v)
		}
		return data.err
	}
}

// trimPadding drops the spaces that fill each char value up to its type's length, as Hive and ORC Java do.
func trimPadding(v *record.Vector) {
	trimmed, start := v.Data[:0], uint32(0)
	for i, end := range v.Ends {
		trimmed = append(trimmed, bytes.TrimRight(v.Data[start:end], " ")...)
		v.Ends[i], start = uint32(len(trimmed)), end
	}
	v.Data = trimmed
}

func readDictionary(v *record.Vector, column *node, size int64, lengths *runs[int64], data *stream) error {
	if err := lengths.hold(min(size, format.MaxRecord) * entryCost); err != nil {
		return err
	}
	total, err := readEnds(v, lengths, int(size))
	if err != nil && !errors.Is(err, errOverBudget) {
		return err
	} else if err != nil {
		total = format.MaxRecord + 1
	}
	if err := data.hold(int64(total)); err != nil {
		return err
	}
	v.Len, v.Ints = int(size), nil
	v.Data = data.appendTo(make([]byte, 0, min(int64(total), 8*data.Size())), total)
	if err := firstFault([]error{data.finish(), lengths.finish()}); err != nil {
		return err
	}
	if column.kind == kindChar {
		trimPadding(v)
	}
	return nil
}

func codedStrings(codes *runs[int64], dictionary *record.Dictionary) values {
	return func(v *record.Vector, n int, b *budget) error {
		indexes, err := codes.read(v.Ints, n)
		if v.Ints = indexes[:0]; err != nil {
			return err
		}
		v.Dictionary = dictionary
		columnar.Extend(&v.Codes, n)
		ends := dictionary.Values.Ends
		var total int64
		for i, index := range indexes {
			if uint64(index) >= uint64(len(ends)) {
				return codes.fail("refers to entry %d in a dictionary of %d", index, len(ends))
			}
			v.Codes[i] = uint32(index)
			total += int64(ends[index])
			if index > 0 {
				total -= int64(ends[index-1])
			}
		}
		return b.pay(total)
	}
}
