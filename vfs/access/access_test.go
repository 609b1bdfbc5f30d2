package access_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tuskfs/store"
	"tuskfs/vfs/access"
)

// A store's user or group whose name is a number has that id.
const owner, member, stranger, group = 70001, 70002, 70003, 70010

type request struct {
	context.Context
	uid uint32
}

func (r request) UID() uint32 { return r.uid }

func (r request) Groups() []uint32 {
	if r.uid == stranger {
		return []uint32{r.uid}
	}
	return []uint32{r.uid, group}
}

func withMode(mode fs.FileMode) store.Info {
	return store.Info{Mode: mode, Owner: "70001", Group: "70010"}
}

type tree struct {
	modes []fs.FileMode
	err   error
}

func (t tree) FoldersAbove(context.Context, string) (folders []store.Info, _ error) {
	for _, mode := range t.modes {
		folders = append(folders, withMode(mode|fs.ModeDir))
	}
	return folders, t.err
}

func TestOnlyTheCallersOwnBitsCount(t *testing.T) {
	p := access.New(tree{}, "hdfs", true)
	for mode := range fs.FileMode(0o1000) {
		for uid, shift := range map[uint32]int{owner: 6, member: 3, stranger: 0} {
			has := access.Rights(mode >> shift)
			for _, rights := range []access.Rights{access.Read, access.Write, access.Read | access.Write} {
				r, toFile := request{t.Context(), uid}, has&rights == rights
				if err := p.Check(r, rights, withMode(0o777), withMode(mode)); (err == nil) != toFile {
					t.Errorf("user %d, rights %o to a file of mode %o: %v", uid, rights, mode, err)
				}
				if err := p.Check(r, rights, withMode(mode|fs.ModeDir)); (err == nil) != (toFile && has&access.Enter != 0) {
					t.Errorf("user %d, rights %o to a folder of mode %o: %v", uid, rights, mode, err)
				}
			}
		}
	}
}

func TestTheStoreAloneDecidesForRootAndOnAPrivateMount(t *testing.T) {
	closed := withMode(0)
	for uid, shared := range map[uint32]bool{0: true, stranger: false} {
		p, r := access.New(tree{err: store.ErrUnavailable}, "hdfs", shared), request{t.Context(), uid}
		if err := errors.Join(p.CheckOpen(r, "/f", &closed, access.Write), p.CheckName(r, "/f")); err != nil {
			t.Errorf("user %d: %v", uid, err)
		}
	}
}

// ACL takes the path for the entries that the mode does not hold.
func (tree) ACL(_ context.Context, source store.ACLSource, _ bool) (store.ACL, bool, error) {
	var entries []store.ACLEntry
	for text := range strings.SplitSeq(source.Path, ",") {
		var e store.ACLEntry
		if e.UnmarshalText([]byte(text)) != nil {
			return nil, false, fs.ErrNotExist
		}
		entries = append(entries, e)
	}
	return store.NewACL(0, entries...), false, nil
}

func TestACLs(t *testing.T) {
	const read, both = access.Read, access.Read | access.Write
	for _, c := range []struct {
		mode    fs.FileMode
		entries string
		rights  access.Rights
		allowed []uint32
	}{
		{0o640, "user:70003:r--,group::---", read, []uint32{owner, stranger}},
		{0o644, "user:70003:---,group::r--", read, []uint32{owner, member}},
		{0o644, "group::---", read, []uint32{owner, stranger}},
		{0o640, "user:70003:rw-,group::rw-", both, []uint32{owner}},
		{0o660, "group::r--,group:70002:-w-", both, []uint32{owner}},
		{0o060, "user:70001:rw-,group::---,group:70002:rw-", both, []uint32{member}},
		{fs.ModeDir | 0o750, "default:user:70003:rwx", read, []uint32{owner, member}},
		{fs.ModeDir | 0o750, "user:70003:r--,group::---", read, []uint32{owner, stranger}},
		{0o666, "gone", read, []uint32{owner}},
	} {
		file := withMode(c.mode)
		file.HasACL = true
		for _, uid := range []uint32{owner, member, stranger} {
			err := access.New(tree{}, "hdfs", true).Check(request{t.Context(), uid}, c.rights, file.At(c.entries))
			if slices.Contains(c.allowed, uid) && err != nil || !slices.Contains(c.allowed, uid) && !errors.Is(err, syscall.EACCES) {
				t.Errorf("user %d, %+v: %v", uid, c, err)
			}
		}
	}
}

func TestEveryFolderOnTheWayCounts(t *testing.T) {
	const denied = syscall.EACCES
	for _, c := range []struct {
		tree         tree
		file         fs.FileMode
		open, change error
	}{
		{tree{modes: []fs.FileMode{0o711, 0o713}}, 0o644, nil, nil},
		{tree{modes: []fs.FileMode{0o711, 0o713}}, 0o640, denied, nil},
		{tree{modes: []fs.FileMode{0o777, 0o755}}, 0o644, nil, denied},
		{tree{modes: []fs.FileMode{0o776, 0o777}}, 0o644, denied, denied},
		{tree{modes: []fs.FileMode{0o777, 0o776}}, 0o644, denied, denied},
		{tree{err: store.ErrUnavailable}, 0o644, store.ErrUnavailable, store.ErrUnavailable},
	} {
		p, r := access.New(c.tree, "hdfs", true), request{t.Context(), stranger}
		open, change := p.CheckOpen(r, "/d/f", new(withMode(c.file)), access.Read), p.CheckName(r, "/d/f")
		if !errors.Is(open, c.open) || !errors.Is(change, c.change) {
			t.Errorf("%+v: got %v and %v", c, open, change)
		}
	}
}

func TestNamesMapToAccounts(t *testing.T) {
	const self, unknown = "no-such-self", "no-such-user"
	for shared, missing := range map[bool]uint32{false: 65534, true: 1<<32 - 2} {
		p := access.New(tree{}, self, shared)
		got := []uint32{p.UID("root"), p.UID(self), p.UID("70001"), p.UID(unknown), p.GID("root"), p.GID(unknown)}
		if want := []uint32{0, uint32(os.Getuid()), owner, missing, 0, missing}; !slices.Equal(got, want) {
			t.Errorf("shared %v: got %v, want %v", shared, got, want)
		}
		// cp -p gives a copy the ids that its original showed.
		file := &store.Info{Owner: unknown, Group: unknown}
		names := []string{
			p.NewOwner(file, missing), p.NewOwner(file, p.UID(self)), p.NewOwner(file, owner),
			p.NewGroup(file, missing), p.NewGroup(file, 0), p.NewGroup(file, group),
		}
		if want := []string{"", self, "70001", "", "root", "70010"}; !slices.Equal(names, want) {
			t.Errorf("shared %v: got %q, want %q", shared, names, want)
		}
	}
}

func TestFilesAreGivenAwayUntilTheStoreRefuses(t *testing.T) {
	var given []string
	give := func(p *access.Policy, uid uint32, result error) {
		p.GiveAway(request{t.Context(), uid}, func(name string) error {
			given = append(given, name)
			return result
		})
	}
	give(access.New(tree{}, "hdfs", false), stranger, nil)
	p := access.New(tree{}, "hdfs", true)
	give(p, uint32(os.Getuid()), nil)
	give(p, owner, store.ErrUnavailable)
	give(p, member, syscall.EACCES)
	give(p, stranger, nil)
	if want := []string{"70001", "70002"}; !slices.Equal(given, want) {
		t.Errorf("gave files to %q, want %q", given, want)
	}
}
