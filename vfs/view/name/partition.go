package name

import (
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// nullPartition is Hive's spelling of a null value.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// IsNumber tells whether text is a decimal number.
func IsNumber(text string) bool { return decimal.MatchString(text) }

// Partition reads a folder's name as Hive's key=value. The value is nil for null.
func Partition(folder string) (key string, value *string, ok bool) {
	key, text, ok := strings.Cut(folder, "=")
	if !ok || key == "" {
		return "", nil, false
	}
	if text != nullPartition {
		value = new(Unescape(text))
	}
	return Unescape(key), value, true
}

// A Condition keeps the partitions of one key whose value lies in any of some ranges.
type Condition struct {
	Key    string
	ranges []valueRange
}

// A valueRange includes both ends. An empty end is open.
type valueRange struct {
	low, high string
}

func (o *Options) addCondition(value string) error {
	key, values, _ := strings.Cut(value, "=")
	condition := Condition{Key: Unescape(key)}
	for text := range strings.SplitSeq(strings.ReplaceAll(values, ",", "+"), "+") {
		low, high, isRange := strings.Cut(text, "..")
		if !isRange {
			high = low
		}
		r := valueRange{Unescape(low), Unescape(high)}
		if key == "" || r == (valueRange{}) || r.low != "" && !r.holds(r.low) {
			return errors.New("it takes KEY=VALUE or KEY=LOW..HIGH")
		}
		condition.ranges = append(condition.ranges, r)
	}
	o.Where = append(o.Where, condition)
	return nil
}

// Holds tells whether a partition's value meets the condition. Null meets only its own spelling.
func (c Condition) Holds(value *string) bool {
	if value == nil {
		return slices.Contains(c.ranges, valueRange{nullPartition, nullPartition})
	}
	return slices.ContainsFunc(c.ranges, func(r valueRange) bool { return r.holds(*value) })
}

func (r valueRange) holds(value string) bool {
	compare := strings.Compare
	if (r.low == "" || IsNumber(r.low)) && (r.high == "" || IsNumber(r.high)) {
		if !IsNumber(value) {
			return false
		}
		compare = compareNumbers
	}
	return (r.low == "" || compare(r.low, value) <= 0) && (r.high == "" || compare(value, r.high) <= 0)
}

// compareNumbers is exact, since ids have more digits than a float keeps.
func compareNumbers(a, b string) int {
	x, _ := new(big.Rat).SetString(a)
	y, _ := new(big.Rat).SetString(b)
	return x.Cmp(y)
}
