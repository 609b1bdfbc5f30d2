package calendar

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// zoneinfo is the IANA time zone database, release 2026f, which is in the public domain. time/tzdata would not do:
// time.LoadLocation prefers the machine's database to it, and it differs from Java's in a hundred zones before 1970.
//
//go:generate python3 zoneinfo/pack.py
//go:embed zoneinfo/zones.zip
var zoneinfo string

// javaZones gives the meaning of the three-letter ids that only Java knows, or that it reads in its own way.
var javaZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "IET": "America/Indiana/Indianapolis",
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
	"ECT": "Europe/Paris", //nolint:misspell // European Central Time.
	"EST": "GMT-5", "MST": "GMT-7", "HST": "GMT-10",
	"US/Pacific-New": "America/Los_Angeles", "Canada/East-Saskatchewan": "America/Regina",
}

// fixedZone matches ids such as UTC, GMT+8, GMT-0330 and +05:30. Old files have the empty id.
var fixedZone = regexp.MustCompile(`^(?:GMT|UTC|UT|Z)?(?:([+-])(\d\d?)(?::?(\d\d))?)?$`)

// A Zone lists its changes of offset between these years.
const firstZoneYear, lastZoneYear = 1900, 2100

// A Zone gives a time zone's offsets as java.util.TimeZone does. The zero value is UTC.
type Zone struct {
	// standard is today's offset outside summer time, which Java also applies to all times before 1900.
	standard int64
	// offsets[i] applies from starts[i]. After the last of starts, location has the answer.
	starts, offsets []int64
	location        *time.Location
	// history stands in for location in sparkZones.
	history []period
}

// loaded holds the zones of zoneinfo that have been asked for, by id.
var loaded sync.Map

// LoadZone returns the zone with one of Java's ids, or nil if the id is unknown.
func LoadZone(id string) *Zone {
	if meaning, ok := javaZones[id]; ok {
		id = meaning
	}
	if parts := fixedZone.FindStringSubmatch(id); parts != nil {
		hours, _ := strconv.ParseInt(parts[1]+parts[2], 10, 64)
		minutes, _ := strconv.ParseInt(parts[1]+parts[3], 10, 64)
		return &Zone{standard: hours*3600 + minutes*60}
	}
	if zone, ok := loaded.Load(id); ok {
		return zone.(*Zone)
	}
	archive, err := zip.NewReader(strings.NewReader(zoneinfo), int64(len(zoneinfo)))
	if err != nil {
		return nil
	}
	rules, err := fs.ReadFile(archive, id)
	if err != nil {
		return nil
	}
	location, err := time.LoadLocationFromTZData(id, rules)
	if err != nil {
		return nil
	}
	zone := tabulate(location)
	loaded.Store(id, zone)
	return zone
}

func tabulate(location *time.Location) *Zone {
	newYear := func(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).In(location) }
	last := newYear(lastZoneYear)
	z := &Zone{location: location, standard: min(offsetOf(last), offsetOf(last.AddDate(0, 6, 0)))}
	for t := newYear(firstZoneYear); !t.IsZero() && t.Before(last); {
		z.starts, z.offsets = append(z.starts, t.Unix()), append(z.offsets, offsetOf(t))
		_, end := t.ZoneBounds()
		if !end.IsZero() && !end.After(t) { // ZoneBounds ends a leap year one day early.
			end = t.Add(24 * time.Hour)
		}
		t = end
	}
	z.starts = append(z.starts, last.Unix())
	return z
}

func offsetOf(t time.Time) int64 {
	_, offset := t.Zone()
	return int64(offset)
}

// Offset returns how many seconds the zone's clocks are ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if z.location == nil {
		return z.standard
	}
	return z.lookUp(instant)
}

func (z *Zone) lookUp(instant int64) int64 {
	switch started, _ := slices.BinarySearch(z.starts, instant+1); started {
	case 0:
		return z.standard
	case len(z.starts):
		return offsetOf(time.Unix(instant, 0).In(z.location))
	default:
		return z.offsets[started-1]
	}
}
