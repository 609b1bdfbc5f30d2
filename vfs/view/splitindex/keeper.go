package splitindex

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/vfs/view/lazy"
)

// A Keeper has one reader's scans of a source use its stored index, and add to it. It is safe for concurrent use.
type Keeper struct {
	entry lazy.Entry

	mu       sync.Mutex
	unstored []Split
	// rows is how many records there are, once a scan has reached the end.
	rows  int64
	ended bool
}

// NewKeeper returns the keeper of the index in entry. Store it when the scans are over.
func NewKeeper(entry lazy.Entry) *Keeper { return &Keeper{entry: entry} }

// Index returns what is stored and holds for scans with a request.
func (k *Keeper) Index(req format.Request) Index {
	if req.Range != nil || req.Salvage != nil && (req.Payload != nil || req.AsText) {
		return Index{}
	}
	stored, _ := k.entry.Get()
	if req.Salvage != nil {
		return unmarshal(stored).SoundPrefix()
	}
	return unmarshal(stored)
}

// Indexed returns a file whose scans add to the index, and start as near their first wanted record as it allows.
// The file's format must have stable splits.
func (k *Keeper) Indexed(file format.File) format.File { return indexedFile{file, k} }

type indexedFile struct {
	format.File
	keeper *Keeper
}

func (f indexedFile) Scan(
	src format.Source, req format.Request, from format.Cursor,
) (format.Scanner[record.Sink], error) {
	if from == nil && req.SkipRows > 0 {
		index := f.keeper.Index(req)
		if index.Complete && req.SkipRows >= index.Rows() {
			return noSplits{}, nil
		}
		from = index.CursorBefore(req.SkipRows)
	}
	// A range numbers its records from its own start, and a scan that salvages may resume after damage.
	if req.Range != nil || req.Salvage != nil && from != nil {
		return f.File.Scan(src, req, from)
	}
	w := &watcher{keeper: f.keeper, checksAll: req.Columns == nil && req.Containing == nil && !req.AsText}
	w.counted = from == nil && req.SkipRows == 0
	if salvage := req.Salvage; salvage != nil {
		req.Salvage = func(damage *format.Error) {
			w.skipped.Store(true)
			salvage(damage)
		}
	}
	var err error
	w.scanner, err = f.File.Scan(src, req, from)
	return w, err
}

type noSplits struct{}

func (noSplits) Next() (format.Split[record.Sink], error) { return format.Split[record.Sink]{}, io.EOF }

// A watcher tells a Keeper what one scan finds.
type watcher struct {
	scanner format.Scanner[record.Sink]
	keeper  *Keeper
	// checksAll tells that decoding a split finds any damage in it.
	checksAll bool
	// skipped is set once damage has been passed over. Later records then have other numbers than in the index.
	skipped atomic.Bool
	// rows counts the records up to the scanner's position, if counted.
	rows    int64
	counted bool
}

func (w *watcher) Next() (format.Split[record.Sink], error) {
	split, err := w.scanner.Next()
	switch {
	case w.skipped.Load():
	case errors.Is(err, io.EOF) && w.counted:
		w.keeper.end(w.rows)
	case err == nil:
		w.rows, w.counted = split.Row+split.Rows, true
		if split.Rows > 0 && split.Cursor != nil {
			split.Decode = w.note(split)
		}
	}
	return split, err
}

// note adds a split to the index, and returns a Decode that marks it as sound.
func (w *watcher) note(split format.Split[record.Sink]) func(record.Sink) error {
	known := Split{Row: split.Row, Rows: split.Rows, Cursor: split.Cursor, Sections: split.Sections}
	w.keeper.add(known)
	return func(sink record.Sink) error {
		err := split.Decode(sink)
		if known.Sound = err == nil && w.checksAll && !w.skipped.Load(); known.Sound {
			w.keeper.add(known)
		}
		return err
	}
}

func (k *Keeper) add(split Split) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unstored = append(k.unstored, split)
}

func (k *Keeper) end(rows int64) {
	k.mu.Lock()
	k.rows, k.ended = rows, true
	k.mu.Unlock()
	k.Store()
}

// Store adds what the scans have found so far to the stored index.
func (k *Keeper) Store() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.unstored) == 0 && !k.ended {
		return
	}
	stored, _ := k.entry.Get()
	x := unmarshal(stored).merged(k.unstored)
	x.Complete = x.Complete || k.ended && k.rows == x.Rows()
	k.unstored, k.ended = nil, false
	if latest := x.marshal(); !bytes.Equal(latest, stored) {
		k.entry.Put(latest)
	}
}
