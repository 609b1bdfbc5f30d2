package format

// SectionSize is the least bytes that a section holds, unless it is the last of its split.
const SectionSize = 32 << 10

// Sections cut a split into stretches of whole records. A scan from a section's cursor gives that section as its
// first split, and reads nothing else for it. The splits after it are not those of other scans.
// Sections are stored, so Holding checks them like any other input.
type Sections []byte

// Append returns s with a section added that holds some records.
func (s Sections) Append(rows int64, cursor Cursor) Sections {
	return Sections(append(Cursor(s).Append(rows, int64(len(cursor))), cursor...))
}

// A Section is one of Sections.
type Section struct {
	// Row counts the split's records before the section, and Rows those in it.
	Row, Rows int64
	Cursor    Cursor
}

// Holding returns the section with the record that has row of the split's records before it.
func (s Sections) Holding(row int64) (found Section, ok bool) {
	for rest := Cursor(s); len(rest) > 0; found.Row += found.Rows {
		var length int64
		var err error
		if rest, err = rest.Take(&found.Rows, &length); err != nil || length == 0 || length > int64(len(rest)) {
			break
		}
		if found.Cursor, rest = rest[:length:length], rest[length:]; row < found.Row+found.Rows {
			return found, true
		}
	}
	return Section{}, false
}
