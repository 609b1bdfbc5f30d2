package view

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"
	"syscall"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/decoders/orc"
	"tuskfs/decoders/record"
	"tuskfs/decoders/rename"
	"tuskfs/vfs/inorder"
	"tuskfs/vfs/view/name"
)

// namedRecords is how many records show the names of a part that has no schema.
const namedRecords = 1000

// naming learns the names of the parts' columns, in the order of the parts and no further than it must.
type naming struct {
	recalled sync.Once

	mu sync.Mutex
	// spellings knows the parts before seen.
	spellings rename.Spellings
	seen      int
}

// openAndName is admit, and gives the part's columns the names that they have in the folder.
func (a *allParts) openAndName(ctx context.Context, i int) (p *part, err error) {
	// Later parts wait for this one's names, and so need not open it too.
	own, err := a.sharedColumns(ctx, i, func() (_ []byte, err error) {
		if p, err = a.admit(ctx, i); err != nil {
			return nil, err
		}
		return p.columns(ctx)
	})
	if err == nil && p == nil {
		if p = a.handover.take(i); p == nil {
			p, err = a.admit(ctx, i)
		}
	}
	if err == nil && len(own.Names) > 0 {
		p.decoding.renaming, err = a.renaming(ctx, i, own)
	}
	if err != nil && p != nil {
		p.Close()
	}
	return p, err
}

func (a *allParts) sharedColumns(ctx context.Context, i int, find func() ([]byte, error)) (c rename.Columns, err error) {
	stored, err := a.maker.Cache.Load(ctx, a.parts.facts.Key.With("columns", i), cache.Volatile, find)
	if len(stored) > 0 {
		err = c.UnmarshalBinary(stored)
	}
	return c, err
}

// renaming looks at the parts after i only if those up to it have other names.
func (a *allParts) renaming(ctx context.Context, i int, own rename.Columns) (rename.Renaming, error) {
	n := &a.naming
	n.recalled.Do(func() {
		stored, ok := a.parts.recall("spellings")
		if ok && gob.NewDecoder(bytes.NewReader(stored)).Decode(&n.spellings) == nil {
			n.seen = len(a.parts.Parts)
		}
	})
	if err := a.learnNames(ctx, i+1); err != nil {
		return rename.Renaming{}, err
	}
	n.mu.Lock()
	keeps := n.spellings.Keeps(own)
	n.mu.Unlock()
	if keeps {
		return rename.Renaming{}, nil
	}
	if err := a.learnNames(ctx, len(a.parts.Parts)); err != nil {
		return rename.Renaming{}, err
	}
	renaming, err := n.spellings.Of(own) // They change no more.
	if err != nil {
		err = optionError{fmt.Errorf("%s: %w", a.parts.Parts[i].Path, err)}
	}
	return renaming, err
}

// learnNames adds the parts before end to the spellings.
func (a *allParts) learnNames(ctx context.Context, end int) error {
	n := &a.naming
	n.mu.Lock()
	first := n.seen
	n.mu.Unlock()
	if first >= end {
		return nil
	}
	i := first
	for columns, err := range inorder.Files(ctx, end-first, func(ctx context.Context, k int) (rename.Columns, error) {
		return a.columnsOf(ctx, first+k)
	}) {
		if err != nil {
			return err
		}
		a.addNames(i, columns)
		i++
	}
	return nil
}

func (a *allParts) addNames(i int, columns rename.Columns) {
	n := &a.naming
	n.mu.Lock()
	defer n.mu.Unlock()
	if i != n.seen {
		return
	}
	n.spellings.Add(columns)
	var stored bytes.Buffer
	if n.seen++; n.seen == len(a.parts.Parts) && gob.NewEncoder(&stored).Encode(&n.spellings) == nil {
		a.parts.keep("spellings", stored.Bytes())
	}
}

// columnsOf returns the columns of part i. A part that cannot be read has none: its own reader meets the cause.
func (a *allParts) columnsOf(ctx context.Context, i int) (rename.Columns, error) {
	columns, err := a.sharedColumns(ctx, i, func() ([]byte, error) {
		p, err := a.admit(ctx, i)
		if err != nil {
			return nil, err
		}
		defer a.handover.give(i, p)
		return p.columns(ctx)
	})
	if format.IsDamage(err) || errors.Is(err, syscall.EINVAL) {
		err = nil
	}
	return columns, err
}

// columns returns the part's rename.Columns as they are stored.
func (p *part) columns(ctx context.Context) ([]byte, error) {
	// The fields of a message are the same in all parts, and TensorFlow tells features apart by letter case.
	if !p.showsRecords() || p.format().HasPayload {
		return nil, nil
	}
	return p.entry(p.storedKey().With("columns", p.optionsKey(name.Decode))).Load(ctx, func() ([]byte, error) {
		r := p.records()
		defer r.close()
		f, err := r.open(ctx)
		if format.IsDamage(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		p.decoding.opened = f.stored
		c := rename.Columns{Ordered: f.schema.Kind == record.Struct && !f.schema.Nameless}
		if c.Names, err = rename.Names(f, r.input(ctx), f.request, namedRecords); err != nil {
			return nil, err
		}
		c.Positional = p.format() == &orc.Format && rename.AreHives(c.Names)
		return c.MarshalBinary()
	})
}
