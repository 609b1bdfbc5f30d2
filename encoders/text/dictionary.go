package text

import (
	"slices"

	"tuskfs/decoders/record"
)

// A renderedDictionary holds the text of a dictionary's values.
type renderedDictionary struct {
	// words ends with the word for null. If some value is too long for a word, there is texts instead.
	words []word
	texts record.Vector
}

func (c *column) bindDictionary() {
	switch r := record.Rendered(c.vector.Dictionary, c.style, len(c.codes), c.renderDictionary); {
	case r == nil:
	case r.words != nil:
		c.bindWords(r.words)
	default:
		c.op, c.values = opRendered, &r.texts
	}
}

// renderDictionary returns nil for a dictionary whose rendering would take much memory.
func (c *column) renderDictionary() *renderedDictionary {
	const most = 4 << 20
	dictionary := c.vector.Dictionary
	one := []column{{op: c.op, style: c.style, vector: c.vector, values: &dictionary.Values}}
	texts, longest := record.Vector{Ends: make([]uint32, dictionary.Len())}, 0
	texts.Data = make([]byte, 0, min(len(dictionary.Values.Data)+8*len(texts.Ends)+shortText, most))
	for i := range texts.Ends {
		start := len(texts.Data)
		if texts.Data = appendColumns(texts.Data, one, most); len(texts.Data) > most {
			return nil
		}
		texts.Ends[i], longest = uint32(len(texts.Data)), max(longest, len(texts.Data)-start)
	}
	if longest > longestWord {
		texts.Data = slices.Grow(texts.Data, shortText)
		return &renderedDictionary{texts: texts}
	}
	words := make([]word, 0, len(texts.Ends)+1)
	for i := range texts.Ends {
		words = append(words, newWord(texts.BytesAt(i)))
	}
	return &renderedDictionary{words: append(words, newWord(c.null))}
}

// A word is a short text, with its length in the last byte. One move copies it.
type word [longestWord + 1]byte

const longestWord = 15

func newWord[T string | []byte](text T) (w word) {
	w[longestWord] = byte(copy(w[:longestWord], text))
	return w
}

func (w *word) appendTo(dst []byte) []byte {
	end := len(dst)
	if cap(dst)-end < len(w) {
		return append(dst, w[:w[longestWord]]...)
	}
	*(*word)(dst[end : end+len(w)]) = *w
	return dst[:end+int(w[longestWord])]
}

const queuedWords = 32

// A wordQueue holds the words of a column's next entries. Looking up many at once lets their cache misses overlap,
// and takes no branch for a null.
type wordQueue struct {
	// table has a word for each code or boolean, and then the one for null.
	table []word
	next  [queuedWords]word
}

func (c *column) bindWords(table []word) {
	if c.words == nil {
		c.words = new(wordQueue)
	}
	c.op, c.words.table = opWord, table
}

// queueWords looks up the entries from the given one on.
func (c *column) queueWords(entry int) {
	next := c.words.next[:min(queuedWords, c.vector.Len-entry)]
	present := c.present[min(entry, len(c.present)):]
	if len(c.codes) > 0 {
		c.value += lookUp(next, c.words.table, c.codes[c.value:], present)
	} else {
		c.value += lookUp(next, c.words.table, c.vector.Ints[c.value:], present)
	}
}

// lookUp fills dst, and returns how many codes that took. Any boolean but 0 is true, hence the clamp.
func lookUp[T uint32 | int64](dst, table []word, codes []T, present []bool) (taken int) {
	null := uint(len(table) - 1)
	if len(present) == 0 {
		for i, code := range codes[:len(dst)] {
			dst[i] = table[min(uint(code), null-1)]
		}
		return len(dst)
	}
	for i, isPresent := range present[:len(dst)] {
		// step is 0 or 1, and is multiplied by because the compiler would branch on it.
		var code, step uint
		if isPresent {
			step = 1
		}
		if taken < len(codes) {
			code = min(uint(codes[taken]), null-1)
		}
		dst[i], taken = table[null+step*(code-null)], taken+int(step)
	}
	return taken
}
