package mount

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"tuskfs/decoders/format"
	"tuskfs/store"
)

// A commandLine is a process that has open what follows a "<".
type commandLine string

func (c commandLine) program() string {
	name, _, _ := strings.Cut(string(c), " ")
	return name
}

func (c commandLine) arguments() []byte {
	return []byte(strings.ReplaceAll(string(c)+" ", " ", "\x00"))
}
func (c commandLine) hasOpen(name string) bool { return strings.HasSuffix(string(c), "<"+name) }

func TestWhoGetsWhichSize(t *testing.T) {
	for caller, want := range map[commandLine][2]need{ // without @stream, and with it
		"":                 {exactSize, exactSize},
		"tar":              {exactSize, exactSize},
		"rg":               {exactSize, exactSize},
		"less":             {noSize, noSize},
		"ls -l":            {noSize, noSize},
		"head -5 part-1":   {noSize, noSize},
		"head -n 5 part-1": {noSize, noSize},
		"head -n -5":       {exactSize, exactSize},
		"head -qc-5":       {exactSize, exactSize},
		"head --lines=-5":  {exactSize, exactSize},
		"bash <other":      {whetherEmpty, whetherEmpty},
		"bash <view":       {exactSize, exactSize},
		"wc":               {exactSize, noSize},
		"python3.13":       {exactSize, refusal},
	} {
		if got := [2]need{needOf(caller, "view", false), needOf(caller, "view", true)}; got != want {
			t.Errorf("%q: got %v, want %v", caller, got, want)
		}
	}
}

func TestWhoGetsAGuessWithExactSizes(t *testing.T) {
	for caller, want := range map[commandLine]need{"cat": noSize, "python3": refusal, "bash": exactSize, "tar": exactSize} {
		plain, stream := needWithExactSizes(caller, "view", false), needWithExactSizes(caller, "view", true)
		if plain != exactSize || stream != want {
			t.Errorf("%q: got %v, and %v with @stream", caller, plain, stream)
		}
	}
}

func TestWhoSeesBareNames(t *testing.T) {
	for names, want := range map[string]bool{
		"less,cat,grep,tail": true,
		",cp,mv,rsync,tar,git,bash,dash,test,ls,stat,find,cmp,sed,gawk,sort,python3,busybox,coreutils": false,
	} {
		for name := range strings.SplitSeq(names, ",") {
			if onlyReads(commandLine(name)) != want {
				t.Errorf("%q: want %v", name, want)
			}
		}
	}
}

func TestWhoGetsTheBytesBeforeDamage(t *testing.T) {
	for _, c := range []struct {
		caller  commandLine
		skipped bool
		unmet   int
		want    bool
	}{
		{"python3", false, 2, true}, {"node", false, 1, false}, {"head -n -1", true, 2, false},
		{"tac", false, 2, false}, {"less", true, 1, true},
	} {
		if readsOn(c.caller, c.skipped, c.unmet) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestWhoFollows(t *testing.T) {
	for caller, want := range map[commandLine]bool{
		"tail -f x": true, "tail -n 5 -F x": true, "tail -100f x": true, "tail --follow=name x": true,
		"tail -n 5 part-f": false, "grep -f x": false,
	} {
		if follows(caller) != want {
			t.Errorf("%q: want %v", caller, want)
		}
	}
}

func TestWhichKernelsDropGuesses(t *testing.T) {
	for release, want := range map[string]bool{
		"4.18.0-553.el8_10.x86_64": false, "5.4.0-216-generic": false, "5.9": false, "": false,
		"5.10.0-32-amd64": true, "6.1.0-50-amd64": true, "10.0": true,
	} {
		if dropsGuesses(release) != want {
			t.Errorf("%q: want %v", release, want)
		}
	}
}

func TestWhichWritesBypassThePageCache(t *testing.T) {
	for flags, want := range map[uint32]uint32{
		syscall.O_WRONLY | syscall.O_APPEND: fuse.FOPEN_DIRECT_IO, syscall.O_WRONLY | syscall.O_SYNC: 0, syscall.O_RDWR: 0,
	} {
		current, old := (&kernel{mapsDirectIO: true}).writeFlags(flags), (&kernel{}).writeFlags(flags)
		if current != want || old != 0 {
			t.Errorf("flags %o: got %d, and %d on an old kernel", flags, current, old)
		}
	}
}

func TestErrnos(t *testing.T) {
	for err, want := range map[error]syscall.Errno{
		errors.New("anything"): syscall.EIO,
		context.Canceled:       syscall.EINTR,
		store.ErrChanged:       syscall.ESTALE,
		fs.ErrNotExist:         syscall.ENOENT,
		fs.ErrPermission:       syscall.EACCES,
		syscall.EPERM:          syscall.EPERM,
		syscall.EDQUOT:         syscall.EDQUOT,
		// Neither an outage nor damage may pass for a missing file, whatever caused it.
		errors.Join(store.ErrUnavailable, syscall.ENOENT): syscall.EIO,
		format.Errorf(syscall.ENOENT, 0, "a part"):        syscall.EIO,
	} {
		if got := errno(fmt.Errorf("/f: %w", err)); got != want {
			t.Errorf("%v: got %v, want %v", err, got, want)
		}
	}
	if errno(nil) != 0 {
		t.Error("success has an errno")
	}
}
