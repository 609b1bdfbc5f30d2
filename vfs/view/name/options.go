package name

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tuskfs/decoders/delimited"
	"tuskfs/decoders/format"
)

// NoLimit is the Last of rows that go on to the end.
const NoLimit = math.MaxInt64 / 4

// Rows selects the records after the first Skip, up to number Last.
type Rows struct {
	Skip, Last int64
}

// AllRows selects every record.
func AllRows() Rows { return Rows{Last: NoLimit} }

// Options is what a view's name asks for.
type Options struct {
	Output     Output
	Rows       Rows
	Split      *format.Range
	Cols, Drop []string
	Where      []Condition
	Grep       []string
	Match      *regexp.Regexp
	Message    string
	// Version is a table's: a number, "latest", or empty for the current one. Files ignores what tables say.
	Version string
	Files   bool
	// Text says how to read delimited text. Its Names are for the columns of any format.
	Text delimited.Options

	Typed, Stream, Flat, Salvage, Excel, Source bool

	given []given
}

// A given option is one that the name has, with its value as written.
type given struct {
	*option
	value string
}

// Plain returns the options of a name that has none.
func Plain(output Output) Options { return Options{Output: output, Rows: AllRows()} }

// A Stage is the step on the road from a path to its bytes at which an option acts.
type Stage uint8

// The stages. An option that states none is taken to change the records, and so is part of every key.
const (
	Decode Stage = iota
	// Filter is for Where and Grep, whose keys are made from those fields: a part has the ones that are left for it.
	Filter
	Encode
	// Join is for options that leave each part's bytes as they are.
	Join
)

// An option is a flag, or has a value that set parses.
type option struct {
	name string
	// needs holds the traits of the views that it applies to, besides Data.
	needs Traits
	// choosesParts marks an option that does not need Data, since it tells which files a folder's view is about.
	choosesParts bool
	stage        Stage

	flag    func(*Options) *bool
	set     func(o *Options, value string) error
	example string
	repeats bool
}

// options is the table of all options.
var options = []option{
	{name: "rows", set: (*Options).setRows, example: "1-100"},
	{name: "split", needs: OfFile, set: (*Options).setSplit, example: "0+1048576"},
	{name: "cols", needs: Fields, stage: Encode, set: (*Options).setCols, example: "id+city"},
	{name: "drop", needs: Fields, stage: Encode, set: (*Options).setDrop, example: "image"},
	{name: "typed", needs: Records, stage: Encode, flag: func(o *Options) *bool { return &o.Typed }},
	{name: "flat", needs: Records, stage: Encode, flag: func(o *Options) *bool { return &o.Flat }},
	{name: "excel", needs: Table, stage: Encode, flag: func(o *Options) *bool { return &o.Excel }},
	{name: "message", needs: Fields | OfMessages, set: (*Options).setMessage, example: "tensorflow.Example"},
	{name: "sep", needs: Fields | OfDelimited, set: (*Options).setSeparator, example: "%01"},
	{name: "quote", needs: Fields | OfDelimited, set: (*Options).setQuoting, example: "backslash"},
	{name: "header", needs: Fields | OfDelimited, set: (*Options).setHeader, example: "yes"},
	{name: "blank", needs: Fields | OfDelimited, set: (*Options).setEmptyRows, example: "skip"},
	{name: "names", needs: Fields, set: (*Options).setNames, example: "id+city"},
	{name: "where", choosesParts: true, stage: Filter, set: (*Options).addCondition, repeats: true,
		example: "dt=2024-01-01..2024-01-07"},
	{name: "grep", stage: Filter, set: (*Options).addText, repeats: true, example: "Oslo"},
	{name: "source", needs: Records, stage: Encode, flag: func(o *Options) *bool { return &o.Source }},
	{name: "match", needs: OfFolder, choosesParts: true, stage: Join, set: (*Options).setMatch, example: "^part-0"},
	{name: "version", needs: OfFolder, choosesParts: true, stage: Join, set: (*Options).setVersion, example: "12"},
	{name: "files", needs: OfFolder, choosesParts: true, stage: Join,
		flag: func(o *Options) *bool { return &o.Files }},
	{name: "stream", stage: Join, flag: func(o *Options) *bool { return &o.Stream }},
	{name: "salvage", flag: func(o *Options) *bool { return &o.Salvage }},
}

// Options parses the name's options. A lone "@" gives none.
func (n Name) Options() (Options, error) {
	o := Plain(n.Output)
	if n.options == "@" {
		return o, nil
	}
	for _, text := range strings.Split(n.options, "@")[1:] {
		if err := o.add(text); err != nil {
			return Options{}, Errorf("option %q: %w", "@"+text, err)
		}
	}
	return o, nil
}

