package orc

import (
	"cmp"
	"errors"
	"slices"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

// A condition is one of the request's, with its column.
type condition struct {
	column *node
	admits func(format.Statistics) bool
}

func (f *file) conditions(req format.Request) (conditions []condition) {
	if req.Salvage != nil || len(f.encrypted) > 0 {
		return nil
	}
	for _, c := range req.Where {
		if n := f.root.at(c.Path); n != nil {
			conditions = append(conditions, condition{n, c.Admits})
		}
	}
	return conditions
}

// at returns the column that a path of struct fields leads to, or nil.
func (n *node) at(path []string) *node {
	for _, name := range path {
		i := slices.IndexFunc(n.record.Fields, func(f record.Field) bool { return f.Name.String() == name })
		if i < 0 || n.kind != kindStruct {
			return nil
		}
		n = n.children[i]
	}
	return n
}

// readList returns the messages that an index repeats in its first field. A damaged one has none,
// since the rows can be read without it.
func (f *file) readList(src format.Source, fetched columnar.Fetched, where columnar.Span) ([][]byte, error) {
	message, err := f.readMessage(src, fetched, where, "an index")
	if format.IsDamage(err) {
		return nil, nil
	}
	return listIn(message), err
}

func listIn(message []byte) (list [][]byte) {
	add := func(f field) bool {
		if f.id == 1 {
			list = append(list, f.bytes)
		}
		return len(list) <= maxMessage/24
	}
	if !parse(message, add) {
		return nil
	}
	return list
}

// admitsStripe tells whether the stripe that the scan has come to may meet the conditions.
func (s *scanner) admitsStripe() (_ bool, err error) {
	if len(s.conditions) > 0 && !s.hasStatistics {
		s.statistics, err = s.file.readList(s.src, columnar.Fetched{Data: s.file.whole}, s.file.stripeStatistics)
		s.hasStatistics = true
	}
	if len(s.statistics) != len(s.file.stripes) {
		return true, err
	}
	columns := listIn(s.statistics[s.stripe])
	return int64(len(columns)) != s.file.columns || !slices.ContainsFunc(s.conditions, func(c condition) bool {
		return !c.admits(s.file.statistics(c.column, columns[c.column.id], false))
	}), nil
}

// rowIndex returns an entry for each row group of the stripe, or none if a column has no such index.
func (s *stripe) rowIndex(n *node) (entries [][]byte, err error) {
	entries, known := s.indexes[n]
	if !known {
		entries, err = s.file.readList(s.src, s.fetchedIndexes, s.layout.columns[n.id].streams[indexStream])
		s.indexes[n] = entries
	}
	if stride := s.file.groupRows; int64(len(entries)) != (s.info.rows+stride-1)/stride {
		return nil, err
	}
	return entries, err
}

// findWanted sets the rows that may meet the conditions, by the statistics of the row groups.
func (s *stripe) findWanted(fetched columnar.Fetched) (err error) {
	s.wanted = columnar.Rows{{End: s.info.rows}}
	stride := s.file.groupRows
	if len(s.conditions) == 0 || stride == 0 {
		return nil
	}
	if s.indexes, s.fetchedIndexes = map[*node][][]byte{}, fetched; fetched.Data == nil && s.info.indexLength <= maxFetch {
		s.fetchedIndexes.Offset = s.info.offset
		all := columnar.Span{Start: s.info.offset, End: s.info.offset + s.info.indexLength}
		if s.fetchedIndexes.Data, err = columnar.AppendSpan(nil, s.src, all); err != nil {
			return err
		}
	}
	inUTC := slices.Contains([]string{"UTC", "GMT", "Etc/UTC"}, s.layout.zone)
	for _, c := range s.conditions {
		entries, err := s.rowIndex(c.column)
		if err != nil {
			return err
		}
		var admitted columnar.Rows
		for i, entry := range entries {
			if start := int64(i) * stride; c.admits(s.file.statistics(c.column, fieldsOf(entry)[2], inUTC)) {
				admitted = admitted.With(columnar.Span{Start: start, End: min(start+stride, s.info.rows)})
			}
		}
		if entries != nil {
			s.wanted = s.wanted.And(admitted)
		}
	}
	return nil
}

// errNoPositions means that the row index does not say where a row group starts in each stream.
var errNoPositions = errors.New("no positions")

// leap moves on to the row group that starts at a row. Where the index does not allow that,
// it stays and reports false.
func (s *stripe) leap(row int64) (bool, error) {
	positions, err := s.groupPositions(row / s.file.groupRows)
	if errors.Is(err, errNoPositions) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	err = each(len(positions), true, func(i int) error {
		p := positions[i]
		if err := s.decoders[i].seek(position{chunk: p.chunk, offset: p.offset}); err != nil {
			return err
		}
		return s.decoders[i].drop(int(p.values))
	})
	if errors.Is(err, format.ErrCursor) {
		err = malformed(s.info.offset, "a row index points outside its stream")
	}
	return true, err
}

// groupPositions returns where each decoder is at the start of a row group. Unlike in a Cursor,
// the values to pass over may fill several runs.
func (s *stripe) groupPositions(group int64) ([]position, error) {
	if len(s.exact) < len(s.decoders) { // Reading on may give other rows than seeking does.
		return nil, errNoPositions
	}
	// A column lists its streams by their kinds.
	order := make([]int, len(s.decoders))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		x, y := s.decoders[a].source(), s.decoders[b].source()
		return cmp.Or(cmp.Compare(x.column.id, y.column.id), cmp.Compare(x.kind, y.kind))
	})
	positions := make([]position, len(order))
	var column *node
	var numbers []int64
	for _, i := range order {
		if n := s.decoders[i].source().column; n != column {
			entries, err := s.rowIndex(n)
			if entries == nil || len(numbers) > 0 {
				return nil, cmp.Or(err, errNoPositions)
			}
			column = n
			parse(entries[group], func(f field) bool { return f.id != 1 || f.appendTo(&numbers) })
		}
		var ok bool
		if positions[i], numbers, ok = s.takePosition(s.decoders[i], numbers); !ok {
			return nil, errNoPositions
		}
	}
	if len(numbers) > 0 {
		return nil, errNoPositions
	}
	return positions, nil
}

