package arrow

import (
	"slices"
	"sync"
	"sync/atomic"

	"tuskfs/decoders/codec"
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

const (
	// maxHeld is the most memory that the buffers of a batch may take, and those of all dictionaries.
	maxHeld = 2 << 30
	// maxPage is how much is read at a time of a large uncompressed buffer, and allPages of all those in a batch.
	maxPage, allPages = 256 << 10, 32 << 20
)

// An array is a field's entries in one message.
type array struct {
	*field
	node
	// validity is nil where no entry is null. buffers holds the others.
	validity *buffer
	buffers  []*buffer
	children []*array
	// dictionary holds the entries that the indexes refer to: the dictionary's first message, and its deltas.
	dictionary []dictionaryPart
}

type dictionaryPart struct {
	*array
	// end counts the entries of this part and those before it.
	end  int64
	body *body
}

// A body is what the buffers of one message share.
type body struct {
	*message
	src format.Source
	// held counts the memory of these buffers, and allHeld that of all the bodies that share its limit.
	held    atomic.Int64
	allHeld *atomic.Int64
}

// A buffer is loaded by the first split that needs it, and then serves the others.
type buffer struct {
	columnar.Span
	body *body
	// scattered means that neighbouring entries may refer to distant bytes.
	scattered bool

	mutex sync.Mutex
	// stored, if set, holds the bytes of Span.
	stored []byte
	data   []byte
	loaded bool
	// pages holds the last two reads of a buffer that is not loaded whole. The next splits go on in them.
	pages [2]columnar.Fetched
}

// around returns a part of the buffer that holds the n bytes at an offset, if the buffer has them.
func (b *buffer) around(at, n int64) (page columnar.Fetched, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.loaded || b.stored != nil || b.scattered || b.body.codec != codec.None {
		page.Data, err = b.load()
		return page, err
	}
	for _, page := range b.pages {
		if page.Offset <= at && int64(len(page.From(at))) >= max(n, 1) {
			return page, nil
		}
	}
	if at+n > b.Size() {
		return page, nil
	}
	size := min(max(n, min(allPages/int64(len(b.body.buffers)), maxPage)), b.Size()-at)
	page.Offset = at
	if page.Data, err = format.ReadDeclared(nil, b.body.src, b.Start+at, size, "a column"); err == nil {
		b.pages = [2]columnar.Fetched{page, b.pages[0]}
	}
	return page, err
}

// load returns all of the buffer, decompressed.
func (b *buffer) load() ([]byte, error) {
	if b.loaded || b.Size() == 0 {
		return b.data, nil
	}
	data, err := b.stored, error(nil)
	if data == nil {
		if err = b.hold(b.Size()); err != nil {
			return nil, err
		}
		if data, err = format.ReadDeclared(nil, b.body.src, b.Start, b.Size(), "a column"); err != nil {
			return nil, err
		}
	}
	if b.body.codec != codec.None {
		if data, err = b.decompress(data); err != nil {
			return nil, err
		}
	}
	b.data, b.stored, b.loaded = data, nil, true
	return data, nil
}

func (b *buffer) hold(size int64) error {
	if b.body.held.Add(size); b.body.allHeld.Add(size) > maxHeld {
		return format.Errorf(format.ErrLimit, b.Start, "a batch or its dictionaries take more than 2 GiB")
	}
	return nil
}

// decompress expands bytes that follow their plain size, which is -1 if they are stored as they are.
func (b *buffer) decompress(stored []byte) ([]byte, error) {
	const trustedRatio = 32
	if len(stored) < 8 {
		return nil, malformed(b.Start, "a compressed buffer has no size")
	}
	size, packed := signed(stored[:8]), stored[8:]
	switch {
	case size == -1:
		return packed, nil
	case !isCount(size):
		return nil, malformed(b.Start, "a compressed buffer claims %d bytes", size)
	}
	if err := b.hold(size); err != nil || size == 0 {
		return nil, err
	}
	data, err := b.body.codec.Decode(make([]byte, 0, min(size, trustedRatio*b.Size())), packed, int(size))
	if err == nil && int64(len(data)) != size {
		err = malformed(b.Start, "a compressed buffer does not hold the %d bytes that it claims", size)
	}
	return data, codec.At(err, b.Start)
}

// An arrayBuilder deals a message's nodes and buffers out to fields.
type arrayBuilder struct {
	body         *body
	dictionaries map[int64][]dictionaryPart
	nodes        []node
	spans        []columnar.Span
	viewBuffers  []int64
	short        bool
	// inRunEnds is true under a field whose entries are found by a binary search.
	inRunEnds bool
}

// arrays returns the message's array for each field.
func (b *body) arrays(fields []*field, dictionaries map[int64][]dictionaryPart) ([]*array, error) {
	builder := arrayBuilder{
		body: b, dictionaries: dictionaries, nodes: b.nodes, spans: b.buffers, viewBuffers: b.viewBuffers,
	}
	var stored int64
	for _, span := range b.buffers {
		if stored += span.Size(); stored > b.body.Size() {
			return nil, malformed(b.offset, "a batch's buffers overlap")
		}
	}
	arrays := builder.buildAll(fields)
	otherLength := func(a *array) bool { return a.length != b.rows }
	if builder.short || len(builder.nodes) > 0 || slices.ContainsFunc(arrays, otherLength) {
		return nil, malformed(b.offset, "a batch does not fit the schema")
	}
	return arrays, nil
}

// take removes the first element of a list, or notes that there is none.
func take[T any](list *[]T, short *bool) (first T) {
	if len(*list) == 0 {
		*short = true
		return first
	}
	first, *list = (*list)[0], (*list)[1:]
	return first
}

func (b *arrayBuilder) buildAll(fields []*field) []*array {
	var arrays []*array
	for i := 0; i < len(fields) && !b.short; i++ {
		arrays = append(arrays, b.build(fields[i]))
	}
	return arrays
}

func (b *arrayBuilder) build(f *field) *array {
	a := &array{field: f, node: take(&b.nodes, &b.short)}
	count, hasValidity := bufferCounts[f.layout], bufferCounts[f.layout] > 0
	switch f.layout {
	case layoutView:
		count += int(take(&b.viewBuffers, &b.short))
	case layoutSparseUnion, layoutDenseUnion:
		if hasValidity = b.body.unionValidity; hasValidity {
			count++
		}
	case layoutDictionary:
		a.dictionary = b.dictionaries[f.dictionaryID]
	}
	for i := 0; i < count && !b.short; i++ {
		next := &buffer{Span: take(&b.spans, &b.short), body: b.body}
		next.scattered = b.body.isDictionary || b.inRunEnds || f.layout == layoutView && i >= 2
		if i > 0 || !hasValidity {
			a.buffers = append(a.buffers, next)
		} else if a.nulls != 0 {
			a.validity = next
		}
	}
	outer := b.inRunEnds
	b.inRunEnds = outer || f.layout == layoutRunEnds
	a.children = b.buildAll(f.children)
	b.inRunEnds = outer
	return a
}

// appendBuffers appends the buffers of a and of the arrays in it.
func (a *array) appendBuffers(list []*buffer) []*buffer {
	if a.validity != nil {
		list = append(list, a.validity)
	}
	list = append(list, a.buffers...)
	for _, child := range a.children {
		list = child.appendBuffers(list)
	}
	return list
}
