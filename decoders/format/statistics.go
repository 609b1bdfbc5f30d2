package format

import "tuskfs/decoders/record"

// Statistics are what a writer has noted about one column in a stretch of records, as far as it can be trusted.
// The zero Statistics tell nothing.
type Statistics struct {
	// Low and High each hold one value, or are both nil. No value but NaN lies outside them.
	// They need not be values themselves: those of strings may have been cut short and rounded outwards.
	Low, High *record.Vector
	// OnlyNulls tells that every entry is null.
	OnlyNulls bool
}

// A Condition tells that the caller drops the records whose value in one column it does not want.
type Condition struct {
	// Path names a top-level field, and then a field of each struct on the way to the column.
	Path []string
	// Admits tells whether a stretch with these statistics may hold a wanted value. It is safe for concurrent use.
	Admits func(Statistics) bool
}