// takePosition reads a chunk's offset, one in its contents if it is compressed, how many values of a run
// to pass over if there are runs, and for flags how many bits.
func (s *stripe) takePosition(d decoder, numbers []int64) (p position, rest []int64, ok bool) {
	var bits int64
	wanted := []*int64{&p.chunk, &p.offset}
	if s.file.compression.isNone() {
		wanted = wanted[:1]
	}
	_, isRaw := d.(*stream)
	_, isFlags := d.(*flags)
	if !isRaw {
		wanted = append(wanted, &p.values)
	}
	if isFlags {
		wanted = append(wanted, &bits)
	}
	if len(numbers) < len(wanted) {
		return p, nil, false
	}
	for i, number := range wanted {
		*number = numbers[i]
	}
	if ok = p.values <= 2*maxRun && bits <= 8; isFlags {
		p.values = 8*p.values + bits
	}
	return p, numbers[len(wanted):], ok
}

func (s *stream) source() *stream { return s }
func (s *stream) drop(int) error  { return nil }

func (r *runs[T]) drop(n int) error {
	_, err := r.read(nil, n)
	return err
}

func (f *flags) source() *stream { return f.bytes.stream }

func (f *flags) drop(n int) error {
	_, _, err := f.read(nil, n)
	return err
}

// reachWanted moves the scan on to rows that may meet the conditions, and returns how many follow each other there.
func (s *scanner) reachWanted() (int64, error) {
	for {
		if s.current == nil {
			if err := s.enterStripe(); err != nil {
				return 0, err
			}
		}
		rows := s.current.info.rows
		next := s.current.wanted.From(s.done, rows)
		if next.Size() == 0 {
			s.row += rows - s.done
			s.leaveStripe()
			continue
		}
		if next.Start > s.done {
			moved, err := s.current.leap(next.Start)
			if err != nil || !moved {
				return next.End - s.done, err
			}
			s.row, s.done = s.row+next.Start-s.done, next.Start
		}
		return next.Size(), nil
	}
}
