package readahead

import "context"

// A Loan is the result of a read, partly or wholly in the Reader's own buffers. One that has only Slices
// borrows nothing.
type Loan struct {
	// Slices holds the bytes in order. Nobody may change them, or use them after Return.
	Slices [][]byte

	reader   *Reader
	sequence *sequence
	chunks   []*chunk
}

// CopyTo puts the bytes into the buffer that they were read for, and returns how many there are.
func (l *Loan) CopyTo(p []byte) (n int) {
	for _, slice := range l.Slices {
		n += copy(p[n:], slice)
	}
	return n
}

// Return ends the loan, and frees the chunks that its sequence has left behind.
func (l *Loan) Return() {
	r := l.reader
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range l.chunks {
		r.let(c)
	}
	r.dropBefore(l.sequence, l.sequence.End-reorder)
}

// Lend reads len(p) bytes, or up to the end of the file, without copying those that were fetched ahead.
// It reads the others into p, at their own offsets.
func (r *Reader) Lend(ctx context.Context, p []byte, off int64) (*Loan, error) {
	off = min(off, r.size)
	end := min(off+int64(len(p)), r.size)
	loan := &Loan{reader: r}
	loan.sequence, loan.chunks = r.claim(off, end)
	if err := loan.gather(ctx, p[:end-off], off); err != nil {
		loan.Return()
		return nil, err
	}
	return loan, nil
}

func (l *Loan) gather(ctx context.Context, p []byte, off int64) error {
	at, end := off, off+int64(len(p))
	fetchUpTo := func(to int64) error {
		gap := p[at-off : to-off]
		l.Slices, at = append(l.Slices, gap), to
		return l.reader.fetch(ctx, gap, to-int64(len(gap)))
	}
	for _, c := range l.chunks {
		if err := fetchUpTo(max(c.off, at)); err != nil {
			return err
		}
		select {
		case <-c.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.err != nil {
			l.reader.dropAll()
			return c.err
		}
		to := min(c.end, end)
		l.Slices, at = append(l.Slices, c.buffer[at-c.off:to-c.off]), to
	}
	return fetchUpTo(end)
}
