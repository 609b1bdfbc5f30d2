package where

import (
	"strings"

	"tuskfs/decoders/record"
	"tuskfs/encoders/text"
)

// Below tells whether a key leads to or into the field with a name, and returns the rest of it: "lat" for "geo.lat"
// and "geo", and nothing for the field itself.
func Below(key, name string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(key, name); !ok || rest == "" {
		return "", ok
	}
	rest, ok = strings.CutPrefix(rest, ".")
	return rest, ok && rest != ""
}

// A Test is a Sink that takes one value after another, and tells of each whether it meets a condition.
// A list does if an element does.
type Test struct {
	aim
	// outer holds the aim at each unfinished list, struct and map.
	outer []aim
	judge judge
	// json spells a struct or map that is compared as a whole.
	json text.Writer
}

// An aim tells what becomes of the next value.
type aim struct {
	record.Sink
	// key, unless empty, leads from that value to the one that is compared.
	key string
}

// NewTest returns a Test that is ready for Start.
func NewTest(c Condition) *Test {
	t := &Test{judge: judge{Sink: record.Discard, Condition: c, holdsNull: c.Holds(nil)}}
	t.json.Limit = text.MaxLine
	return t
}

// Start prepares for a value. key leads from it to what is compared, and is empty if that is the value itself.
func (t *Test) Start(key string) {
	t.judge.found, t.judge.held = false, false
	t.follow(key, true)
}

// Holds tells whether the value meets the condition. One that is missing is null.
func (t *Test) Holds() bool { return t.judge.held || !t.judge.found && t.judge.holdsNull }

func (t *Test) follow(key string, leadsOn bool) {
	switch {
	case !leadsOn:
		t.aim = aim{Sink: record.Discard}
	case key == "":
		t.aim = aim{Sink: &t.judge}
	default:
		t.aim = aim{record.Discard, key}
	}
}

// enter starts a struct or a map.
func (t *Test) enter() {
	if t.outer = append(t.outer, t.aim); t.Sink == &t.judge {
		t.Sink, t.json.Buf = &t.json, t.json.Buf[:0]
	}
}

func (t *Test) leave() {
	last := len(t.outer) - 1
	if t.aim, t.outer = t.outer[last], t.outer[:last]; t.Sink == &t.judge {
		t.judge.text(t.json.Buf[:max(len(t.json.Buf)-len(","), 0)])
	}
}

// BeginStruct implements record.Sink.
func (t *Test) BeginStruct() {
	t.enter()
	t.Sink.BeginStruct()
}

// Field implements record.Sink.
func (t *Test) Field(name *record.Name) {
	if key := t.outer[len(t.outer)-1].key; key != "" {
		t.follow(Below(key, name.String()))
	} else {
		t.Sink.Field(name)
	}
}

// EndStruct implements record.Sink.
func (t *Test) EndStruct() {
	t.Sink.EndStruct()
	t.leave()
}

// BeginMap implements record.Sink.
func (t *Test) BeginMap() {
	t.enter()
	t.key = ""
	t.Sink.BeginMap()
}

// EndMap implements record.Sink.
func (t *Test) EndMap() {
	t.Sink.EndMap()
	t.leave()
}
