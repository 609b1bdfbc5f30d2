package parquet

import (
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/format"
	"tuskfs/decoders/record"
)

// A dictionary is the content of a dictionary page.
type dictionary struct {
	record.Dictionary
	longest int
	// reused means that its values repeat enough to be worth rendering once, so segments keep the codes.
	reused bool
	// body is the memory of byte arrays.
	body *buffer
}

// dropDictionary lets the dictionary's memory serve another page, unless batches may have codes for it.
func (c *chunkReader) dropDictionary() {
	if c.dictionary != nil && !c.dictionary.reused {
		c.dictionary.body.release()
	}
	c.dictionary = nil
}

// loadDictionary reads the chunk's first page, once, if it is a dictionary.
func (c *chunkReader) loadDictionary() error {
	if c.dictionary == nil && c.dictionaryErr == nil {
		c.dictionary, c.dictionaryErr = c.readDictionary()
	}
	return c.dictionaryErr
}

func (c *chunkReader) readDictionary() (*dictionary, error) {
	ref, err := c.header(c.chunk.start())
	if err != nil {
		return nil, err
	}
	switch header := &ref.Dictionary.V; {
	case ref.Type != spec.DictionaryPage:
		return &dictionary{}, nil
	case header.Encoding != spec.Plain && header.Encoding != oldDictionary:
		return nil, c.damage(format.ErrUnsupported, ref.start, "a dictionary has encoding %d", header.Encoding)
	case header.NumValues > format.MaxRecord/valueCost:
		return nil, c.damage(format.ErrLimit, ref.start, "a dictionary takes more than 1 GiB")
	}
	if err := c.hold(&c.dictionaryHeld, ref); err != nil {
		return nil, err
	}
	body, err := c.inflate(ref)
	if err != nil {
		return nil, err
	}
	dict, err := c.leaf.newDictionary(body, int(ref.Dictionary.V.NumValues))
	if err != nil {
		return nil, c.badPage(ref, err)
	}
	// Codes and levels take under four bytes a value. More means that the writer soon gave up on the dictionary.
	meta := &c.chunk.Meta
	dict.reused = meta.NumValues >= 3*int64(dict.Values.Len) &&
		meta.UncompressedSize-int64(ref.UncompressedSize) < 4*meta.NumValues
	return dict, nil
}

// newDictionary takes over a body that holds n plain values.
func (l *leaf) newDictionary(body *buffer, n int) (*dictionary, error) {
	values, err := l.checkPlain(body.data, n)
	if err != nil {
		return nil, err
	}
	d := &dictionary{longest: values.longest}
	d.Values.Type, d.Values.Len = l.typ, n
	if l.physical != spec.ByteArray {
		values.read(&d.Values, n)
		body.release()
		return d, nil
	}
	// A dictionary of images can take hundreds of megabytes, so the values close up where they are.
	d.body, d.Values.Data, d.Values.Ends = body, body.data[:0], make([]uint32, 0, n)
	for rest := body.data; len(d.Values.Ends) < n; {
		var value []byte
		value, rest, _ = cutPrefixed(rest)
		appendBytes(&d.Values, value)
	}
	return d, nil
}
