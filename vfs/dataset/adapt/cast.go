package adapt

import (
	"math"
	"math/big"

	"tuskfs/decoders/record"
)

// A cast gives v new slices with the values as another type has them, and tells whether all fit.
// v has no dictionary, and its old slices are not the cast's to change.
type cast func(v *record.Vector) bool

const (
	secondsPerDay = 86400
	// maxDigits is the precision of the widest decimal, and intDigits that of the widest one that an int64 holds.
	maxDigits, intDigits = 38, 18
)

// findCast returns the cast between two leaves, which is nil if the values stay as they are.
// It has the widenings of Delta Lake and Iceberg, and the ways in which their files store a type.
func findCast(from, to *record.Type) (cast, bool) {
	type pair [2]record.Kind
	switch (pair{from.Kind, to.Kind}) {
	case pair{record.Int, record.Int}, pair{record.Uint, record.Int}:
		if from.Bits < to.Bits || from.Bits == to.Bits && from.Kind == to.Kind {
			return nil, true
		}
		return narrow(from.Kind == record.Uint, to.Bits), true
	case pair{record.Int, record.Float64}:
		return intsToDoubles, from.Bits <= 32
	case pair{record.Float32, record.Float64}:
		return floatsToDoubles, true
	case pair{record.Int, record.Decimal}:
		return rescale(to.Scale, to.Precision), true
	case pair{record.Decimal, record.Decimal}:
		if from.Scale == to.Scale && from.Precision <= to.Precision {
			return nil, true
		}
		return rescale(to.Scale-from.Scale, to.Precision), from.Scale >= 0 && from.Scale <= to.Scale
	case pair{record.Date, record.Timestamp}:
		return changeUnit(1, secondsPerDay*to.PerSecond), !to.UTC
	case pair{record.Timestamp, record.Timestamp}, pair{record.Time, record.Time}:
		if from.PerSecond == to.PerSecond && from.UTC == to.UTC {
			return nil, true
		}
		return changeUnit(from.PerSecond, to.PerSecond), true
	case pair{record.Int, record.Time}: // ORC has no type for it
		return changeUnit(1, 1), from.Bits == 64
	case pair{record.Bytes, record.UUID}:
		return checkUUIDs, true
	case pair{record.Bytes, record.String}, pair{record.String, record.Bytes}:
		return nil, true
	}
	return nil, from.Kind == to.Kind
}

// withoutDictionary replaces v's codes by their values, and returns v.
func withoutDictionary(v *record.Vector) *record.Vector {
	if len(v.Codes) == 0 {
		return v
	}
	values, entries := v.Dictionary.Values, make([]int32, len(v.Codes))
	for i, code := range v.Codes {
		entries[i] = int32(code)
	}
	values.Type = v.Type
	plain := values.Take(entries)
	plain.Len, plain.Present = v.Len, v.Present
	*v = *plain
	return v
}

func narrow(unsigned bool, bits int) cast {
	return func(v *record.Vector) bool {
		for _, n := range v.Ints {
			if n<<(64-bits)>>(64-bits) != n || unsigned && n < 0 {
				return false
			}
		}
		return true
	}
}

func doubles[T int64 | float32](values []T) []float64 {
	out := make([]float64, len(values))
	for i, value := range values {
		out[i] = float64(value)
	}
	return out
}

func intsToDoubles(v *record.Vector) bool {
	v.Float64s, v.Ints = doubles(v.Ints), nil
	return true
}

func floatsToDoubles(v *record.Vector) bool {
	v.Float64s, v.Float32s = doubles(v.Float32s), nil
	return true
}

func checkUUIDs(v *record.Vector) bool {
	for i, end := range v.Ends {
		if int(end) != 16*(i+1) {
			return false
		}
	}
	return true
}

// changeUnit casts from one count of units in a second to another. Digits that the table cannot hold are dropped,
// as its own readers drop them.
func changeUnit(from, to int64) cast {
	return func(v *record.Vector) bool {
		out := make([]int64, len(v.Ints))
		for i, n := range v.Ints {
			if from > to {
				if out[i] = n / (from / to); n%(from/to) < 0 {
					out[i]--
				}
				continue
			}
			factor, fraction := to/from, int64(0)
			if len(v.Nanos) > 0 {
				fraction = int64(v.Nanos[i]) / (1e9 / to)
			}
			if n > (math.MaxInt64-fraction)/factor || n < math.MinInt64/factor {
				return false
			}
			out[i] = n*factor + fraction
		}
		v.Ints, v.Nanos = out, nil
		return true
	}
}

// rescale adds that many zeros to each integer or unscaled decimal.
func rescale(zeros, precision int) cast {
	factor, limit := powerOfTen(min(max(zeros, 0), maxDigits)), powerOfTen(precision)
	return func(v *record.Vector) bool {
		stored, n := *v, new(big.Int)
		v.Ints, v.Data, v.Ends = nil, nil, nil
		for i := range max(len(stored.Ints), len(stored.Ends)) {
			if n.Mul(unscaled(n, stored.LogicalAt(i)), factor).CmpAbs(limit) >= 0 {
				return false
			}
			appendDecimal(v, n, precision)
		}
		return true
	}
}

func powerOfTen(exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}

// unscaled sets n to a decimal's digits, and returns it.
func unscaled(n *big.Int, decimal record.Logical) *big.Int {
	if len(decimal.Data) == 0 {
		return n.SetInt64(decimal.Int)
	}
	if n.SetBytes(decimal.Data); decimal.Data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(decimal.Data))))
	}
	return n
}

// appendDecimal adds to v the digits of a decimal, which are no more than precision. It changes n.
func appendDecimal(v *record.Vector, n *big.Int, precision int) {
	if precision <= intDigits {
		v.Ints = append(v.Ints, n.Int64())
		return
	}
	var wide [16]byte
	if n.Sign() < 0 {
		n.Add(n, new(big.Int).Lsh(big.NewInt(1), 128))
	}
	v.Data = append(v.Data, n.FillBytes(wide[:])...)
	v.Ends = append(v.Ends, uint32(len(v.Data)))
}
