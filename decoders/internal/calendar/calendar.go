// Package calendar undoes what Java's old date classes did to stored dates and times. They count days before
// October 1582 in the Julian calendar, and know no time zone's history before 1900.
package calendar

import "time"

const (
	secondsPerDay = 24 * 60 * 60
	// firstGregorianDay is 1582-10-15.
	firstGregorianDay = -141427
	// start1900 is the instant from which Java's old and new classes agree.
	start1900 = -2208988800
)

// Date returns the Gregorian day with the year, month and day that Java's old classes give a day since 1970.
// A 29 February that the Gregorian calendar lacks becomes 1 March.
func Date(day int64) int64 {
	if day >= firstGregorianDay {
		return day
	}
	return fromJulian(day)
}

func fromJulian(day int64) int64 {
	const (
		julianMarch0 = -719470 // 0000-03-01 in the Julian calendar
		fourYears    = 4*365 + 1
	)
	quarterDays := 4*(day-julianMarch0) + 3
	year := floorDiv(quarterDays, fourYears)
	sinceMarch := (quarterDays - year*fourYears) / 4
	return time.Date(int(year), time.March, 1, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay + sinceMarch
}

// WallClock is Date for seconds since 1970. The time of day stays.
func WallClock(seconds int64) int64 {
	if seconds >= firstGregorianDay*secondsPerDay {
		return seconds
	}
	day := floorDiv(seconds, secondsPerDay)
	return seconds + (fromJulian(day)-day)*secondsPerDay
}

// Instant returns when the zone's clocks really showed the date and time that Java's old classes give a timestamp.
// Both count units since 1970, of which perSecond make a second.
func (z *Zone) Instant(units, perSecond int64) int64 {
	if units >= 0 {
		return units
	}
	seconds := floorDiv(units, perSecond)
	if seconds >= start1900 {
		return units
	}
	clock := WallClock(seconds + z.standard)
	return units + (clock-z.historicalOffset(seconds, clock)-seconds)*perSecond
}

// historicalOffset returns the offset for a stored timestamp and its wall-clock time.
// Where clocks were set back, it is the later one.
func (z *Zone) historicalOffset(stored, clock int64) int64 {
	for _, p := range z.history {
		if stored < p.end {
			return p.offset
		}
	}
	if z.location == nil {
		return z.standard
	}
	at := func(instant int64) int64 { return offsetOf(time.Unix(instant, 0).In(z.location)) }
	if later := at(clock + secondsPerDay); at(clock-later) == later {
		return later
	}
	return at(clock - secondsPerDay)
}

func floorDiv(a, b int64) int64 { return a/b + a%b>>63 }
