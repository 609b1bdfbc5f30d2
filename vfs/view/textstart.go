package view

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tuskfs/vfs/view/name"
)

const (
	bom = "\xef\xbb\xbf"
	// maxFirstLine is the longest line that can be a header.
	maxFirstLine = 16 << 20
	// separators are the usual ones besides the tab. Hive's default is U+0001.
	separators = ",;|\x01"
)

var (
	// tableRow matches the first row of a table, whose quoted cells may hold line ends.
	tableRow = regexp.MustCompile(`^(?:(?:^|[\t` + separators + `])"(?:[^"]|"")*"|[^\r\n])*`)
	// utf16Start matches how UTF-16 without a byte order mark spells two ASCII letters.
	utf16Start = regexp.MustCompile(`^(?:[ -~]\x00[ -~]\x00|\x00[ -~]\x00[ -~])`)
)

// A textStart is how a text part begins.
type textStart struct {
	hasBOM bool
	// line is the first that is not blank, without its end. It is empty if there is none.
	line []byte
	// ending is that line's end, and next is where the line after it starts.
	ending string
	next   int64
	cut    bool // the line goes on past what was read
}

// parseTextStart finds the first line in head. more tells whether the part goes on after head.
func parseTextStart(head []byte, more, isTable bool) textStart {
	rest, hasBOM := bytes.CutPrefix(head, []byte(bom))
	rest = bytes.TrimLeft(rest, "\r\n")
	start := textStart{hasBOM: hasBOM, line: rest, ending: "\n", next: int64(len(head)), cut: more}
	end := bytes.IndexAny(rest, "\r\n")
	if isTable && end >= 0 && bytes.Count(rest[:end], []byte(`"`))%2 == 1 {
		end = len(tableRow.Find(rest))
	}
	if end < 0 || end == len(rest) || end+1 == len(rest) && more {
		return start
	}
	start.line, start.ending, start.cut = rest[:end], string(rest[end]), false
	if bytes.HasPrefix(rest[end:], []byte("\r\n")) {
		start.ending = "\r\n"
	}
	start.next = int64(len(head) - len(rest) + end + len(start.ending))
	return start
}

// misfit says why a part that begins with head cannot be joined into a view, if it cannot.
func (t textStart) misfit(head []byte, output name.Output) string {
	line := bytes.TrimSpace(t.line)
	isObject := bytes.HasPrefix(line, []byte("{"))
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")), utf16Start.Match(head):
		return "it is UTF-16, and text is joined as it is; save it as UTF-8"
	case bytes.IndexByte(head, 0) >= 0 && !utf8.Valid(head[:bytes.LastIndexByte(head, 0)]):
		return "it holds neither text nor records of a known format"
	case output.Has(name.Table) && isObject && json.Valid(line):
		return "it holds JSON lines, and text is never converted; try " + name.AllParts + ".jsonl"
	case output.Ext != jsonlExt || len(line) == 0:
	case isObject && bytes.HasSuffix(line, []byte("}")): // perhaps with NaN, as Python writes it
	case !json.Valid(line) && (!t.cut || !isObject && line[0] != '['):
		return "it holds neither records nor JSON lines"
	}
	return ""
}

// fields splits the first line at whichever usual separator it has, and drops quotes, padding and letter case.
func (t textStart) fields() []string {
	line, between := strings.ToLower(string(t.line)), separators
	if strings.Contains(line, "\t") {
		between = "\t"
	}
	quoted := false
	fields := strings.FieldsFunc(line, func(r rune) bool {
		quoted = quoted != (r == '"')
		return !quoted && strings.ContainsRune(between, r)
	})
	for i, field := range fields {
		fields[i] = strings.Trim(field, `" `)
	}
	return fields
}

// canBeHeader tells whether no field of the first line is a number.
func (t textStart) canBeHeader() bool {
	return !t.cut && !slices.ContainsFunc(t.fields(), name.IsNumber)
}

// resembles tells whether the first line looks like another version of a header: it shares its first or last name.
func (t textStart) resembles(header textStart) bool {
	ours, theirs := t.fields(), header.fields()
	return t.canBeHeader() && len(theirs) > 0 &&
		(slices.Contains(ours, theirs[0]) || slices.Contains(ours, theirs[len(theirs)-1]))
}
