package delta

import (
	"encoding/json"

	"tuskfs/decoders/record"
	"tuskfs/vfs/dataset/adapt"
	"tuskfs/vfs/dataset/table"
)

// exactDigits is how many digits of a decimal last through a writer that notes it as a double.
const exactDigits = 15

// bounds reads a file's statistics when they are needed. Those that make no sense rule nothing out.
func (s *schema) bounds(statistics string) table.Bounds {
	if statistics == "" {
		return nil
	}
	return func(path []*adapt.Column) (low, high *adapt.Constant) {
		var noted struct {
			Low  json.RawMessage `json:"minValues"`
			High json.RawMessage `json:"maxValues"`
		}
		if json.Unmarshal([]byte(statistics), &noted) != nil {
			return nil, nil
		}
		return s.bound(noted.Low, path), s.bound(noted.High, path)
	}
}

func (s *schema) bound(value json.RawMessage, path []*adapt.Column) *adapt.Constant {
	for _, c := range path {
		var fields map[string]json.RawMessage
		if json.Unmarshal(value, &fields) != nil {
			return nil
		}
		value = fields[s.physicalNames[c]]
	}
	text, t := string(value), path[len(path)-1].Type
	switch t.Kind {
	case record.Int:
	case record.Decimal:
		if t.Precision > exactDigits {
			return nil
		}
	case record.String, record.Date, record.Timestamp:
		if text == "null" || json.Unmarshal(value, &text) != nil {
			return nil
		}
	default: // A float may have been widened since, and then has other digits.
		return nil
	}
	if bound, err := adapt.Parse(t, text); err == nil && bound.Type() == t {
		return bound
	}
	return nil
}
