package spell

import (
	"encoding/binary"
	"math/bits"
	"time"
)

const (
	secondsPerDay = 86400
	// The Gregorian calendar repeats every era of 400 years. Era 0 starts on 0000-03-01.
	daysPerEra     = 146097
	daysBefore1970 = 719468
)

// AppendDate appends the proleptic Gregorian date that lies days after 1970-01-01, as 2024-01-31.
// A year outside 0 to 9999 has a sign.
func AppendDate(dst []byte, days int64) []byte {
	year, monthAndDay := civil(days)
	if year < 0 || year > 9999 {
		dst, year = appendFarYear(dst, year), int64(magnitude(year)%1e4)
	}
	dst = binary.LittleEndian.AppendUint32(dst, fourDigits[year]|asciiZeros>>32)
	return appendWord(dst, monthAndDay, len("-01-31"))
}

// appendFarYear appends what comes before a year's last four digits.
func appendFarYear(dst []byte, year int64) []byte {
	dst = append(dst, "+-"[bit(year < 0)])
	if leading := magnitude(year) / 1e4; leading > 0 {
		return AppendUint(dst, leading)
	}
	return dst
}

// civil counts in years that start in March, which puts each leap day last.
func civil(days int64) (year int64, monthAndDay uint64) {
	var era int64
	if days < -daysBefore1970 || days > 1<<28 {
		era, days = floorDiv(days, daysPerEra)
	}
	shifted := uint32(days + daysBefore1970)
	century, quarterDays := (4*shifted+3)/daysPerEra, (4*shifted+3)%daysPerEra|3
	yearOfCentury, dayOfYear := quarterDays/1461, quarterDays%1461/4
	const firstOfJanuary = 306
	year = era*400 + int64(century*100+yearOfCentury) + int64(bit(dayOfYear >= firstOfJanuary))
	return year, monthsAndDays[dayOfYear]
}

// monthsAndDays spells each day of a year that starts in March.
var monthsAndDays = func() (table [366]uint64) {
	for day := range table {
		text := time.Date(2003, time.March, 1+day, 0, 0, 0, 0, time.UTC).Format("-01-02  ")
		table[day] = binary.LittleEndian.Uint64([]byte(text))
	}
	return table
}()

// appendTime appends a time of day, as 12:00:00.5. A negative time counts back from midnight,
// and one past the day's end keeps all its hours.
func appendTime(dst []byte, units, perSecond int64) []byte {
	if units < 0 {
		_, units = floorDiv(units, secondsPerDay*perSecond)
	}
	abs, unit := uint64(units), uint64(perSecond)
	seconds := abs / unit
	if hundredHours := uint64(100 * 3600); seconds >= hundredHours {
		dst, seconds = AppendUint(dst, seconds/hundredHours), seconds%hundredHours
	}
	return appendClock(dst, uint32(seconds), uint32(abs%unit*1e9/unit))
}

// AppendTimestamp appends the time that lies seconds and nanos after 1970, as 2024-01-31T12:00:00.5,
// and then Z if utc is set.
func AppendTimestamp(dst []byte, seconds int64, nanos uint32, utc bool) []byte {
	days, rest := floorDiv(seconds, secondsPerDay)
	clock := uint32(rest) + nanos/1e9
	dst = append(AppendDate(dst, days+int64(clock/secondsPerDay)), 'T')
	dst = appendClock(dst, clock%secondsPerDay, nanos%1e9)
	if utc {
		dst = append(dst, 'Z')
	}
	return dst
}

// appendClock appends a time below 100 hours, with no trailing zero in its fraction.
func appendClock(dst []byte, seconds, nanos uint32) []byte {
	const colons = ':'<<16 | ':'<<40
	two := func(v uint32) uint64 { return uint64(fourDigits[v] >> 16) }
	dst = appendWord(dst, two(seconds/3600)|two(seconds/60%60)<<24|two(seconds%60)<<48|asciiZeros|colons, 8)
	if nanos == 0 {
		return dst
	}
	digits := eightDigits(nanos % 1e8)
	dst = append(dst, '.', '0'+byte(nanos/1e8))
	return appendWord(dst, digits|asciiZeros, (bits.Len64(digits)+7)/8)
}

// splitSeconds turns a count of units, of which perSecond make a second, into seconds and nanoseconds.
// The usual units have cases of their own because dividing by a constant is several times faster.
func splitSeconds(units, perSecond int64) (int64, uint32) {
	switch perSecond {
	case 1:
		return units, 0
	case 1e3:
		seconds, rest := floorDiv(units, 1e3)
		return seconds, uint32(rest * 1e6)
	case 1e6:
		seconds, rest := floorDiv(units, 1e6)
		return seconds, uint32(rest * 1e3)
	case 1e9:
		seconds, rest := floorDiv(units, 1e9)
		return seconds, uint32(rest)
	}
	seconds, rest := floorDiv(units, perSecond)
	return seconds, uint32(rest * 1e9 / perSecond)
}
