package orc

import (
	"time"

	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

const (
	secondsPerDay = 24 * 60 * 60
	// start2015 is the wall-clock time from which timestamps count their seconds.
	start2015 = 1420070400
	// firstGregorianDay is 1582-10-15. The hybrid calendar is Julian before it.
	firstGregorianDay = -141427
	// maxSeconds is far beyond the range of any writer, and leaves room for arithmetic.
	maxSeconds = 1 << 60
)

func (s *stripe) dateValues(n *node) values {
	days := integerValues(s.integers(n, dataStream, signed), 32)
	if !s.file.isHybrid() {
		return days
	}
	return func(v *record.Vector, n int, b *budget) error {
		err := days(v, n, b)
		for i, day := range v.Ints {
			if day < firstGregorianDay && err == nil {
				v.Ints[i] = relabelJulian(day)
			}
		}
		return err
	}
}

// relabelJulian returns the Gregorian day that has the year, month and day of month of a Julian one.
// A 29 February that the Gregorian calendar lacks becomes 1 March.
func relabelJulian(day int64) int64 {
	const (
		julianMarch0 = -719470 // 0000-03-01 in the Julian calendar
		fourYears    = 4*365 + 1
	)
	quarterDays := 4*(day-julianMarch0) + 3
	year := floorDiv(quarterDays, fourYears)
	sinceMarch := (quarterDays - year*fourYears) / 4
	return time.Date(int(year), time.March, 1, 0, 0, 0, 0, time.UTC).Unix()/secondsPerDay + sinceMarch
}

func floorDiv(a, b int64) int64 { return a/b + a%b>>63 }

// timestamps reads the times that the writer's clock showed.
type timestamps struct {
	seconds, nanos *runs[int64]
	zone           *zone
	// epoch is the instant at which that clock showed the start of 2015.
	epoch  int64
	hybrid bool
}

func (s *stripe) timestampValues(n *node) values {
	t := &timestamps{
		seconds: s.integers(n, dataStream, signed),
		nanos:   s.integers(n, secondaryStream, unsigned),
		zone:    &zone{},
		hybrid:  s.file.isHybrid(),
	}
	if n.kind == kindTimestamp {
		var known bool
		if t.zone, known = s.zones.find(s.layout.zone); !known {
			s.loaders = append(s.loaders, func() error {
				return format.Errorf(format.ErrUnsupported, s.info.footer().Start,
					"%v was written in the unknown time zone %.100q", n, s.layout.zone)
			})
			return nil
		}
	}
	t.epoch = start2015 - t.zone.offset(start2015-t.zone.offset(start2015))
	return t.read
}

// nanoScales gives the power of ten that the low three bits of stored nanoseconds stand for.
var nanoScales = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func (t *timestamps) read(v *record.Vector, n int, _ *budget) (err error) {
	if v.Ints, err = t.seconds.read(v.Ints, n); err != nil {
		return err
	}
	both, err := t.nanos.read(v.Ints, n)
	if err != nil {
		return err
	}
	v.Ints = both[:n]
	columnar.Extend(&v.Nanos, n)
	for i, stored := range both[n:] {
		seconds, nanos := v.Ints[i]+t.epoch, stored>>3*nanoScales[stored&7]
		switch {
		case uint64(stored+8e9) >= 16e9 || nanos <= -1e9 || nanos >= 1e9:
			return t.nanos.fail("has a fraction of more than a second")
		case seconds < -maxSeconds || seconds > maxSeconds:
			return t.seconds.fail("has an impossible time")
		case nanos < 0:
			seconds, nanos = seconds-1, nanos+1e9
		case seconds < 0 && nanos >= 1e6:
			seconds-- // Writers round milliseconds towards zero to get the seconds.
		}
		seconds += t.zone.offset(seconds)
		if seconds < firstGregorianDay*secondsPerDay && t.hybrid {
			day := floorDiv(seconds, secondsPerDay)
			seconds += (relabelJulian(day) - day) * secondsPerDay
		}
		v.Ints[i], v.Nanos[i] = seconds, uint32(nanos)
	}
	return nil
}
