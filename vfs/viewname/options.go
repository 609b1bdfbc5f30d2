package viewname

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tuskfs/decoders/format"
)

// NoLimit is the Last of rows that run to the end.
const NoLimit = math.MaxInt64 / 4

// Rows selects the records after the first Skip, up to number Last.
type Rows struct {
	Skip, Last int64
}

// AllRows selects every record.
func AllRows() Rows { return Rows{Last: NoLimit} }

// Options is what a view's name asks for.
type Options struct {
	Ext        Ext
	Rows       Rows
	Split      *format.Range
	Cols, Drop []string
	Where      []Condition
	Match      *regexp.Regexp
	Message    string

	Typed, Stream, Flat, Salvage, Excel bool

	// Given lists the options that the name has.
	Given []string
}

// Plain returns the options of a name that has none.
func Plain(ext Ext) Options { return Options{Ext: ext, Rows: AllRows()} }

// An option is a flag, or has a value that set parses.
type option struct {
	flag    *bool
	set     func(value string) error
	example string
	exts    []Ext // where it applies; nil for all but Info
}

func (o *Options) table() map[string]option {
	records, described := []Ext{JSONL, CSV, TSV}, []Ext{JSONL, CSV, TSV, Schema}
	return map[string]option{
		"rows":    {set: o.setRows, example: "1-100"},
		"split":   {set: o.setSplit, example: "0+1048576"},
		"cols":    {set: listSetter(&o.Cols), example: "id+city", exts: described},
		"drop":    {set: listSetter(&o.Drop), example: "image", exts: described},
		"where":   {set: o.addCondition, example: "dt=2024-01-01..2024-01-07"},
		"match":   {set: o.setMatch, example: "^part-0"},
		"message": {set: o.setMessage, example: "tensorflow.Example", exts: described},
		"typed":   {flag: &o.Typed, exts: records},
		"flat":    {flag: &o.Flat, exts: records},
		"excel":   {flag: &o.Excel, exts: []Ext{CSV, TSV}},
		"stream":  {flag: &o.Stream},
		"salvage": {flag: &o.Salvage},
	}
}

// Options parses the name's options. A lone "@" gives none.
func (n Name) Options() (Options, error) {
	o := Plain(n.Ext)
	if n.options == "@" {
		return o, nil
	}
	for _, text := range strings.Split(n.options, "@")[1:] {
		if err := o.add(text); err != nil {
			return Options{}, fmt.Errorf("option %q: %w", "@"+text, err)
		}
	}
	return o, nil
}

func (o *Options) add(text string) error {
	name, value, hasValue := strings.Cut(text, "=")
	opt, known := o.table()[name]
	switch {
	case !known:
		return errors.New("there is no such option; try @" + strings.Join(slices.Sorted(maps.Keys(o.table())), ", @"))
	case o.Ext == Info || opt.exts != nil && !slices.Contains(opt.exts, o.Ext):
		return fmt.Errorf("it does not apply to a %s view", o.Ext)
	case name != "where" && slices.Contains(o.Given, name):
		return errors.New("it is given twice")
	case opt.flag != nil && hasValue:
		return errors.New("it takes no value")
	case opt.flag != nil:
		*opt.flag = true
	case value == "":
		return fmt.Errorf("it needs a value, as in @%s=%s", name, opt.example)
	default:
		if err := opt.set(value); err != nil {
			return fmt.Errorf("%w, as in @%s=%s", err, name, opt.example)
		}
	}
	o.Given = append(o.Given, name)
	return nil
}

// FirstOf returns the first of the named options that is given, or "".
func (o *Options) FirstOf(names ...string) string {
	for _, name := range names {
		if slices.Contains(o.Given, name) {
			return name
		}
	}
	return ""
}

// number reads a count. One beyond any file, such as Java's Long.MAX_VALUE, is cut down so that sums stay safe.
func number(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 64)
	return int64(min(n, NoLimit/4)), err == nil
}

func (o *Options) setRows(value string) error {
	from, to, isRange := strings.Cut(value, "-")
	first, ok := number(from)
	last, hasLast := number(to)
	if to == "" {
		last, hasLast = NoLimit, true
	}
	if !isRange || !ok || !hasLast || first < 1 || last < first {
		return errors.New("it takes FIRST-LAST or FIRST-, counted from 1")
	}
	o.Rows = Rows{Skip: first - 1, Last: last}
	return nil
}

func (o *Options) setSplit(value string) error {
	from, size, _ := strings.Cut(value, "+")
	start, ok := number(from)
	length, hasLength := number(size)
	if !ok || !hasLength {
		return errors.New("it takes START+LENGTH in bytes")
	}
	o.Split = &format.Range{Start: start, Length: length}
	return nil
}

func listSetter(list *[]string) func(string) error {
	return func(value string) error {
		for name := range strings.SplitSeq(strings.ReplaceAll(value, ",", "+"), "+") {
			if name == "" {
				return errors.New("it takes names joined by + or a comma")
			}
			*list = append(*list, Unescape(name))
		}
		return nil
	}
}

func (o *Options) setMatch(value string) (err error) {
	if o.Match, err = regexp.Compile(Unescape(value)); err != nil {
		return fmt.Errorf("%w; it takes a regular expression", err)
	}
	return nil
}

func (o *Options) setMessage(value string) error {
	o.Message = Unescape(value)
	return nil
}

// Unescape undoes %XX escapes. As in Hive, a "%" that starts none stands for itself, and so does "+".
func Unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if b, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				out.WriteByte(byte(b))
				i += 2
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
