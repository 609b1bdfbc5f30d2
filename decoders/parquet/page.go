package parquet

import (
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"

	"tuskfs/decoders/internal/columnar"
)

var (
	errLevels = errors.New("its levels do not fit the schema or its count of values")
	errCodes  = errors.New("its codes do not fit the dictionary or its count of values")
)

// unsupported is the fault of a page that a later version of the format may allow.
type unsupported string

func (u unsupported) Error() string { return string(u) }

// A pageHeader differs from the library's in telling a checksum of 0 from none.
type pageHeader struct {
	Type             spec.PageType                          `thrift:"1,required"`
	UncompressedSize int32                                  `thrift:"2,required"`
	CompressedSize   int32                                  `thrift:"3,required"`
	CRC              thrift.Null[int32]                     `thrift:"4,optional"`
	V1               thrift.Null[spec.DataPageHeader]       `thrift:"5,optional"`
	Dictionary       thrift.Null[spec.DictionaryPageHeader] `thrift:"7,optional"`
	V2               thrift.Null[spec.DataPageHeaderV2]     `thrift:"8,optional"`
}

// A pageRef is a page whose header has been read.
type pageRef struct {
	pageHeader
	// The offsets of the header, of the body and of the next page.
	start, body, end int64
	// entries is 0 unless this is a data page.
	entries  int
	encoding spec.Encoding
}

// interpret sets the entries and the encoding, and tells whether the header is consistent.
func (p *pageRef) interpret() bool {
	ok := p.CompressedSize >= 0 && p.UncompressedSize >= 0
	switch p.Type {
	case spec.DictionaryPage:
		ok = ok && p.Dictionary.Valid && p.Dictionary.V.NumValues >= 0
	case spec.DataPage:
		p.entries, p.encoding = int(p.V1.V.NumValues), p.V1.V.Encoding
		ok = ok && p.V1.Valid
	case spec.DataPageV2:
		v2 := &p.V2.V
		p.entries, p.encoding = int(v2.NumValues), v2.Encoding
		ok = ok && p.V2.Valid && v2.RepetitionLevelsByteLength >= 0 && v2.DefinitionLevelsByteLength >= 0 &&
			p.storedLevels() <= int(min(p.CompressedSize, p.UncompressedSize))
	default: // Other kinds of page hold no values, and one that seems to is a damaged data page.
		ok = ok && !p.V1.Valid && !p.V2.Valid
	}
	return ok && p.entries >= 0
}

// storedLevels is the size of the levels that start the body and are never compressed.
func (p *pageRef) storedLevels() int {
	if p.Type != spec.DataPageV2 {
		return 0
	}
	return int(p.V2.V.RepetitionLevelsByteLength) + int(p.V2.V.DefinitionLevelsByteLength)
}

// oldDictionary is what the format's first version calls the encoding of both dictionaries and codes.
const oldDictionary = spec.PlainDictionary //nolint:staticcheck // Deprecated for writers only.

func (p *pageRef) hasCodes() bool {
	return p.encoding == oldDictionary || p.encoding == spec.RLEDictionary
}

// A page is the unread part of a data page, all of which has been checked.
type page struct {
	body *buffer
	// left counts the unread entries.
	left       int
	reps, defs hybrid
	hasNulls   bool
	// The values are codes into dictionary, if that is set. Then values has no reader.
	dictionary *dictionary
	codes      hybrid
	values     checkedValues
}

