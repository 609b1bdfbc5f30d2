package parquet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// An element is a field of the schema as it is stored.
type element struct {
	*spec.SchemaElement
	parent   *element
	children []*element
	// hasColumns is false for a group with nothing but groups in it, of which a file stores nothing.
	hasColumns bool
}

// elementTree rebuilds the tree that the footer at offset lists in depth-first order.
func elementTree(list []spec.SchemaElement, offset int64) (*element, error) {
	if len(list) == 0 {
		return nil, format.Errorf(format.ErrMalformed, offset, "the schema is empty")
	}
	root := &element{SchemaElement: &list[0]}
	path := []*element{root}
	for i := 1; ; i++ {
		for len(path) > 0 && path[len(path)-1].isComplete() {
			path = path[:len(path)-1]
		}
		switch {
		case len(path) == 0 && i == len(list):
			return root, nil
		case len(path) == 0 || i == len(list):
			return nil, format.Errorf(format.ErrMalformed, offset, "the schema's groups do not add up to its fields")
		case len(path) > record.MaxDepth:
			return nil, format.Errorf(format.ErrLimit, offset, "the schema nests more than %d deep", record.MaxDepth)
		}
		parent := path[len(path)-1]
		child := &element{SchemaElement: &list[i], parent: parent}
		parent.children = append(parent.children, child)
		path = append(path, child)
		if child.isComplete() && child.Type.Valid {
			for e := child; e != nil && !e.hasColumns; e = e.parent {
				e.hasColumns = true
			}
		}
	}
}

func (e *element) isComplete() bool { return len(e.children) == int(e.NumChildren.V) }

func (e *element) isRepeated() bool { return e.RepetitionType.V == spec.Repeated }

// path is the dotted name that errors use.
func (e *element) path() string {
	var names []string
	for ; e.parent != nil; e = e.parent {
		names = append(names, e.Name)
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}

// annotation returns the logical type, or what an older writer's converted type stands for, or nil.
func (e *element) annotation() fmt.Stringer {
	if e.LogicalType.Value != nil {
		return e.LogicalType.Value
	}
	if !e.ConvertedType.Valid {
		return nil
	}
	millis, micros := spec.TimeUnit{Value: &spec.MilliSeconds{}}, spec.TimeUnit{Value: &spec.MicroSeconds{}}
	switch converted := e.ConvertedType.V; converted {
	case deprecated.UTF8:
		return &spec.StringType{}
	case deprecated.Enum:
		return &spec.EnumType{}
	case deprecated.Json:
		return &spec.JsonType{}
	case deprecated.Bson:
		return &spec.BsonType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &spec.MapType{}
	case deprecated.List:
		return &spec.ListType{}
	case deprecated.Decimal:
		return &spec.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &spec.DateType{}
	case deprecated.TimeMillis:
		return &spec.TimeType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimeMicros:
		return &spec.TimeType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.TimestampMillis:
		return &spec.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &spec.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &spec.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &spec.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	case deprecated.Interval:
		return intervalType{}
	}
	return nil
}

// intervalType is the one converted type that has no logical type.
type intervalType struct{}

func (intervalType) String() string { return "INTERVAL" }

// A description is a field as Info shows it.
type description struct {
	Name       string        `json:"name"`
	Repetition string        `json:"repetition"`
	Physical   string        `json:"physical_type,omitempty"`
	Length     int32         `json:"length,omitempty"`
	Logical    string        `json:"logical_type,omitempty"`
	Fields     []description `json:"fields,omitempty"`
}

// describe returns the fields of a group.
func (e *element) describe() []description {
	fields := make([]description, len(e.children))
	for i, child := range e.children {
		field := &fields[i]
		field.Name, field.Fields = child.Name, child.describe()
		field.Repetition = strings.ToLower(child.RepetitionType.V.String())
		if len(child.children) == 0 && child.hasColumns {
			field.Physical = child.Type.V.String()
		}
		if child.Type.V == spec.FixedLenByteArray {
			field.Length = child.TypeLength.V
		}
		if annotation := child.annotation(); annotation != nil {
			field.Logical = annotation.String()
		}
	}
	return fields
}
