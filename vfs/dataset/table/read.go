package table

import (
	"context"
	"fmt"
	"io"
	"path"
	"sync"
	"syscall"

	"tuskfs/decoders"
	"tuskfs/decoders/avro"
	"tuskfs/decoders/format"
	"tuskfs/decoders/orc"
	"tuskfs/decoders/parquet"
	"tuskfs/internal/panics"
	"tuskfs/store"
	"tuskfs/vfs/dataset/adapt"
)

const (
	// MaxBytes is the most that a metadata file may hold if it is read whole.
	MaxBytes = 1 << 30
	// maxRows is the most rows of a checkpoint, a manifest or a delete file.
	maxRows = 200_000_000
	// smallFile is the size up to which one read of a whole file costs less than a few of its parts.
	smallFile = 4 << 20
	// Parallel is how many files are read at a time. Most of that time is spent waiting.
	Parallel = 16
)

// source is an open file as a decoder wants it.
type source struct {
	ctx   context.Context
	file  store.File
	whole []byte
}

func (s *source) Size() (int64, error) { return s.file.Info().Size, nil }

func (s *source) ReadAt(p []byte, off int64) (int, error) {
	if s.whole == nil {
		return s.file.ReadAt(s.ctx, p, off)
	}
	n := copy(p, s.whole[min(off, int64(len(s.whole))):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// read calls use with the file that the listing showed. Its errors name the file.
func (f *Folder) read(ctx context.Context, name string, use func(src *source, size int64) error) error {
	listed, err := f.find(ctx, name)
	if err != nil {
		return err
	}
	file, err := f.files.Open(ctx, path.Join(f.root, name))
	if err == nil {
		defer file.Close()
	}
	if isAbsent(err) || err == nil && file.Info().Version() != listed.Version() {
		err = store.ErrChanged
	}
	if err == nil {
		err = panics.Guard(func() error { return use(&source{ctx: ctx, file: file}, listed.Size) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Parse calls parse with a file's bytes.
func (f *Folder) Parse(ctx context.Context, name string, parse func(data []byte) error) error {
	return f.read(ctx, name, func(src *source, size int64) error {
		if size > MaxBytes {
			return fmt.Errorf("it takes %d bytes, and the limit is 1 GiB: %w", size, syscall.EFBIG)
		}
		data, err := format.ReadDeclared(nil, src, 0, size, "its content")
		if err != nil {
			return err
		}
		return parse(data)
	})
}

// Records is a Parquet, ORC or Avro file of a table.
type Records struct {
	ctx  context.Context
	file format.File
	src  format.Source
}

// Metadata returns the value that the writer gave a key in the file's header or footer.
func (r Records) Metadata(key string) string { return string(r.file.Info().Metadata[key]) }

// Each calls visit with each row in turn, as the schema has it.
func (r Records) Each(schema *adapt.Column, visit func(adapt.Cell) error) error {
	tooMany := fmt.Errorf("it has over %d rows: %w", maxRows, syscall.E2BIG)
	if rows := r.file.Info().Rows; rows != nil && *rows > maxRows {
		return tooMany
	}
	rows := 0
	return adapt.EachRow(r.ctx, r.file, r.src, schema, nil, func(row adapt.Cell) error {
		if rows++; rows > maxRows {
			return tooMany
		}
		return visit(row)
	})
}

// Has tells whether the file has a top-level field with the id.
func (r Records) Has(id int32) bool {
	for _, field := range r.file.Schema(format.Request{}).Fields {
		if field.ID == id {
			return true
		}
	}
	return false
}

func isTableFormat(f *format.Format) bool {
	return f == &parquet.Format || f == &orc.Format || f == &avro.Format
}

// Decode calls use with a file's records.
func (f *Folder) Decode(ctx context.Context, name string, use func(Records) error) error {
	return f.read(ctx, name, func(src *source, size int64) (err error) {
		if size <= smallFile {
			if src.whole, err = format.ReadDeclared(nil, src, 0, size, "its content"); err != nil {
				return err
			}
		}
		kind, err := decoders.Detect(name, src)
		if err != nil {
			return err
		}
		if !isTableFormat(kind.Format()) {
			return format.Errorf(format.ErrMalformed, 0, "it is not a Parquet, ORC or Avro file")
		}
		file, err := kind.Format().Open(src)
		if err != nil {
			return err
		}
		return use(Records{ctx, file, src})
	})
}

// ReadAll calls read for each input, several at a time, and take with each result in the order of the inputs.
func ReadAll[In, Out any](
	ctx context.Context, inputs []In, read func(context.Context, In) (Out, error), take func(Out) error,
) error {
	type result struct {
		value Out
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer cancel()
	results := make([]chan result, len(inputs))
	for i := -Parallel; i < len(inputs); i++ {
		if i >= 0 {
			r := <-results[i]
			if r.err == nil {
				r.err = take(r.value)
			}
			if r.err != nil {
				return r.err
			}
		}
		if next := i + Parallel; next < len(inputs) {
			results[next] = make(chan result, 1)
			readers.Go(func() {
				value, err := read(ctx, inputs[next])
				results[next] <- result{value, err}
			})
		}
	}
	return nil
}
