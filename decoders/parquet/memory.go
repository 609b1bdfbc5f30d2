package parquet

import "tuskfs/decoders/format"

// columnMemory is about what a scan holds of a large column: a dictionary, a page, and what it has fetched ahead.
const columnMemory = 4 << 20

// ScanMemory implements format.Holder. It judges by the first row group.
func (f *file) ScanMemory(req format.Request) (total int64) {
	if len(f.RowGroups) == 0 {
		return 0
	}
	chunks := f.RowGroups[0].Columns
	for _, leaf := range f.schema.project(req.Columns).leaves {
		if leaf.index < len(chunks) {
			total += 3 * min(max(chunks[leaf.index].Meta.CompressedSize, 0), columnMemory/3)
		}
	}
	return total
}
