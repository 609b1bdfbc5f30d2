package arrow

import (
	"io"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// The types of a Feather column's metadata.
const (
	featherCategory = 1 + iota
	featherTimestamp
	featherDate
	featherTime
)

// A featherParser presents Feather's version 1, whose footer locates one array for each column, as messages.
type featherParser struct {
	*schemaParser
	// alignment is what each buffer is padded to.
	alignment int64
	messages  []*message
}

// openFeather reads a CTable. Numbers of fields and types are those of Arrow's feather.fbs.
func openFeather(src format.Source) (*file, error) {
	footer, err := readFooter(src, featherMagic)
	if err != nil {
		return nil, err
	}
	p := featherParser{schemaParser: newSchemaParser(footer.offset), alignment: 8}
	if footer.int(3, 4, 0) < 2 {
		p.alignment = 1
	}
	rows, columns := p.newMessage(footer.int(1, 8, 0)), footer.tables(2)
	if len(columns) > maxFields {
		p.fail(format.ErrLimit, "the schema has more than %d fields", maxFields)
	}
	var fields []*field
	for i := 0; i < len(columns) && p.err == nil; i++ {
		fields = append(fields, p.column(rows, columns[i]))
	}
	if err := footer.err(); err != nil {
		return nil, err
	}
	p.root = structOf(fields)
	messages := slices.Concat(p.messages, []*message{rows})
	return &file{
		schema: p.schema, info: format.Info{Rows: &rows.rows}, dictionaryCount: int64(len(p.messages)),
		message: func(_ format.Source, position int64) (*message, int64, error) {
			if position >= int64(len(messages)) {
				return nil, position, io.EOF
			}
			return messages[position], position + 1, nil
		},
	}, p.err
}

func (p *featherParser) newMessage(rows int64) *message {
	if !isCount(rows) {
		p.fail(format.ErrMalformed, "the footer claims %d rows", rows)
	}
	return &message{offset: p.offset, rows: rows, body: columnar.Span{End: p.offset}}
}

// column adds a Column's values to m.
func (p *featherParser) column(m *message, t table) *field {
	f, name, metadata := p.array(m, t.table(1)), t.string(0), t.table(3)
	switch kind := t.int(2, 1, 0); {
	case kind == featherCategory:
		levels := p.newMessage(metadata.table(0).int(3, 8, 0))
		levels.isDictionary, levels.dictionaryID = true, int64(len(p.messages))
		p.messages = append(p.messages, levels)
		values := p.array(levels, metadata.table(0))
		values.name = name
		return p.dictionaryOf(levels.dictionaryID, f, values)
	case kind == 0:
	case kind == featherTimestamp && f.typ.Bits == 64:
		f = timestampOf(metadata)
	case kind == featherDate && f.typ.Bits == 32:
		f = dateOf(0)
	case kind == featherTime:
		f = timeOf("time", record.Type{Kind: record.Time}, int64(f.typ.Bits/8), metadata.int(0, 1, 0))
	default:
		f = nil
	}
	if f == nil {
		p.fail(format.ErrMalformed, "column %.100q has an impossible type", name)
		f = integerOf(8, true)
	}
	f.name = name
	return f
}

// array adds a PrimitiveArray to m. Its buffers lie back to back, without a validity buffer if none is null.
func (p *featherParser) array(m *message, t table) *field {
	f := featherType(t.int(0, 1, 0))
	at, length, nulls, size := t.int(2, 8, 0), t.int(3, 8, 0), t.int(4, 8, 0), t.int(5, 8, 0)
	if f == nil || !isCount(at) || !isCount(length) || !isCount(size) || at+size > p.offset {
		p.fail(format.ErrMalformed, "a column has an impossible type, length or offset")
		return integerOf(8, true)
	}
	end := at + size
	addBuffer := func(size int64) {
		next := min(at+(size+p.alignment-1)/p.alignment*p.alignment, end)
		m.buffers, at = append(m.buffers, columnar.Span{Start: at, End: next}), next
	}
	if m.nodes = append(m.nodes, node{length, nulls}); nulls > 0 {
		addBuffer((length + 7) / 8)
	} else {
		addBuffer(0)
	}
	if f.layout == layoutBinary {
		addBuffer((length + 1) * f.width)
	}
	addBuffer(end - at)
	return f
}

func featherType(id int64) *field {
	switch {
	case id >= 1 && id <= 8:
		return integerOf(8<<((id-1)%4), id <= 4)
	case id == 9 || id == 10:
		return floatOf(id - 8)
	}
	// The others have a type of Schema.fbs that takes no parameters.
	return scalarOf(map[int64]int64{0: 6, 11: 5, 12: 4, 17: 20, 18: 19}[id], table{})
}
