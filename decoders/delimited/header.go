package delimited

import (
	"slices"
	"strings"
)

// Header says whether the first row names the columns.
type Header uint8

// The answers.
const (
	FindHeader Header = iota
	WithHeader
	NoHeader
)

// maxTitleRows is the most rows that may stand above a header.
const maxTitleRows = 32

// A class is what a cell looks like.
type class uint8

const (
	missing class = iota // empty, or a usual spelling of null
	typed                // a number, date, time or boolean, in any usual spelling
	text
)

func classOf(value string) class {
	digits := value
	if value == "" || !isDigit(value[0]) {
		digits = strings.TrimLeft(value, "+-.$€£")
	}
	if len(digits) == 0 || !isDigit(digits[0]) {
		return classOfWord(value)
	}
	for _, c := range []byte(strings.TrimSuffix(digits, "UTC")) {
		if !isDigit(c) && strings.IndexByte("+-.,:/ eETZ%", c) < 0 {
			return text
		}
	}
	return typed
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func classOfWord(word string) class {
	switch strings.ToLower(word) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", `\n`, "-", "?",
		"inf", "-inf", "infinity", "-infinity":
		return missing
	case "true", "false":
		return typed
	}
	return text
}

// classOfColumn returns the class of a column's values in the rows from one on: text if any is.
func (r *reading) classOfColumn(column, from int) (all class) {
	for _, row := range r.rows[min(from, len(r.rows)):] {
		if column < len(row.cells) {
			if all = max(all, classOf(row.cells[column])); all == text {
				break
			}
		}
	}
	return all
}

// isAboveTyped tells whether a cell has the given class, and the cells below it are typed.
func (r *reading) isAboveTyped(row, column int, c class) bool {
	return classOf(r.rows[row].cells[column]) == c && r.classOfColumn(column, row+1) == typed
}

// hasAbove tells whether isAboveTyped holds for some cell of a row.
func (r *reading) hasAbove(row int, c class) bool {
	for column := range r.rows[row].cells {
		if r.isAboveTyped(row, column, c) {
			return true
		}
	}
	return false
}

// evidence returns the columns which show that a row is a header.
func (r *reading) evidence(row int) (columns []int) {
	for column := range r.rows[row].cells {
		if r.isAboveTyped(row, column, text) {
			columns = append(columns, column)
		}
	}
	return columns
}

// titleRows counts the first rows that have the shape of a title above a table: narrower than the table,
// a comment, or one text that a spreadsheet padded with separators.
func (r *reading) titleRows() int {
	if r.width < 2 {
		return 0
	}
	for i, row := range r.rows[:min(len(r.rows), maxTitleRows+1)] {
		isAlone := countFilled(row.cells) == 1 && classOf(row.cells[0]) == text
		if len(row.cells) >= r.width && !isAlone && !isComment(row.cells) {
			return i
		}
	}
	return 0
}

func isTyped(value string) bool { return classOf(value) == typed }

func isComment(cells []string) bool {
	return strings.HasPrefix(cells[0], "# ") && !slices.ContainsFunc(cells, isTyped)
}

func countFilled(cells []string) (n int) {
	for _, value := range cells {
		if value != "" {
			n++
		}
	}
	return n
}

// proveHeader returns the row that is a header by the values below it, or -1.
func (r *reading) proveHeader() int {
	if len(r.rows) == 0 {
		return -1
	}
	// Below a title it takes more, because more would be dropped: the row must hold no number, date or boolean.
	top := r.titleRows()
	if top > 0 && r.hasAbove(top, text) && (r.isSetOff(top) || !slices.ContainsFunc(r.rows[top].cells, isTyped)) {
		return top
	}
	if r.hasAbove(0, text) {
		return 0
	}
	return -1
}

// isSetOff tells whether a blank row comes before a row that is not the first.
func (r *reading) isSetOff(row int) bool { return r.rows[row].start > r.rows[row-1].end }

// statedHeader returns the row that is the header of a file that is said to have one.
func (r *reading) statedHeader() int {
	if r.proven >= 0 {
		return r.proven
	}
	// One narrower row may as well be a header that lacks a name.
	top := r.titleRows()
	if top > 1 || top == 1 && (r.isSetOff(top) || r.width > 2 && countFilled(r.rows[0].cells) == 1) {
		return top
	}
	return 0
}

// A nameSet holds the cells of a row as names are compared.
type nameSet map[string]bool

func fold(name string) string { return strings.ToLower(name) }

func namesOf(cells []string) nameSet {
	names := nameSet{}
	for _, value := range cells {
		if value != "" {
			names[fold(value)] = true
		}
	}
	return names
}

// resembles tells whether a row could be another version of the header that has the given names: it has the
// same cells, or shares half of them. A cell that comes again below in its column is a value and does not count.
func (r *reading) resembles(row int, names nameSet) bool {
	cells := r.rows[row].cells
	shared, sharedOnce, sharedText := 0, 0, false
	for column, value := range cells {
		if !names[fold(value)] {
			continue
		}
		repeats := func(below sampleRow) bool { return column < len(below.cells) && below.cells[column] == value }
		if shared++; !slices.ContainsFunc(r.rows[row+1:], repeats) {
			sharedOnce, sharedText = sharedOnce+1, sharedText || classOf(value) == text
		}
	}
	filled := countFilled(cells)
	return shared > 0 && shared == filled && shared >= len(names) || sharedText && sharedOnce*2 >= min(filled, len(names))
}

// rowResembling returns the first row, or the one below a title, if it resembles names. Otherwise it is -1.
func (r *reading) rowResembling(names nameSet) int {
	for _, row := range []int{r.titleRows(), 0} {
		if row < len(r.rows) && r.resembles(row, names) {
			return row
		}
	}
	return -1
}