func (o *Options) add(text string) error {
	name, value, hasValue := strings.Cut(text, "=")
	at := slices.IndexFunc(options, func(opt option) bool { return opt.name == name })
	if at < 0 {
		return unknownOption()
	}
	opt := &options[at]
	needs := opt.needs
	if !opt.choosesParts {
		needs |= Data
	}
	switch {
	case needs&outputTraits&^o.Output.Traits != 0:
		return fmt.Errorf("it does not apply to a %s view", o.Output.Ext)
	case !opt.repeats && o.has(opt):
		return errors.New("it is given twice")
	case opt.flag != nil && hasValue:
		return errors.New("it takes no value")
	case opt.flag != nil:
		*opt.flag(o) = true
	case value == "":
		return fmt.Errorf("it needs a value, as in @%s=%s", name, opt.example)
	default:
		if err := opt.set(o, value); err != nil {
			return fmt.Errorf("%w, as in @%s=%s", err, name, opt.example)
		}
	}
	o.given = append(o.given, given{opt, value})
	return nil
}

// EndsInValue tells whether a name ends in an option's value, as it does where a "/" in that value has cut it off.
func EndsInValue(text string) bool {
	at := strings.LastIndexByte(text, '@')
	name, _, hasValue := strings.Cut(text[at+1:], "=")
	return at > 0 && hasValue && slices.ContainsFunc(options, func(opt option) bool { return opt.name == name })
}

func unknownOption() error {
	var names []string
	for _, opt := range options {
		names = append(names, "@"+opt.name)
	}
	slices.Sort(names)
	return errors.New("there is no such option; try " + strings.Join(names, ", "))
}

func (o *Options) has(opt *option) bool {
	return slices.ContainsFunc(o.given, func(g given) bool { return g.option == opt })
}

// Any tells whether the name has an option.
func (o *Options) Any() bool { return len(o.given) > 0 }

// Within tells whether the name has no options but some of the named ones.
func (o *Options) Within(names ...string) bool {
	return !slices.ContainsFunc(o.given, func(g given) bool { return !slices.Contains(names, g.name) })
}

// Needing returns the name of a given option that applies only to views with a trait, or "".
func (o *Options) Needing(trait Traits) string {
	for i := range options {
		if options[i].needs&trait != 0 && o.has(&options[i]) {
			return options[i].name
		}
	}
	return ""
}

// Key spells the options that act up to a stage, in an order of its own, for the key of what that stage makes.
func (o *Options) Key(upTo Stage) string {
	// A part has other rows than the name says.
	texts := []string{fmt.Sprintf("rows=%d-%d", o.Rows.Skip+1, o.Rows.Last)}
	for _, g := range o.given {
		if g.stage <= upTo && g.stage != Filter && g.name != "rows" {
			texts = append(texts, g.name+"="+g.value)
		}
	}
	if upTo >= Filter {
		for _, condition := range o.Where {
			texts = append(texts, "where="+condition.String())
		}
		for _, text := range o.Grep {
			texts = append(texts, "grep="+strconv.Quote(text))
		}
	}
	if slices.Sort(texts); upTo >= Encode {
		texts = append(texts, o.Output.Ext)
	}
	return strings.Join(texts, "@")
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
	if !isRange {
		last, hasLast = first, true
	} else if to == "" {
		last, hasLast = NoLimit, true
	}
	if !ok || !hasLast || first < 1 || last < first {
		return errors.New("it takes N, FIRST-LAST or FIRST-, counted from 1")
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

func (o *Options) setCols(value string) (err error) {
	o.Cols, err = parseList(value)
	return err
}

func (o *Options) setDrop(value string) (err error) {
	o.Drop, err = parseList(value)
	return err
}

func parseList(value string) (list []string, err error) {
	for name := range strings.SplitSeq(strings.ReplaceAll(value, ",", "+"), "+") {
		if name == "" {
			return nil, errors.New("it takes names joined by + or a comma")
		}
		list = append(list, Unescape(name))
	}
	return list, nil
}

func (o *Options) setMatch(value string) (err error) {
	if o.Match, err = regexp.Compile(Unescape(value)); err != nil {
		return fmt.Errorf("%w; it takes a regular expression", err)
	}
	return nil
}

func (o *Options) setVersion(value string) error {
	if _, err := strconv.ParseUint(value, 10, 63); err != nil && value != "latest" {
		return errors.New(`it takes a number or "latest"`)
	}
	o.Version = value
	return nil
}

func (o *Options) addText(value string) error {
	o.Grep = append(o.Grep, Unescape(value))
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
