// Package spell writes single values as text, the same way for every text output.
// Its Append functions store whole words, so they may overwrite spare capacity just past what they append.
package spell

import "tuskfs/decoders/record"

// AppendLogical appends a value of type t, without quotes.
func AppendLogical(dst []byte, t *record.Type, v *record.Logical) []byte {
	switch t.Kind {
	case record.Decimal:
		if len(v.Data) > 0 {
			return AppendBigDecimal(dst, v.Data, t.Scale)
		}
		return AppendDecimal(dst, v.Int, t.Scale)
	case record.Number:
		return append(dst, v.Data...)
	case record.UUID:
		return AppendUUID(dst, v.Data)
	case record.Date:
		return AppendDate(dst, v.Int)
	case record.Time:
		return appendTime(dst, v.Int, t.PerSecond)
	default:
		seconds, nanos := splitSeconds(v.Int, t.PerSecond)
		return AppendTimestamp(dst, seconds, nanos+v.Nanos, t.UTC)
	}
}
