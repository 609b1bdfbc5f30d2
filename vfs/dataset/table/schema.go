package table

import (
	"regexp"
	"strconv"

	"tuskfs/decoders/record"
	"tuskfs/vfs/dataset/adapt"
)

var decimalName = regexp.MustCompile(`^decimal\(\s*(\d\d?)\s*,\s*(\d\d?)\s*\)$`)

// Decimal returns the column for a type such as decimal(9,2). It refuses any other name as a type that is unknown.
func Decimal(name string) (*adapt.Column, error) {
	const maxDigits = 38
	if match := decimalName.FindStringSubmatch(name); match != nil {
		precision, _ := strconv.Atoi(match[1])
		scale, _ := strconv.Atoi(match[2])
		if precision <= maxDigits && scale <= precision {
			return adapt.Leaf(record.Type{Kind: record.Decimal, Precision: precision, Scale: scale}), nil
		}
	}
	return nil, Lacking("the type %.80q", name)
}

// Collection returns a list or a map, whose children parse makes from parts of a schema's JSON.
func Collection(kind record.Kind, parse func(any) (*adapt.Column, error), nodes ...any) (*adapt.Column, error) {
	children := make([]*adapt.Column, len(nodes))
	for i, node := range nodes {
		var err error
		if children[i], err = parse(node); err != nil {
			return nil, err
		}
	}
	return adapt.Nested(kind, children...), nil
}
