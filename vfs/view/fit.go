package view

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/vfs/view/name"
)

// checkAlone says why a file has no such view, if it has none.
func (p *part) checkAlone() error {
	o, f, base := p.options, p.Kind.Format(), path.Base(p.Path)
	if option := o.Needing(name.OfFolder); option != "" {
		return fmt.Errorf("@%s chooses among a folder's parts; use it on %s%s", option, name.AllParts, o.Output.Ext)
	}
	if err := p.checkTextConditions(o.Where); err != nil {
		return err
	}
	switch {
	case !p.output.Has(name.Data) && o.Any():
		return fmt.Errorf("a file's %s view takes no options", o.Output.Ext)
	case !p.output.Has(name.Data):
	case !p.output.isText() || f != nil && f.HasText:
		return cmp.Or(p.checkMessages(), p.checkDelimited(), p.checkMessageName())
	case f != nil && p.Kind.Codec == codec.None:
		return noText(f, base)
	case p.Kind.Codec == codec.None && !o.Any():
		return errors.New("the file is not compressed; read it as it is")
	}
	return nil
}

// checkFolder says why no folder has such a view, if none has.
func (r recipe) checkFolder() error {
	o := r.options
	if option := o.Needing(name.OfFile); option != "" {
		return fmt.Errorf("a %s never spans files; use @%[1]s on one part", option)
	}
	return r.checkMessageName()
}

// checkAmong says why a file cannot be part of a folder's view, if it cannot.
func (p *part) checkAmong() error {
	switch f := p.Kind.Format(); {
	case p.Kind.Empty:
		return nil
	case f != nil && !p.showsRecords():
		return noText(f, name.AllParts)
	}
	return p.checkMessages()
}

func noText(f *format.Format, source string) error {
	return fmt.Errorf("a %s file has no text; try %s%s", f.Name, source, jsonlExt)
}

func (p *part) checkMessages() error {
	switch f, option := p.Kind.Format(), p.options.Needing(name.OfMessages); {
	case option == "" || f == nil && p.Kind.Empty || f != nil && f.HasPayload:
		return nil
	case f == nil:
		return fmt.Errorf("text holds no serialized messages for @%s", option)
	default:
		return fmt.Errorf("a %s file holds no serialized messages for @%s", f.Name, option)
	}
}

func (p *part) checkDelimited() error {
	if f, option := p.Kind.Format(), p.options.Needing(name.OfDelimited); option != "" && f != nil && !p.hasRowsInValues() {
		return fmt.Errorf("@%s is for delimited text, and with @sep for a SequenceFile; this is a %s file", option, f.Name)
	}
	return nil
}

func (r recipe) checkMessageName() (err error) {
	if r.options.Message != "" {
		_, err = r.maker.Messages.Payload(r.options.Message)
	}
	return err
}

// misfit makes damage of why a file cannot be part of a view, so that a reader gets the parts before it.
func (p *part) misfit(cause string) error {
	return fmt.Errorf("%s: %w", p.Path, format.Errorf(format.ErrUnsupported, 0,
		"it cannot be part of this view: %s (@match can leave it out)", cause))
}
