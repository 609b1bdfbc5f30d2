package adapt

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"tuskfs/decoders/record"
	"tuskfs/encoders/spell"
)

// A Constant is one value that is not null. It never changes.
type Constant struct {
	one *record.Vector
	// dictionary holds a leaf's value, so that it is encoded once for all rows.
	dictionary *record.Dictionary
}

// NewConstant takes over a Vector with one value.
func NewConstant(one *record.Vector) *Constant {
	c := &Constant{one: withoutDictionary(one)}
	if len(one.Children) == 0 && one.Type.Kind != record.Struct && one.Type.Kind != record.Bool {
		c.dictionary = &record.Dictionary{Values: *one}
	}
	return c
}

// Vector returns the value as a Vector with one entry, which nobody may change.
func (c *Constant) Vector() *record.Vector { return c.one }

// Type returns the type of the value.
func (c *Constant) Type() *record.Type { return c.one.Type }

func (c *Constant) repeat(count int) *record.Vector {
	if c.dictionary == nil {
		return c.one.Take(make([]int32, count))
	}
	return &record.Vector{Type: c.one.Type, Len: count, Codes: make([]uint32, count), Dictionary: c.dictionary}
}

// AppendKey appends bytes that differ for any two values, nil among them.
func (c *Constant) AppendKey(dst []byte) []byte {
	if c == nil {
		return append(dst, 0)
	}
	return Cell{newCells(c.one), 0}.AppendKey(append(dst, describe(c.one.Type)...))
}

// Text returns a leaf's value as a cell of a .csv view spells it, less any quotes. It is nil for null.
func (c *Constant) Text() *string {
	if c == nil {
		return nil
	}
	var text []byte
	switch v := c.one; v.Type.Kind {
	case record.Bool:
		text = strconv.AppendBool(nil, v.Ints[0] != 0)
	case record.Int:
		text = spell.AppendInt(nil, v.Ints[0])
	case record.Float32:
		text = spell.AppendFloat32(nil, v.Float32s[0])
	case record.Float64:
		text = spell.AppendFloat64(nil, v.Float64s[0])
	case record.String, record.Bytes:
		if text = v.Data; !record.IsText(text) {
			text = spell.AppendJSONOpaque(nil, v.Data)
		}
	default:
		text = spell.AppendLogical(nil, v.Type, new(v.LogicalAt(0)))
	}
	return new(string(text))
}

// Compose returns a struct of the given fields, a list of the given elements, or a map of the given keys and
// values in turn. A nil one is null.
func Compose(t *record.Type, members []*Constant) (*Constant, error) {
	b := &builder{typ: t}
	b.begin(t.Kind)
	for i, member := range members {
		switch {
		case t.Kind == record.Struct:
			b.Field(nil)
		case t.Kind == record.Map && i%2 == 0:
			b.MapKey()
		case t.Kind == record.Map:
			b.MapValue()
		}
		if member == nil {
			b.Null()
		} else {
			value := record.NewReader(member.one)
			value.Next(b)
		}
	}
	b.end()
	if err := b.EndRecord(); err != nil {
		return nil, err
	}
	return NewConstant(b.whole()), nil
}

// Parse reads a leaf's value from text, with times in ISO 8601. A timestamp that names no zone is a wall-clock
// time, whatever t says.
func Parse(t *record.Type, text string) (*Constant, error) {
	v := &record.Vector{Type: t, Len: 1}
	if err := parseInto(v, text); err != nil {
		return nil, fmt.Errorf("%.80q is not a value of type %s", text, describe(t))
	}
	return NewConstant(v), nil
}

var errNoValue = errors.New("not a value")

func parseInto(v *record.Vector, text string) error {
	switch v.Type.Kind {
	case record.Bool:
		is, err := strconv.ParseBool(text)
		v.Ints = []int64{one(is)}
		return err
	case record.Int:
		n, err := strconv.ParseInt(text, 10, v.Type.Bits)
		v.Ints = []int64{n}
		return err
	case record.Float32:
		f, err := strconv.ParseFloat(text, 32)
		v.Float32s = []float32{float32(f)}
		return err
	case record.Float64:
		f, err := strconv.ParseFloat(text, 64)
		v.Float64s = []float64{f}
		return err
	case record.String, record.Bytes:
		v.Data, v.Ends = []byte(text), []uint32{uint32(len(text))}
		return nil
	case record.UUID:
		id, err := uuid.Parse(text)
		v.Data, v.Ends = id[:], []uint32{uint32(len(id))}
		return err
	case record.Decimal:
		return parseDecimal(v, text)
	case record.Date, record.Time, record.Timestamp:
		return parseTime(v, text)
	}
	return errNoValue
}

func one(is bool) int64 {
	if is {
		return 1
	}
	return 0
}

// decimalText bounds the digits, because the time to read a number grows faster than its length.
var decimalText = regexp.MustCompile(`^[-+]?\d{0,100}\.?\d{0,100}([eE][-+]?\d{1,2})?$`)

func parseDecimal(v *record.Vector, text string) error {
	if !decimalText.MatchString(text) {
		return errNoValue
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok || !n.Mul(n, new(big.Rat).SetInt(powerOfTen(v.Type.Scale))).IsInt() ||
		n.Num().CmpAbs(powerOfTen(v.Type.Precision)) >= 0 {
		return errNoValue
	}
	appendDecimal(v, n.Num(), v.Type.Precision)
	return nil
}

func parseTime(v *record.Vector, text string) error {
	if v.Type.Kind == record.Time {
		text = "1970-01-01T" + text
	}
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04", time.RFC3339} {
		at, err := time.Parse(layout, text)
		switch {
		case err != nil:
			continue
		case v.Type.Kind == record.Date && layout == time.DateOnly:
			v.Ints = []int64{at.Unix() / secondsPerDay}
			return nil
		case v.Type.Kind == record.Date:
			return errNoValue
		case v.Type.UTC && layout != time.RFC3339:
			v.Type = &record.Type{Kind: record.Timestamp, PerSecond: v.Type.PerSecond}
		}
		v.Ints, v.Nanos = []int64{at.Unix()}, []uint32{uint32(at.Nanosecond())}
		if changeUnit(1, v.Type.PerSecond)(v) {
			return nil
		}
	}
	return errNoValue
}
