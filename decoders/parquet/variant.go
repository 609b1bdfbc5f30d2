package parquet

import (
	"bytes"
	"regexp"
	"slices"

	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/internal/variant"
	"tuskfs/decoders/record"
)

// sparkMetadataColumns finds what Spark's schema stores as a binary column named metadata: each variant, and
// each plain field of that name and type.
var sparkMetadataColumns = regexp.MustCompile(
	`"(?:type|elementType|valueType)":"variant"|"name":"metadata","type":"binary"`)

// markSparkVariants annotates the variants of Spark 4.0, which names them only in its own schema.
func markSparkVariants(root *element, sparkSchema []byte) {
	const variantType = `"variant"`
	if !bytes.Contains(sparkSchema, []byte(variantType)) {
		return
	}
	columns := slices.DeleteFunc(root.descendants(nil), func(e *element) bool {
		return e.Name != "metadata" || e.Type.V != spec.ByteArray || e.annotation() != nil
	})
	if found := sparkMetadataColumns.FindAll(sparkSchema, -1); len(found) == len(columns) {
		for i, column := range columns {
			if bytes.HasSuffix(found[i], []byte(variantType)) {
				column.parent.LogicalType.Value = &spec.VariantType{}
			}
		}
	}
}

// descendants appends the elements under e, depth first.
func (e *element) descendants(list []*element) []*element {
	for _, child := range e.children {
		list = child.descendants(append(list, child))
	}
	return list
}

func (e *element) isVariant() bool {
	_, annotated := e.annotation().(*spec.VariantType)
	return annotated
}

// variantOf returns the node of a variant, or a plain struct if the group's fields do not fit the annotation.
func (s *schema) variantOf(e *element, at levels) *node {
	n := s.structOf(e, at)
	if variant.IsLayout(n.typ) {
		n.stored, n.typ = n.typ, &record.Type{Kind: record.Any}
	}
	return n
}

func (n *node) hasVariants() bool {
	return n.stored != nil || slices.ContainsFunc(n.children, (*node).hasVariants)
}

// A variantSink ends a batch at the first row that has a damaged variant.
type variantSink struct {
	record.Sink
	offset  int64
	columns []variantColumn
}

type variantColumn struct {
	*variant.Reader
	leaf *leaf
}

// emitWithVariants gives sink the rows value by value, as no column holds a variant's values.
func emitWithVariants(b *batch, sink record.Sink) error {
	checked := &variantSink{Sink: sink, offset: b.offset}
	checked.attach(b.root, b.vector)
	return b.vector.EmitValues(checked)
}

// attach gives each variant in v a reader.
func (s *variantSink) attach(n *node, v *record.Vector) {
	if n.stored != nil {
		reader := variant.NewReader(v, n.stored)
		v.Next, s.columns = reader.Next, append(s.columns, variantColumn{reader, n.leaves[0]})
		return
	}
	for i, child := range n.children {
		s.attach(child, v.Children[i])
	}
}

func (s *variantSink) EndRecord() error {
	for _, column := range s.columns {
		if damage := column.Err(); damage != nil {
			damage.Offset = s.offset
			return column.leaf.blame(damage)
		}
	}
	return s.Sink.EndRecord()
}
