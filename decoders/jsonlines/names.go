package jsonlines

import "tuskfs/decoders/record"

// Objects may use values as their keys, so only so many names are remembered, and only short ones.
const (
	maxNames      = 4096
	maxNameLength = 256
)

// names makes each member's Name once. Most lines repeat the names of the line before, so it expects the name
// that followed the last one before, and then needs neither to unescape nor to hash it.
type names struct {
	known map[string]*knownName
	// first comes before the first name of a line, and last is the one that was read last.
	first knownName
	last  *knownName
}

type knownName struct {
	*record.Name
	// spelling is how it was last written, from the quote to the colon.
	spelling string
	next     *knownName
}

func (n *names) restart() { n.last = &n.first }

// expected returns the expected name if text starts with its spelling, and otherwise nil.
func (n *names) expected(text []byte) *knownName {
	next := n.last.next
	if next == nil || len(text) < len(next.spelling) || string(text[:len(next.spelling)]) != next.spelling {
		return nil
	}
	n.last = next
	return next
}

func (n *names) find(text, spelling []byte) *record.Name {
	name := n.known[string(text)]
	if name == nil {
		if len(spelling) > maxNameLength {
			return record.NewName(string(text))
		}
		if n.known == nil || len(n.known) >= maxNames {
			n.known, n.first.next = map[string]*knownName{}, nil
		}
		name = &knownName{Name: record.NewName(string(text))}
		n.known[name.String()] = name
	}
	if len(spelling) <= maxNameLength && name.spelling != string(spelling) {
		name.spelling = string(spelling)
	}
	n.last.next, n.last = name, name
	return name.Name
}
