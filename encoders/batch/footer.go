package batch

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"tuskfs/decoders/format"
	"tuskfs/encoders"
)

// Notes reads what a WriteFunc has noted: the same count of numbers for each batch.
type Notes struct {
	Chunks []encoders.Chunk
	Length int
	// Size returns the bytes of the batch that has these numbers.
	Size func(numbers []int64) int64
}

// Each calls visit with the numbers of each batch. It fails with format.ErrCursor unless they fit the chunks.
func (n Notes) Each(visit func(numbers []int64)) (err error) {
	numbers := make([]int64, n.Length)
	for _, chunk := range n.Chunks {
		left := chunk.Size
		for rest := format.Cursor(chunk.Note); len(rest) > 0; left -= n.Size(numbers) {
			for i := range numbers {
				if rest, err = rest.Take(&numbers[i]); err != nil {
					return err
				}
			}
			visit(numbers)
		}
		if left != 0 {
			return format.ErrCursor
		}
	}
	return nil
}

// WriteFooter ends a file as Arrow and Parquet do: before, the footer, its size and the magic number.
// write need not check its writes: the first that fails is reported.
func WriteFooter(w io.Writer, before, magic []byte, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(w, writeSize/4)
	_, _ = out.Write(before)
	footer := &Counter{Writer: out}
	if err := write(footer); err != nil {
		return err
	}
	if footer.Count > math.MaxInt32 {
		return format.Errorf(format.ErrLimit, format.NoOffset, "the view's footer takes more than 2 GiB; choose fewer parts or columns")
	}
	_, _ = out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(footer.Count)), magic...))
	return out.Flush()
}

// A Counter counts the bytes that pass through it.
type Counter struct {
	io.Writer
	Count int64
}

func (c *Counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.Count += int64(n)
	return n, err
}
