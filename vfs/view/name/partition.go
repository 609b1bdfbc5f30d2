package name

import (
	"errors"
	"strings"

	"tuskfs/selection/where"
)

// Partition reads a folder's name as Hive's key=value. The value is nil for null.
func Partition(folder string) (key string, value *string, ok bool) {
	key, text, ok := strings.Cut(folder, "=")
	if !ok || key == "" {
		return "", nil, false
	}
	if text != where.Null {
		value = new(Unescape(text))
	}
	return Unescape(key), value, true
}

// A Condition is one @where.
type Condition = where.Condition

func (o *Options) addCondition(value string) error {
	key, values, _ := strings.Cut(value, "=")
	condition := Condition{Key: Unescape(key)}
	for text := range strings.SplitSeq(strings.ReplaceAll(values, ",", "+"), "+") {
		low, high, isRange := strings.Cut(text, "..")
		if !isRange {
			high = low
		}
		r, ok := where.NewRange(Unescape(low), Unescape(high))
		if key == "" || !ok {
			return errors.New("it takes KEY=VALUE or KEY=LOW..HIGH")
		}
		condition.Ranges = append(condition.Ranges, r)
	}
	o.Where = append(o.Where, condition)
	return nil
}
