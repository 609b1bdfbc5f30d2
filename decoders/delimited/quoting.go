package delimited

import (
	"bytes"
	"errors"
	"io"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/lines"
	"tuskfs/decoders/internal/window"
)

// maxRow is the most bytes that a row may take. It also bounds what a quote that is never closed costs.
const maxRow = 256 << 20

// A fit tells how likely it is that a writer of some quoting wrote a row.
type fit uint8

const (
	impossible fit = iota
	unusual
	usual
)

// fitOf judges a row, which text starts with, for a table that has width cells, or any number for 0.
func (d dialect) fitOf(text []byte, e extent, width int) fit {
	if e.broken || e.unclosed {
		return impossible
	}
	cells, odd := 0, e.stray
	for row, more := d.lineEnd.Trim(text[:e.length]), true; more; cells++ {
		var c cell
		c, row, more = d.cut(row)
		odd = odd || d.quoting == Backslash && c.quoted && hasLoneBackslash(c.text)
	}
	switch {
	case width > 0 && cells > width:
		return impossible
	case odd || cells < width:
		return unusual
	}
	return usual
}

// hasLoneBackslash tells whether some backslash escapes neither a quote nor another backslash.
func hasLoneBackslash(text []byte) bool {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return false
		}
		if at+1 == len(text) || text[at+1] != '"' && text[at+1] != '\\' {
			return true
		}
		text = text[at+2:]
	}
}

// dependsOnQuoting tells whether RFC and Backslash may differ on a row, which e measures as RFC.
func (d dialect) dependsOnQuoting(row []byte, e extent) bool {
	if e.doubled || e.broken || e.unclosed {
		return true
	}
	if !e.quoted || bytes.IndexByte(row, '\\') < 0 {
		return false
	}
	for row, more := d.lineEnd.Trim(row), true; more; {
		var c cell
		if c, row, more = d.cut(row); c.quoted && bytes.IndexByte(c.text, '\\') >= 0 {
			return true
		}
	}
	return false
}

// likelier returns the quoting that fits a row better, or EitherQuoting, and that fit.
func (d dialect) likelier(text []byte, asRFC, asBackslash extent, width int) (Quoting, fit) {
	rfc, backslash := d.with(RFC).fitOf(text, asRFC, width), d.with(Backslash).fitOf(text, asBackslash, width)
	switch {
	case rfc > backslash:
		return RFC, rfc
	case rfc < backslash:
		return Backslash, backslash
	}
	return EitherQuoting, rfc
}

// read measures the row at off, and makes w hold it. It returns io.EOF if the file has no more.
func (d dialect) read(w *window.Window, off int64) (extent, error) {
	for more := true; ; {
		e := d.measure(w.From(off))
		if !more && e.length == 0 {
			return e, io.EOF
		}
		if !e.open || !more {
			return e, nil
		}
		var err error
		if more, err = lines.Extend(w, off, maxRow); e.unclosed && errors.Is(err, format.ErrLimit) {
			return e, nil
		} else if err != nil {
			return e, err
		}
	}
}

// readBoth measures the row at off under each quoting, and returns the likelier one, its fit and the length.
// The length is 0 if the two do not agree on it.
func (d dialect) readBoth(w *window.Window, off int64, width int) (q Quoting, best fit, length int, err error) {
	asRFC, err := d.with(RFC).read(w, off)
	if err != nil || !d.with(RFC).dependsOnQuoting(w.From(off)[:asRFC.length], asRFC) {
		return EitherQuoting, usual, asRFC.length, err
	}
	asBackslash, err := d.with(Backslash).read(w, off)
	if q, best = d.likelier(w.From(off), asRFC, asBackslash, width); asRFC.length != asBackslash.length {
		return q, best, 0, err
	}
	return q, best, asRFC.length, err
}

// findQuoting reads on from the row at off until one row fits only one quoting. Failing that it is EitherQuoting.
func (d dialect) findQuoting(src io.ReaderAt, off int64, width int) (found Quoting, err error) {
	err = eachRow(src, off, func(w *window.Window, off int64) (length int, err error) {
		if found, _, length, err = d.readBoth(w, off, width); found != EitherQuoting {
			length = 0
		}
		return length, err
	})
	return found, err
}

// eachRow calls visit at each row from off on, until it returns a length of 0. Damage ends the rows as the file's
// end does: it is left for the scan to meet.
func eachRow(src io.ReaderAt, off int64, visit func(w *window.Window, off int64) (length int, err error)) error {
	for start, length := off, 1; length > 0; {
		size := format.SplitSize(off - start)
		w, err := window.Read(src, off, size)
		if err != nil {
			return err
		}
		for end := off + int64(size); off < end && length > 0 && err == nil; off += int64(length) {
			length, err = visit(w, off)
		}
		if w.Release(); errors.Is(err, io.EOF) || format.IsDamage(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}
