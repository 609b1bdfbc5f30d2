package view

import (
	"cmp"
	"fmt"

	"tuskfs/cache"
	"tuskfs/decoders/delimited"
	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
	"tuskfs/decoders/rename"
	"tuskfs/decoders/sequencefile"
	"tuskfs/selection"
)

// A decoding is what decides a part's records, besides its bytes and the options. It may depend on the other parts.
type decoding struct {
	// text is the format of a source that is text, and layout the key of its delimited.Layout.
	text   *format.Format
	layout string
	// opened, if set, saves opening the source again.
	opened format.File
	// renaming gives the columns the names that they have in the other parts.
	renaming rename.Renaming
}

// format returns the format of a part that shows records.
func (p *part) format() *format.Format { return cmp.Or(p.decoding.text, p.Kind.Format()) }

// storedKey stands for the records as the part's format gives them.
func (p *part) storedKey() cache.Key {
	if p.decoding.text == nil {
		return p.Key
	}
	within, _ := p.byteRange()
	return p.Key.With(p.decoding.text.Name, p.decoding.layout, fmt.Sprint(within))
}

// recordKey stands for the part's records, apart from what the options do to them.
func (p *part) recordKey() cache.Key {
	key := p.storedKey()
	if p.showsUnionsAsStructs() {
		key = key.With("unions as structs")
	}
	if r := p.decoding.renaming; r.To != nil {
		return key.With(fmt.Sprintf("%q %q", r.From, r.To))
	}
	return key
}

func (r recipe) showsUnionsAsStructs() bool { return r.output.encoder.Form == selection.Columnar }

// hasRowsInValues tells whether @sep asks for the rows that a SequenceFile's values hold.
func (p *part) hasRowsInValues() bool {
	return p.options.Text.Separator != 0 && p.Kind.Format() == &sequencefile.Format
}

// withNames returns a file with the columns that @sep, @names and the other parts give it.
func (p *part) withNames(f format.File, src format.Source, req format.Request) (_ format.File, err error) {
	switch given := p.options.Text.Names; {
	case p.hasRowsInValues():
		f, err = delimited.InValues(f, src, p.options.Text)
	case given != nil && p.format() != &delimited.Format:
		var stored []string
		stored, err = rename.Names(f, src, req, 1)
		if kind := f.Schema(req).Kind; kind == record.Struct || kind == record.Any {
			f = rename.ByPosition(stored, given).Apply(f)
		}
	}
	return p.decoding.renaming.Apply(f), err
}
