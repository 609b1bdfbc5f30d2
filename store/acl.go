package store

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// An ACL is all the entries that getfacl shows, in its order. It has those that the mode stands for too.
type ACL []ACLEntry

// An ACLEntry gives rights to some users.
type ACLEntry struct {
	// Default marks an entry that a folder passes on to what is created in it, and that does not apply to itself.
	Default bool
	Class   ACLClass
	// Name is empty for the file's own user or group, and for the other classes.
	Name string
	// Rights are the three bits of a mode.
	Rights uint8
}

// An ACLClass tells whom an entry is for.
type ACLClass uint8

// The classes, as HDFS numbers them. The mask bounds the rights of named users and of all groups.
const (
	ACLUser ACLClass = iota
	ACLGroup
	ACLMask
	ACLOther
)

var aclClasses = [...]string{"user", "group", "mask", "other"}

// NewACL returns the ACL of a mode and the entries that it does not hold. The mode's group bits are the mask if any
// of those applies to the file itself, and otherwise the group's rights.
func NewACL(mode fs.FileMode, more ...ACLEntry) ACL {
	middle := ACLGroup
	if slices.ContainsFunc(more, func(e ACLEntry) bool { return !e.Default }) {
		middle = ACLMask
	}
	acl := ACL(slices.Clone(more))
	for i, class := range []ACLClass{ACLOther, middle, ACLUser} {
		acl = append(acl, ACLEntry{Class: class, Rights: uint8(mode >> (3 * i) & 7)})
	}
	slices.SortFunc(acl, func(a, b ACLEntry) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), strings.Compare(a.Name, b.Name))
	})
	return acl
}

func (e ACLEntry) rank() int {
	if e.Default {
		return len(aclClasses) + int(e.Class)
	}
	return int(e.Class)
}

// String spells the entry as getfacl does, as in "default:user:alice:r-x".
func (e ACLEntry) String() string {
	text := aclClasses[e.Class&3] + ":" + e.Name + ":" + fs.FileMode(e.Rights & 7).String()[len("-------"):]
	if e.Default {
		return "default:" + text
	}
	return text
}

// MarshalText is String.
func (e ACLEntry) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads what String gives.
func (e *ACLEntry) UnmarshalText(text []byte) error {
	rest, isDefault := strings.CutPrefix(string(text), "default:")
	class, rest, _ := strings.Cut(rest, ":")
	name := rest[:max(strings.LastIndexByte(rest, ':'), 0)]
	*e = ACLEntry{Default: isDefault, Class: ACLClass(slices.Index(aclClasses[:], class)), Name: name}
	for ; e.Rights <= 7; e.Rights++ {
		if e.String() == string(text) {
			return nil
		}
	}
	return fmt.Errorf("%q is no entry of an ACL", text)
}