// newPage checks a data page's decompressed body. dict is the chunk's dictionary, if the page has codes.
func (l *leaf) newPage(ref *pageRef, buf *buffer, dict *dictionary) (p page, err error) {
	var scratch [512]uint32
	p.left, p.body = ref.entries, buf
	body, ok := p.cutLevels(l, ref, buf.data)
	if ok && l.maxRep > 0 {
		_, _, ok = p.reps.check(p.left, l.maxRep, scratch[:])
	}
	values, moreLevels := p.left, false
	if ok && l.maxDef > 0 {
		values, moreLevels, ok = p.defs.check(p.left, l.maxDef, scratch[:])
	}
	switch p.hasNulls = values < p.left; {
	case !ok:
		err = errLevels
	case values == 0:
	case !ref.hasCodes():
		p.values, err = l.checkValues(ref.encoding, body, values)
	case dict.Values.Len == 0 || len(body) == 0 || body[0] > 32:
		err = errCodes
	default:
		p.dictionary, p.values.longest, p.codes = dict, dict.longest, hybrid{data: body[1:], width: uint(body[0])}
		if _, p.values.surplus, ok = p.codes.check(values, uint32(dict.Values.Len-1), scratch[:]); !ok {
			err = errCodes
		}
	}
	p.values.surplus = p.values.surplus || moreLevels
	return p, err
}

// cutLevels finds the levels, and returns the values that follow them.
func (p *page) cutLevels(l *leaf, ref *pageRef, body []byte) (values []byte, ok bool) {
	repWidth, defWidth := uint(bits.Len32(l.maxRep)), uint(bits.Len32(l.maxDef))
	if ref.Type == spec.DataPageV2 {
		middle, end := ref.V2.V.RepetitionLevelsByteLength, ref.storedLevels()
		p.reps, p.defs = hybrid{data: body[:middle], width: repWidth}, hybrid{data: body[middle:end], width: defWidth}
		return body[end:], true
	}
	if p.reps, body, ok = cutV1Levels(ref.V1.V.RepetitionLevelEncoding, body, ref.entries, repWidth); ok {
		p.defs, body, ok = cutV1Levels(ref.V1.V.DefinitionLevelEncoding, body, ref.entries, defWidth)
	}
	return body, ok
}

func cutV1Levels(encoding spec.Encoding, body []byte, n int, width uint) (_ hybrid, rest []byte, ok bool) {
	switch size := (n*int(width) + 7) / 8; {
	case width == 0:
		return hybrid{}, body, true
	case encoding == spec.RLE:
		encoded, rest, ok := cutPrefixed(body)
		return hybrid{data: encoded, width: width}, rest, ok
	case encoding == spec.BitPacked && size <= len(body):
		return fromBitPacked(body[:size], n, width), body[size:], true
	}
	return hybrid{}, nil, false
}

// read appends up to n entries to seg, and returns how many. It copies about maxBytes of values at most.
func (p *page) read(seg *segment, l *leaf, n, maxBytes int) int {
	if !p.keepsCodes(seg) {
		n = min(n, max(maxBytes/(p.values.longest+1), 1))
	}
	n = min(n, p.left)
	rows, values := n, n
	if l.maxRep > 0 {
		reps := columnar.Extend(&seg.reps, n)
		p.reps.read(reps)
		rows = count(reps, 0)
	}
	if l.maxDef > 0 {
		defs := columnar.Extend(&seg.defs, n)
		if p.defs.read(defs); p.hasNulls {
			values = count(defs, l.maxDef)
		}
	}
	if values > 0 {
		p.readValues(seg, values)
	}
	if p.left -= n; p.left == 0 {
		p.body.release()
		*p = page{}
	}
	seg.rows, seg.entries, seg.values = seg.rows+rows, seg.entries+n, seg.values+values
	return n
}

// keepsCodes tells whether seg takes the page's values as codes, which it cannot mix with other values.
func (p *page) keepsCodes(seg *segment) bool {
	return p.dictionary != nil && p.dictionary.reused && len(seg.vector.Codes) == seg.values
}

func (p *page) readValues(seg *segment, n int) {
	v := &seg.vector
	if p.dictionary == nil {
		resolveCodes(v)
		p.values.read(v, n)
		seg.bytes = len(v.Data)
		return
	}
	known, keep := len(v.Codes), p.keepsCodes(seg)
	v.Dictionary = &p.dictionary.Dictionary
	p.codes.read(columnar.Extend(&v.Codes, n))
	if seg.bytes += bytesFrom(v, known); !keep {
		resolveCodes(v)
	}
}
