package recordfiles

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// maxStem leaves room in a file's name for a number and an extension.
	maxStem = 200
	// maxFolders is how many folders one field's name can make. With maxStem it keeps every path under PATH_MAX.
	maxFolders = 8
)

// An Entry is a file or a folder in a record. Nobody may change it.
type Entry struct {
	Name string
	// Content is a file's bytes.
	Content []byte
	// Entries is what a folder holds, in the order of the fields.
	Entries []*Entry

	// byName is nil for a file.
	byName map[string]*Entry
}

// IsFolder tells a folder from a file.
func (e *Entry) IsFolder() bool { return e.byName != nil }

// Find returns the entry with a name in this folder, or nil.
func (e *Entry) Find(name string) *Entry { return e.byName[name] }

// Unpack returns the folder of one of Records. Its files share the record's memory.
func Unpack(packed []byte) *Entry {
	root := &Entry{byName: map[string]*Entry{}}
	n := namer{folders: map[nameIn]*Entry{}, repeats: map[nameIn]int{}}
	for len(packed) > 0 {
		name, rest := cut(packed)
		file, ext := &Entry{}, ".json"
		if file.Content, packed = cut(rest[1:]); rest[0] == asStored {
			ext = extension(file.Content)
		}
		folder, steps := root, strings.SplitN(string(name), "/", maxFolders+1)
		for _, step := range steps[:len(steps)-1] {
			folder = n.enter(folder, step)
		}
		n.add(folder, file, steps[len(steps)-1], ext)
	}
	return root
}

// A namer gives each entry of one record a name of its own.
type namer struct {
	// folders finds a folder by its step in a field's name.
	folders map[nameIn]*Entry
	// repeats counts the numbers that have been tried for a stem and an extension that are taken.
	repeats map[nameIn]int
}

type nameIn struct {
	folder *Entry
	name   string
}

func (n namer) enter(parent *Entry, step string) *Entry {
	folder := n.folders[nameIn{parent, step}]
	if folder == nil {
		folder = &Entry{byName: map[string]*Entry{}}
		n.folders[nameIn{parent, step}] = folder
		n.add(parent, folder, step, "")
	}
	return folder
}

// add names an entry after a step. A name that is taken gets _2, _3 and so on, as a table's column does.
func (n namer) add(folder, e *Entry, step, ext string) {
	stem := safeStem(step)
	wanted := nameIn{folder, stem + "/" + ext}
	for e.Name = stem + ext; folder.byName[e.Name] != nil; {
		n.repeats[wanted]++
		e.Name = stem + "_" + strconv.Itoa(n.repeats[wanted]+1) + ext
	}
	folder.Entries, folder.byName[e.Name] = append(folder.Entries, e), e
}

// safeStem makes a name of any text: one that is not empty, not too long, and means nothing special in a path.
func safeStem(step string) string {
	switch step {
	case "":
		return "_"
	case ".", "..":
		return strings.Repeat("%2E", len(step))
	}
	var stem []byte
	for len(step) > 0 {
		r, size := utf8.DecodeRuneInString(step)
		next := step[:size]
		if r < ' ' || r == '/' || r == 0x7f || r == utf8.RuneError && size == 1 {
			next = fmt.Sprintf("%%%02X", step[0])
		}
		if len(stem)+len(next) > maxStem {
			break
		}
		stem, step = append(stem, next...), step[size:]
	}
	return string(stem)
}
