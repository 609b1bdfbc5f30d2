package cell_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"tuskfs/decoders/record"
	"tuskfs/decoders/record/cell"
	"tuskfs/encoders/jsonl"
)

// typed returns the cells as JSON values of their common type, or "text".
func typed(t *testing.T, cells ...string) string {
	t.Helper()
	var types cell.Types
	stored := record.Vector{Len: len(cells)}
	for _, text := range cells {
		types.See([]byte(text))
		stored.Data = append(stored.Data, text...)
		stored.Ends = append(stored.Ends, uint32(len(stored.Data)))
	}
	common := types.Type()
	if common == nil {
		return "text"
	}
	var converted record.Vector
	cell.Convert(&converted, common, &stored)
	var whole, each bytes.Buffer
	if err := jsonl.Write(&whole, converted.Emit); err != nil {
		t.Fatal(err)
	}
	err := jsonl.Write(&each, func(sink record.Sink) error {
		for _, text := range cells {
			cell.Emit(sink, common, []byte(text))
			if err := sink.EndRecord(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || each.String() != whole.String() {
		t.Fatalf("Emit gives %q and %v, but Convert %q", &each, err, &whole)
	}
	return strings.Join(strings.Fields(whole.String()), "|")
}

func TestAColumnGetsTheTypeOfAllItsCells(t *testing.T) {
	for cells, want := range map[string]string{
		"0|-7|9223372036854775807":  "0|-7|9223372036854775807",
		"1|2.50|1.0E10|1e-05|-0.0":  "1.0|2.5|10000000000.0|1e-05|-0.0",
		"0.10000000000000001|NaN":   `0.1|"NaN"`,
		"1.500000000000000000|-inf": `1.5|"-Infinity"`,
		"true|False|TRUE":           "true|false|true",
		"2024-02-29|0001-01-01":     `"2024-02-29"|"0001-01-01"`,

		"2024-01-31 12:00:00|9999-12-31T00:00:00.500":        `"2024-01-31T12:00:00"|"9999-12-31T00:00:00.5"`,
		"1969-12-31T23:59:59.500Z|2024-01-31 12:00:00+00:00": `"1969-12-31T23:59:59.5Z"|"2024-01-31T12:00:00Z"`,
		"2024-01-31 12:00:00.123456789":                      `"2024-01-31T12:00:00.123456789"`,
	} {
		if got := typed(t, strings.Split(cells, "|")...); got != want {
			t.Errorf("%s gives %s, want %s", cells, got, want)
		}
	}
}

func TestAColumnStaysTextWhereATypeWouldLoseSomething(t *testing.T) {
	for _, cells := range []string{
		"1|00007", "1|NA", "1|", "+1", "-0", " 1", "1.", ".5", "1,5", "0x10", "1_000", "12e3", "NaN", "1|true",
		"9223372036854775808", "9007199254740993|0.5", "0.12345678901234567890", "1.0e999", "1.0e-999",
		"2023-02-29", "2024-1-31", "31/01/2024", "2024-01-31|2024-01-31 12:00:00", "2024-01-31T12:00:00+01:00",
		"2024-01-31T12:00:00|2024-01-31T12:00:00Z", "2024-01-31T12:00:00.1234567891", "2024-01-31 24:00:00",
		"2024-01-31 12:00:00.123456789|9999-01-01 00:00:00",
	} {
		if got := typed(t, strings.Split(cells, "|")...); got != "text" {
			t.Errorf("%s gives %s", cells, got)
		}
	}
}

func TestEveryFloatThatAWriterSpellsIsAFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		v := math.Float64frombits(random.Uint64() &^ (1 << 52))
		for _, text := range []string{strconv.FormatFloat(v, 'e', -1, 64), strconv.FormatFloat(v, 'E', 16, 64)} {
			if back, err := strconv.ParseFloat(typed(t, text), 64); err != nil || back != v {
				t.Fatalf("%s gives %v, %v", text, back, err)
			}
		}
	}
}
