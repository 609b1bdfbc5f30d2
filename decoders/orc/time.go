package orc

import (
	"tuskfs/decoders/format"
	"tuskfs/decoders/internal/calendar"
	"tuskfs/decoders/internal/columnar"
	"tuskfs/decoders/record"
)

const (
	// start2015 is the wall-clock time from which timestamps count their seconds.
	start2015 = 1420070400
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
			if err == nil {
				v.Ints[i] = calendar.Date(day)
			}
		}
		return err
	}
}

// timestamps reads the times that the writer's clock showed.
type timestamps struct {
	seconds, nanos *runs[int64]
	zone           *calendar.Zone
	// epoch is the instant at which that clock showed the start of 2015.
	epoch  int64
	hybrid bool
}

func (s *stripe) timestampValues(n *node) values {
	t := &timestamps{
		seconds: s.integers(n, dataStream, signed),
		nanos:   s.integers(n, secondaryStream, unsigned),
		zone:    &calendar.Zone{},
		hybrid:  s.file.isHybrid(),
	}
	if n.kind == kindTimestamp {
		if t.zone = calendar.LoadZone(s.layout.zone); t.zone == nil {
			s.loaders = append(s.loaders, func() error {
				return format.Errorf(format.ErrUnsupported, s.info.footer().Start,
					"%v was written in the unknown time zone %.100q", n, s.layout.zone)
			})
			return nil
		}
	}
	t.epoch = start2015 - t.zone.Offset(start2015-t.zone.Offset(start2015))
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
		seconds += t.zone.Offset(seconds)
		if t.hybrid {
			seconds = calendar.WallClock(seconds)
		}
		v.Ints[i], v.Nanos[i] = seconds, uint32(nanos)
	}
	return nil
}
