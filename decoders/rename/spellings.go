package rename

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Columns are the names that one part gives its top-level fields.
type Columns struct {
	Names []string
	// Ordered means that a schema fixes the position of each name.
	Ordered bool
	// Positional means that the names only stand for their positions.
	Positional bool
}

// MarshalBinary returns the Columns for storing. Names need not be UTF-8.
func (c Columns) MarshalBinary() ([]byte, error) {
	stored := fmt.Appendf(nil, "%t %t", c.Ordered, c.Positional)
	for _, name := range c.Names {
		stored = strconv.AppendQuote(append(stored, '\n'), name)
	}
	return stored, nil
}

// UnmarshalBinary reads what MarshalBinary stored.
func (c *Columns) UnmarshalBinary(stored []byte) error {
	lines := strings.Split(string(stored), "\n")
	_, err := fmt.Sscan(lines[0], &c.Ordered, &c.Positional)
	c.Names = lines[1:]
	for i := 0; i < len(c.Names) && err == nil; i++ {
		c.Names[i], err = strconv.Unquote(c.Names[i])
	}
	return err
}

// AreHives tells whether names are _col0, _col1, …, as old versions of Hive name the columns of every ORC file.
func AreHives(names []string) bool {
	for i, name := range names {
		if name != "_col"+strconv.Itoa(i) {
			return false
		}
	}
	return len(names) > 0
}

// Spellings finds one name for each column of a dataset. The zero value has seen no part.
// Its fields are exported only so that it can be stored.
type Spellings struct {
	// First holds the first spelling of each name, by its lower case. Apart holds those that a part spells in two ways.
	First map[string]string
	Apart map[string]bool
	// ByPosition holds the names of Ordered parts, and Rivals another name that some part has at a position.
	ByPosition []string
	Rivals     map[int]string
}

// Add takes the next part's columns.
func (s *Spellings) Add(c Columns) {
	if c.Positional {
		return
	}
	if s.First == nil {
		s.First, s.Apart, s.Rivals = map[string]string{}, map[string]bool{}, map[int]string{}
	}
	own := make(map[string]string, len(c.Names))
	for i, name := range c.Names {
		lower := strings.ToLower(name)
		if other, has := own[lower]; has && other != name {
			s.Apart[lower] = true
		}
		own[lower] = name
		if _, has := s.First[lower]; !has {
			s.First[lower] = name
		}
		switch {
		case !c.Ordered:
		case i == len(s.ByPosition):
			s.ByPosition = append(s.ByPosition, name)
		case !strings.EqualFold(s.ByPosition[i], name):
			s.Rivals[i] = name
		}
	}
}

// Spell returns the spelling that a name has in the dataset.
func (s *Spellings) Spell(name string) string {
	lower := strings.ToLower(name)
	if first, has := s.First[lower]; has && !s.Apart[lower] {
		return first
	}
	return name
}

// Keeps tells whether a part that was added keeps its names, whatever parts follow.
func (s *Spellings) Keeps(c Columns) bool {
	return !c.Positional && !slices.ContainsFunc(c.Names, func(name string) bool { return s.Spell(name) != name })
}

// Of returns the Renaming for a part, once all parts have been added.
func (s *Spellings) Of(c Columns) (Renaming, error) {
	r := Renaming{From: c.Names}
	for i, name := range c.Names {
		if c.Positional && i < len(s.ByPosition) {
			if rival, has := s.Rivals[i]; has {
				return Renaming{}, fmt.Errorf("its column %s has no name, and other parts have %q or %q there; "+
					"name the columns with @names, or leave parts out with @match", name, s.ByPosition[i], rival)
			}
			name = s.ByPosition[i]
		}
		r.To = append(r.To, s.Spell(name))
	}
	return r, nil
}
