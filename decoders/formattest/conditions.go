package formattest

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// conditions rules out stretches by a hash of their statistics. The others must keep their records and numbers.
func (v *verifier) conditions() {
	schema := v.file.Schema(format.Request{})
	if schema.Kind != record.Struct || len(schema.Fields) == 0 || v.format.StableSplits {
		return
	}
	lines := bytes.SplitAfter(v.view, []byte("\n"))
	for trial := range min(v.trials+1, 3) {
		admits := func(s format.Statistics) bool {
			hash := func(bound *record.Vector) uint32 {
				return crc32.ChecksumIEEE(fmt.Append(nil, trial, bound.Ints, bound.Float32s, bound.Float64s, bound.Data))
			}
			return s.Low == nil || (hash(s.Low)+hash(s.High))%3 > 0
		}
		field := schema.Fields[v.random.IntN(len(schema.Fields))]
		req := format.Request{Where: []format.Condition{{Path: []string{field.Name.String()}, Admits: admits}}}
		if trial == 2 {
			req.SkipRows = v.random.Int64N(int64(len(lines)))
		}
		pieces := v.read(req, nil, allSplits)
		for _, p := range pieces {
			what := fmt.Sprintf("the split at row %d, with a condition on %s", p.Row, field.Name)
			Equal(v.t, what, p.lines, slices.Concat(lines[p.Row:p.Row+p.Rows]...))
		}
		v.resuming(req, pieces)
	}
}
