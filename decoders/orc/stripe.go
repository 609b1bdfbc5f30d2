package orc

import (
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
)

// Each read at a new offset costs a connection, and each byte read ahead costs memory and delays the first line.
const (
	// fetchBudget is shared among a stripe's streams, though each may read minFetch ahead and none over maxFetch.
	fetchBudget = 16 << 20
	minFetch    = 32 << 10
	maxFetch    = 2 << 20
	// firstFetch is how far the streams of a scan's first stripe read ahead at first.
	firstFetch = 64 << 10
	// smallStripe is the largest stripe that is fetched in one read when all its columns are wanted.
	smallStripe = 1 << 20
	// maxGap is the most unwanted bytes that are fetched to join two reads.
	maxGap = 4 << 10
)

// A stripe reads the wanted columns of one stripe.
type stripe struct {
	*scanner
	streamContext streamContext
	info          stripeInfo
	layout        layout
	root          *column

	streams []*stream
	// decoders holds all that has a position. The streams of dictionaries have none: loaders read them whole.
	decoders []decoder
	loaders  []func() error
	// exact holds the decoders that the last row must use up.
	exact []decoder

	// wanted holds the rows that may meet the conditions. indexes has the row indexes that have been read.
	wanted         columnar.Rows
	indexes        map[*node][][]byte
	fetchedIndexes columnar.Fetched
}

// openStripe returns a stripe at its first row.
func (sc *scanner) openStripe(info stripeInfo) (*stripe, error) {
	s := &stripe{scanner: sc, info: info, streamContext: streamContext{src: sc.src, compression: sc.file.compression}}
	fetched, err := s.readLayout()
	if err == nil {
		err = s.findWanted(fetched)
	}
	if err != nil {
		return nil, err
	} else if len(s.wanted) == 0 {
		return s, nil
	}
	s.root = s.column(sc.schema)
	if err := s.prefetch(fetched); err != nil {
		return nil, err
	}
	err = each(len(s.loaders), info.dataLength > firstFetch, func(i int) error { return s.loaders[i]() })
	return s, err
}

// readLayout reads the stripe's footer, and returns the whole stripe if it has fetched that.
func (s *stripe) readLayout() (columnar.Fetched, error) {
	footer, fetched := s.info.footer(), columnar.Fetched{Data: s.file.whole}
	size := footer.End - s.info.offset
	if fetched.Data == nil && (size <= maxGap || size <= smallStripe && s.schema == s.file.root) {
		var err error
		if s.shared, err = format.ReadDeclared(s.shared[:0], s.src, s.info.offset, size, "a stripe"); err != nil {
			return fetched, err
		}
		fetched = columnar.Fetched{Offset: s.info.offset, Data: s.shared}
	}
	message, err := s.file.readMessage(s.src, fetched, footer, "a stripe's footer")
	if err != nil {
		return fetched, err
	}
	if s.layout, err = parseLayout(message, s.info, s.file.columns); err != nil {
		return fetched, err
	}
	return fetched, s.layout.checkEncodings(s.schema, footer.Start)
}

// prefetch sets how far each stream reads ahead, and fetches the shorter streams, neighbours in one read.
func (s *stripe) prefetch(whole columnar.Fetched) error {
	s.streamContext.maxFetch = min(max(fetchBudget/int64(len(s.streams)+1), minFetch), maxFetch)
	ahead := s.streamContext.maxFetch
	if !s.warm || s.wanted[0].Size() < s.info.rows {
		ahead = min(ahead, firstFetch)
	}
	var short []*stream
	var spans []columnar.Span
	for _, st := range s.streams {
		st.window, st.ahead = whole, ahead
		if whole.Data == nil && st.Size() > 0 && st.Size() <= ahead {
			short, spans = append(short, st), append(spans, st.Span)
		}
	}
	fetched, err := columnar.ReadCoalesced(&s.shared, s.src, spans, func(columnar.Span) int64 { return maxGap })
	for i := range fetched {
		short[i].window = fetched[i]
	}
	return err
}

// close leaves the streams' memory to the next stripe.
func (s *stripe) close() {
	s.spare = s.spare[:0]
	for _, st := range s.streams {
		s.spare = append(s.spare, st.buffers)
	}
	s.warm = true
}

func (s *stripe) newStream(n *node, kind streamKind) *stream {
	where := s.layout.columns[n.id].streams[kind]
	if where.Size() == 0 {
		where = columnar.Span{Start: s.info.offset, End: s.info.offset}
	}
	st := &stream{streamContext: &s.streamContext, Span: where, next: where.Start, what: streamNames[kind], column: n}
	st.kind = kind
	if i := len(s.streams); i < len(s.spare) {
		st.buffers = s.spare[i]
		s.streamContext.held.Add(int64(cap(st.decompressed)))
	}
	s.streams = append(s.streams, st)
	return st
}

func (s *stripe) newIntegers(n *node, kind streamKind, sign signedness) *runs[int64] {
	r := &runs[int64]{stream: s.newStream(n, kind), appendRun: sign.appendRunV1}
	if s.layout.columns[n.id].encoding >= directV2 {
		r.appendRun = sign.appendRunV2
	}
	return r
}

func track[D decoder](s *stripe, d D) D {
	s.decoders, s.exact = append(s.decoders, d), append(s.exact, d)
	return d
}

func (s *stripe) raw(n *node, kind streamKind) *stream { return track(s, s.newStream(n, kind)) }

func (s *stripe) integers(n *node, kind streamKind, sign signedness) *runs[int64] {
	return track(s, s.newIntegers(n, kind, sign))
}

func (s *stripe) bytes(n *node, kind streamKind) *runs[byte] {
	return track(s, &runs[byte]{stream: s.newStream(n, kind), appendRun: appendByteRun})
}

func (s *stripe) flags(n *node, kind streamKind) *flags {
	return track(s, &flags{bytes: runs[byte]{stream: s.newStream(n, kind), appendRun: appendByteRun}})
}

func (s *stripe) appendPositions(dst []position) []position {
	for _, d := range s.decoders {
		dst = append(dst, d.position())
	}
	return dst
}

func (s *stripe) seek(positions []position) error {
	if len(positions) != len(s.decoders) {
		return format.ErrCursor
	}
	return each(len(positions), true, func(i int) error { return s.decoders[i].seek(positions[i]) })
}

// finish reports values that are left over after the last row.
func (s *stripe) finish() error {
	return each(len(s.exact), false, func(i int) error { return s.exact[i].finish() })
}

// storedSize counts the bytes of the wanted streams.
func (s *stripe) storedSize() (size int64) {
	for _, st := range s.streams {
		size += st.Size()
	}
	return size
}
