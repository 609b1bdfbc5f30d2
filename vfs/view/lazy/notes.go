package lazy

import "io"

// WithNote returns the Decode of a split that Pieces scans, whose index then keeps the note that decode returns.
// decode returns a note also with damage, and none with a failure that may pass.
func WithNote(decode func(io.Writer) (note []byte, err error)) func(io.Writer) error {
	return func(dst io.Writer) error {
		w := dst.(*pieceWriter)
		// The note goes with the last piece, so each piece waits for the next.
		emit, held := w.emit, output{}
		w.emit = func(next output) error {
			previous := held
			if held = next; previous.data.Bytes == nil {
				return nil
			}
			return emit(previous)
		}
		note, err := decode(w)
		if held.note = note; len(note) == 0 || held.data.Bytes == nil {
			held.data.Release()
		} else if emitErr := emit(held); emitErr != nil {
			return emitErr
		}
		return err
	}
}

// Notes yields the size and the note of each split that has one, as far as the index reaches.
func (p *Pieces) Notes(yield func(size int64, note []byte) bool) {
	p.mu.Lock()
	pieces := p.index.pieces
	p.mu.Unlock()
	var start int64
	for _, piece := range pieces {
		if piece.note != nil {
			if !yield(piece.end-start, piece.note) {
				return
			}
			start = piece.end
		}
	}
}
