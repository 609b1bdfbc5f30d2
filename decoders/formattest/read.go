package formattest

import (
	"bytes"
	"errors"
	"io"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/encoders/jsonl"
)

// Source returns a format.Source that holds data.
func Source(data []byte) format.Source { return source{data: data} }

type source struct {
	data []byte
	// damage, if set, is met in place of the end.
	damage error
}

func (s source) Size() (int64, error) { return int64(len(s.data)), s.damage }

func (s source) ReadAt(p []byte, off int64) (int, error) {
	n, err := bytes.NewReader(s.data).ReadAt(p, off)
	if errors.Is(err, io.EOF) && s.damage != nil {
		err = s.damage
	}
	return n, err
}

// A Split is a split of records.
type Split = format.Split[record.Sink]

// EachSplit opens src and calls visit with each split in turn, until something fails.
func EachSplit(f format.Format, src format.Source, req format.Request, visit func(Split) error) error {
	file, err := f.Open(src)
	if err != nil {
		return err
	}
	return scan(file, src, req, nil, visit)
}

func scan(file format.File, src format.Source, req format.Request, from format.Cursor, visit func(Split) error) error {
	scanner, err := file.Scan(src, req, from)
	for err == nil {
		var split Split
		if split, err = scanner.Next(); err == io.EOF { //nolint:errorlint // A wrapped EOF is not a clean end.
			return nil
		}
		if err == nil {
			err = visit(split)
		}
	}
	return err
}

// JSON returns the JSON lines of src, as far as the first error.
func JSON(f format.Format, src format.Source, req format.Request) ([]byte, error) {
	var view bytes.Buffer
	err := EachSplit(f, src, req, func(split Split) error { return jsonl.Write(&view, split.Decode) })
	return view.Bytes(), err
}
