package parquet

import "tuskfs/decoders/format"

// cursorSpacing is the cost, for each column, that lies between Cursors inside a row group. A column adds
// about ten bytes to such a Cursor, so they take under a thousandth of a view.
const cursorSpacing = 16 << 10

// cursor returns the position, and inside a row group each column's rowStart. It is nil if one is not yet due.
func (s *scanner) cursor() format.Cursor {
	if s.entered && s.done < s.cursorDue {
		return nil
	}
	s.cursorDue = s.done + int64(len(s.columns))*cursorSpacing
	cursor := format.Cursor(nil).Append(s.group, s.at, s.row, s.rowCost, s.done)
	for i := 0; s.entered && i < len(s.columns); i++ {
		c := &s.columns[i]
		at := c.start()
		cursor = cursor.Append(at.offset-c.chunk.start(), at.entry, at.first-at.entry)
	}
	return cursor
}

func (s *scanner) resume(cursor format.Cursor) error {
	cursor, err := cursor.Take(&s.group, &s.at, &s.row, &s.rowCost, &s.done)
	if err != nil || s.group > int64(len(s.groups)) {
		return format.ErrCursor
	}
	if s.at > 0 {
		if s.group == int64(len(s.groups)) || s.at >= s.groups[s.group].NumRows || s.checkGroup() != nil {
			return format.ErrCursor
		}
		s.openColumns()
	}
	for i := 0; s.entered && i < len(s.columns); i++ {
		c := &s.columns[i]
		var offset, entry, skip int64
		cursor, err = cursor.Take(&offset, &entry, &skip)
		if err != nil || offset > c.limit-c.chunk.start() || entry+skip > c.chunk.Meta.NumValues ||
			c.leaf.maxRep == 0 && entry+skip != s.at {
			return format.ErrCursor
		}
		c.seek(rowStart{mark: mark{offset: c.chunk.start() + offset, entry: entry}, first: entry + skip, row: s.at})
	}
	if len(cursor) > 0 {
		return format.ErrCursor
	}
	return nil
}
