package name

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"tuskfs/decoders/delimited"
)

func (o *Options) setSeparator(value string) error {
	text := Unescape(value)
	if text == "tab" || text == `\t` {
		text = "\t"
	}
	if len(text) != 1 || text[0] >= utf8.RuneSelf || strings.ContainsAny(text, "\x00\r\n\"") {
		return errors.New("it takes tab, or one ASCII character other than a quote, NUL or a line end")
	}
	o.Text.Separator = text[0]
	return nil
}

func (o *Options) setHeader(value string) error {
	return choose(&o.Text.Header, value, map[string]delimited.Header{"yes": delimited.WithHeader, "no": delimited.NoHeader})
}

func (o *Options) setQuoting(value string) error {
	return choose(&o.Text.Quoting, value, map[string]delimited.Quoting{
		"rfc": delimited.RFC, "backslash": delimited.Backslash, "none": delimited.NoQuotes,
	})
}

func (o *Options) setEmptyRows(value string) error {
	return choose(&o.Text.EmptyRows, value, map[string]delimited.EmptyRows{"skip": delimited.Skip, "null": delimited.Nulls})
}

func choose[T any](choice *T, word string, choices map[string]T) error {
	var ok bool
	if *choice, ok = choices[word]; !ok {
		return errors.New("it takes " + strings.Join(slices.Sorted(maps.Keys(choices)), " or "))
	}
	return nil
}

func (o *Options) setNames(value string) (err error) {
	o.Text.Names, err = parseList(value)
	for i, name := range o.Text.Names {
		if slices.Contains(o.Text.Names[:i], name) {
			return fmt.Errorf("it has %q twice, and takes different names", name)
		}
	}
	return err
}
