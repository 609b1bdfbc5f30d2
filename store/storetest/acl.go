package storetest

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"tuskfs/store"
)

func testACL(t *testing.T, s store.Store, edit Editor) {
	// Every Linux system has the accounts bin and daemon.
	for path, entries := range map[string]string{
		"/plain/f":    "user::rw- group::r-- other::---",
		"/named/f":    "user::rw- user:bin:r-x user:daemon:--- group::r-- group:bin:-w- mask::rwx other::--x",
		"/inherits/f": "user::r-- group::rw- mask::r-- other::---",
	} {
		edit.Put(t, path, nil)
		checkACL(t, s, edit, path, entries)
	}
	checkACL(t, s, edit, "/inherits", "user::rwx group::r-x other::--- "+
		"default:user::rwx default:user:bin:r-- default:group::--- default:mask::r-- default:other::---")
	if quotas, err := s.Quotas(t.Context(), "/plain"); err != nil || quotas == nil || len(quotas) > 0 {
		t.Errorf("a new folder has the quotas %v: %v", quotas, err)
	}
	_, noACL := s.ACL(t.Context(), "/missing")
	if _, noQuotas := s.Quotas(t.Context(), "/missing"); !errors.Is(noACL, fs.ErrNotExist) || !errors.Is(noQuotas, fs.ErrNotExist) {
		t.Errorf("a missing folder gives %v and %v", noACL, noQuotas)
	}
}

func checkACL(t *testing.T, s store.Store, edit Editor, path, entries string) {
	edit.SetACL(t, path, strings.ReplaceAll(entries, " ", ","))
	if acl, err := s.ACL(t.Context(), path); err != nil || fmt.Sprint(acl) != "["+entries+"]" {
		t.Errorf("%s has the ACL %v, %v; want %s", path, acl, err, entries)
	}
}
