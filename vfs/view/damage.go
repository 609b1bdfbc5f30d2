package view

import (
	"errors"
	"fmt"

	"tuskfs/decoders/delimited"
	"tuskfs/decoders/format"
	"tuskfs/vfs/view/lazy"
)

// explained returns c with its errors passed through explain.
func (p *part) explained(c lazy.Content, salvage bool) lazy.Content {
	return lazy.MapErrors(c, func(err error) error { return p.explain(err, salvage) })
}

// explain names damage after the source, and remembers it for the info view. It returns nil for what only
// looks like damage: the end of a file that is still being written, and what is to be salvaged.
func (p *part) explain(err error, salvage bool) error {
	_, isAmbiguous := errors.AsType[*delimited.Ambiguity](err)
	switch {
	case isAmbiguous:
		return optionError{fmt.Errorf("%s: %w", p.Path, err)}
	case !format.IsDamage(err):
		return err
	case p.unfinished(err):
		return nil
	case salvage:
		p.logSkipped(err)
		return nil
	}
	if p.lastDamage() != err.Error() {
		p.damageEntry().Put([]byte(err.Error()))
	}
	return fmt.Errorf("%s: %w", p.Path, err)
}

// unfinished tells whether err only says that the file's writer has got no further.
func (p *part) unfinished(err error) bool { return p.Growing && errors.Is(err, format.ErrTruncated) }

func (p *part) logSkipped(damage error) {
	p.maker.Statistics.Notice(p.Path, fmt.Errorf("%s: skipped: %w", p.Path, damage))
}

func (p *part) damageEntry() lazy.Entry { return p.entry(p.Key.With("damage")) }

func (p *part) lastDamage() string {
	cause, _ := p.damageEntry().Get()
	return string(cause)
}
