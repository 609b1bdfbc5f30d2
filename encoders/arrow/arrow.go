// Package arrow writes records as an uncompressed Arrow IPC file, which is also Feather.
package arrow

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"tuskfs/decoders/format"
	"tuskfs/encoders"
	"tuskfs/encoders/batch"
	"tuskfs/selection"
)

// Output is .arrow.
var Output = encoders.Output{Name: "arrow", Form: selection.Columnar, HasTrailer: true, New: newEncoder}

// endOfBatches follows the last record batch.
const endOfBatches = "\xff\xff\xff\xff\x00\x00\x00\x00"

type encoder struct {
	*batch.Gatherer
	schema *arrow.Schema
	// header and emptyFooter are those of a file with no records.
	header, emptyFooter []byte
}

func newEncoder(layout *selection.Layout, _ encoders.Options) (encoders.Encoder, error) {
	e := &encoder{schema: arrow.NewSchema(fieldsOf(layout.Type()), nil)}
	e.Gatherer = batch.NewGatherer(layout, e.writeBatch)
	var empty bytes.Buffer
	w, err := ipc.NewFileWriter(&empty, ipc.WithSchema(e.schema))
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		return nil, err
	}
	file := empty.Bytes()
	end := len(file) - len(ipc.Magic) - 4
	start := end - int(binary.LittleEndian.Uint32(file[end:]))
	e.header, e.emptyFooter = file[:start-len(endOfBatches)], file[start:end]
	return e, nil
}

func (e *encoder) Header() []byte { return e.header }

// writeBatch notes the sizes of the batch's metadata and body.
func (e *encoder) writeBatch(w io.Writer, rows *batch.Column, note format.Cursor) (format.Cursor, error) {
	columns := make([]arrow.Array, len(rows.Children))
	for i, column := range rows.Children {
		columns[i] = array.MakeFromData(dataOf(e.schema.Field(i).Type, column))
	}
	payload, err := ipc.GetRecordBatchPayload(array.NewRecordBatch(e.schema, columns, int64(rows.Len)))
	if err != nil {
		return nil, err
	}
	defer payload.Release()
	counted := &batch.Counter{Writer: w}
	metadata, err := payload.WritePayload(counted)
	return note.Append(int64(metadata), counted.Count-int64(metadata)), err
}
