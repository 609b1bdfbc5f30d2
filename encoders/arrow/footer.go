package arrow

import (
	"encoding/binary"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"tuskfs/encoders"
	"tuskfs/encoders/batch"
)

// A footerStart is how the FlatBuffer of File.fbs's Footer starts. The blocks follow it, and then the footer of
// an empty file, which it takes the schema from. arrow-go writes a footer only for batches that it has just written.
type footerStart struct {
	Root uint32
	// The vtable: its size, the table's size, and where each field is in the table.
	VTable [6]uint16
	// The table. Each offset counts from where it stands.
	ToVTable                            int32
	Version, _                          int16
	ToSchema, ToDictionaries, ToBatches uint32
	// The lengths of the two vectors, whose elements must be aligned to 8 bytes.
	Dictionaries, _, Batches uint32
}

// Where footerStart's fields stand.
const (
	tableAt, toSchemaAt, toDictionariesAt, toBatchesAt = 16, 24, 28, 32
	dictionariesAt, batchesAt, blocksAt                = 36, 44, 48
)

// A block tells where a record batch is in the file.
type block struct {
	Offset          int64
	MetadataSize, _ int32
	BodySize        int64
}

func (e *encoder) Trailer(w io.Writer, chunks []encoders.Chunk) error {
	const blockSize, versionSlot, schemaSlot = 24, 4, 6
	notes := batch.Notes{Chunks: chunks, Length: 2, Size: func(sizes []int64) int64 { return sizes[0] + sizes[1] }}
	count := 0
	if err := notes.Each(func([]int64) { count++ }); err != nil {
		return err
	}
	empty := flatbuffers.Table{Bytes: e.emptyFooter, Pos: flatbuffers.GetUOffsetT(e.emptyFooter)}
	emptyAt := blocksAt + count*blockSize
	schemaAt := emptyAt + int(empty.Indirect(empty.Pos+flatbuffers.UOffsetT(empty.Offset(schemaSlot))))

	return batch.WriteFooter(w, []byte(endOfBatches), ipc.Magic, func(w io.Writer) error {
		_ = binary.Write(w, binary.LittleEndian, footerStart{
			Root: tableAt, VTable: [6]uint16{12, 20, 4, 8, 12, 16}, ToVTable: tableAt - 4,
			Version: empty.GetInt16Slot(versionSlot, 0), ToSchema: uint32(schemaAt - toSchemaAt),
			ToDictionaries: dictionariesAt - toDictionariesAt, ToBatches: batchesAt - toBatchesAt, Batches: uint32(count),
		})
		offset := int64(len(e.header))
		err := notes.Each(func(sizes []int64) {
			_ = binary.Write(w, binary.LittleEndian, block{Offset: offset, MetadataSize: int32(sizes[0]), BodySize: sizes[1]})
			offset += notes.Size(sizes)
		})
		_, _ = w.Write(e.emptyFooter)
		return err
	})
}
