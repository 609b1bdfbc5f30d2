package name

import (
	"slices"
	"strings"
	"testing"

	"tuskfs/selection/where"
)

var (
	csv     = Output{".csv", Data | Fields | Records | Table}
	jsonl   = Output{".jsonl", Data | Fields | Records}
	txt     = Output{".txt", Data}
	info    = Output{Ext: ".info.json"}
	outputs = []Output{jsonl, csv, txt, info}
)

func parse(name string) (Options, error) {
	readings := slices.Collect(Readings(name, outputs))
	return readings[len(readings)-1].Options()
}

func TestReadingsTryTheLongestSourceFirst(t *testing.T) {
	for name, want := range map[string][]Name{
		"a@b@flat.csv": {{"a@b@flat", "", csv}, {"a@b", "@flat", csv}, {"a", "@b@flat", csv}},
		"@a.info.json": {{"@a", "", info}},
		"a.csv.txt":    {{"a.csv", "", txt}},
		"...jsonl":     nil,
		".jsonl":       nil,
		"a.json":       nil,
	} {
		if got := slices.Collect(Readings(name, outputs)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestOptionsAreUnescapedAfterSplitting(t *testing.T) {
	o, err := parse("f@cols=a%2Fb+c%2Bd,100%@rows=3-7@split=5+6@match=x%40+.csv")
	if err != nil || !slices.Equal(o.Cols, []string{"a/b", "c+d", "100%"}) || o.Rows != (Rows{2, 7}) ||
		o.Split.Start != 5 || o.Split.Length != 6 || o.Match.String() != "x@+" {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestBadOptionsSayWhatIsWrong(t *testing.T) {
	for options, cause := range map[string]string{
		"@Rows=1-2.csv": "no such option; try @blank, @cols", "@@.csv": "no such option", "@flat@flat.csv": "twice",
		"@flat=1.csv": "no value", "@cols.csv": "as in @cols=id+city", "@cols=a++b.csv": "joined by +",
		"@rows=0-1.csv": "counted from 1", "@rows=5-4.csv": "FIRST-LAST", "@rows=-5.csv": "FIRST-LAST",
		"@split=1.csv": "START+LENGTH", "@split=-1+2.csv": "START+LENGTH", "@match=(.csv": "missing closing )",
		"@where=dt.csv": "KEY=VALUE", "@where=h=10..9.csv": "LOW..HIGH", "@cols=a.txt": "does not apply",
		"@stream.info.json": "does not apply",
	} {
		if _, err := parse("f" + options); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", options, err, cause)
		}
	}
}

func TestWhereComparesNumbersAsNumbers(t *testing.T) {
	for _, c := range []struct{ where, in, out string }{
		{"9..11", "9 010 11.0 1e1", "8 100 a " + where.Null},
		{"2024-01-09..2024-01-10", "2024-01-09 2024-01-10", "2024-01-08 2024-01-11"},
		{"9007199254740993", "9007199254740993", "9007199254740992"},
		{"..-1,7..", "-2 7 70", "0 6"},
		{"a%2Cb+c", "a%2Cb a,b c", "a b"},
		{where.Null, where.Null, "a"},
	} {
		o, err := parse("f@where=k=" + c.where + ".csv")
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range strings.Fields(c.in + " " + c.out) {
			_, value, _ := Partition("k=" + text)
			if got := o.Where[0].Holds(value); got != slices.Contains(strings.Fields(c.in), text) {
				t.Errorf("%s holds for %s: %v", c.where, text, got)
			}
		}
	}
}

func TestEveryOptionIsInTheKeyOfItsStageInAnyOrder(t *testing.T) {
	key := func(text string, stage Stage) string {
		o, err := parse("f" + text + ".csv")
		if err != nil {
			t.Fatal(err)
		}
		return o.Key(stage)
	}
	var all []string
	for _, opt := range options {
		text := "@" + opt.name
		if opt.flag == nil {
			text += "=" + opt.example
		}
		for stage := range Join + 1 {
			if changes := key(text, stage) != key("", stage); changes != (stage >= opt.stage) {
				t.Errorf("%s changes the key of stage %d: %v", text, stage, changes)
			}
		}
		all = append(all, text)
	}
	forwards := key(strings.Join(all, ""), Join)
	if slices.Reverse(all); key(strings.Join(all, ""), Join) != forwards {
		t.Errorf("the order of the options changes the key %s", forwards)
	}
}

func FuzzNames(f *testing.F) {
	f.Add("a@b@cols=x+%2F@rows=1-9@split=0+1@typed.csv", "1")
	f.Add("all-parts@where=h=1e3..+.5@match=^a.jsonl", "-.5e-9")
	f.Fuzz(func(t *testing.T, name, value string) {
		for reading := range Readings(name, outputs) {
			if reading.Source+reading.options+reading.Output.Ext != name {
				t.Fatalf("%q is read as %+v", name, reading)
			}
			o, err := reading.Options()
			if err != nil {
				continue
			}
			if o.Rows.Skip < 0 || o.Rows.Skip >= o.Rows.Last || o.Rows.Last > NoLimit ||
				o.Split != nil && (min(o.Split.Start, o.Split.Length) < 0 || o.Split.Start+o.Split.Length >= NoLimit) {
				t.Fatalf("%q gives %+v", name, o)
			}
			for _, condition := range o.Where {
				condition.Holds(&value)
			}
		}
	})
}
