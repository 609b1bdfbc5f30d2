package rename

import (
	"errors"
	"io"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// Names returns the names of a file's top-level fields. Without a schema, they are those that its first records
// have, in the order of their first use. Damage only ends those records.
func Names(f format.File, src format.Source, req format.Request, records int) ([]string, error) {
	switch schema := f.Schema(req); schema.Kind {
	case record.Struct:
		return namesOf(schema), nil
	case record.Any:
	default:
		return nil, nil
	}
	found := &collector{Sink: record.Discard, seen: map[string]bool{}, left: records}
	scanner, err := f.Scan(src, format.Request{Payload: req.Payload, Salvage: func(*format.Error) {}}, nil)
	for err == nil && found.left == records {
		var split format.Split[record.Sink]
		if split, err = scanner.Next(); err == nil {
			err = split.Decode(found)
		}
	}
	if errors.Is(err, io.EOF) || format.IsDamage(err) {
		err = nil
	}
	return found.names, err
}

// A collector notes the names of top-level fields, and ends the scan with io.EOF once it has seen enough records.
type collector struct {
	record.Sink
	names       []string
	seen        map[string]bool
	depth, left int
}

func (c *collector) BeginStruct()          { c.depth++ }
func (c *collector) EndStruct()            { c.depth-- }
func (c *collector) BeginList(record.Kind) { c.depth++ }
func (c *collector) BeginMap()             { c.depth++ }
func (c *collector) EndMap()               { c.depth-- }
func (c *collector) EndList()              { c.depth-- }

func (c *collector) Field(name *record.Name) {
	if c.depth == 1 && !c.seen[name.String()] {
		c.names, c.seen[name.String()] = append(c.names, name.String()), true
	}
}

func (c *collector) EndRecord() error {
	if c.left--; c.left == 0 {
		return io.EOF
	}
	return nil
}
