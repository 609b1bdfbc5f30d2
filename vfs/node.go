package vfs

import (
	"encoding/binary"

	"tuskfs/cache"
	"tuskfs/store"
	"tuskfs/vfs/staging"
	"tuskfs/vfs/statcache"
	"tuskfs/vfs/view"
)

// Unsized is the Size of a view whose length is not known yet.
const Unsized = view.Unsized

// A Node is the attributes of one version of a folder or a file, stored or virtual. It never changes.
type Node struct {
	// A view has its source's Entry, with an ID and a Size of its own.
	statcache.Entry
	// IsView marks a file or folder that tuskfs makes, and Stream one of those that is never to be sized.
	IsView, Stream bool
	// RecordOf is the source's path, for the folder of one record and all that is in it.
	RecordOf string
	// Uses lists other files and folders that the node's bytes come from. Its reader must be allowed all of them.
	Uses []store.Info
	// Draft is set for a file that is being written.
	Draft *staging.Draft

	// version is equal for two nodes with one ID if they have the same bytes. It is nil for unpublished bytes.
	version any
}

// Same tells whether two nodes are the same folder, or have the same bytes.
func (n *Node) Same(other *Node) bool {
	return n.Draft != nil && n.Draft == other.Draft || n.version != nil && n.ID == other.ID && n.version == other.version
}

// IsStoredFolder tells whether the node is one of the store's own folders, and not its likeness in .views.
func (n *Node) IsStoredFolder() bool { return n.Mode.IsDir() && !n.IsView && n.ID&derivedBit == 0 }

// InRecord tells whether the node is the folder of one record, or lies in it.
func (n *Node) InRecord() bool { return n.RecordOf != "" }

// Holds tells whether a node that was found in this folder belongs to it. A record's folder is of one version,
// so that whoever has it open never sees the fields of two.
func (n *Node) Holds(entry *Node) bool { return !n.InRecord() || n.version == entry.version }

// anyFolder is the version of every folder: a folder stays the same while its entries change.
type anyFolder struct{}

func storedNode(entry statcache.Entry) *Node {
	if entry.Mode.IsDir() {
		return &Node{Entry: entry, version: anyFolder{}}
	}
	return &Node{Entry: entry, version: entry.Version()}
}

// viewNode describes a view of a file or folder. suffix tells it from the other views of that.
func viewNode(v *view.View, of statcache.Entry, name, suffix string) *Node {
	n := &Node{Entry: of, IsView: true, Stream: v.Stream(), Uses: v.Uses, version: v.Key}
	n.Name, n.ID, n.Mode, n.Size = name, derivedID(n.ID, suffix), n.Mode&0o666, v.KnownSize()
	if v.IsFolder() {
		n.Mode, n.Size, n.version = folderMode(of.Mode), 0, anyFolder{}
	}
	for _, used := range v.Uses {
		if !used.Mode.IsDir() && used.ModTime.After(n.ModTime) {
			n.ModTime = used.ModTime
		}
	}
	return n
}

// derivedBit is set in no ID of a store.
const derivedBit = 1 << 63

// derivedID gives a virtual node an ID that is the same in every mount, and is no stored file's.
func derivedID(from uint64, suffix string) uint64 {
	key := cache.Key{}.With(from, suffix)
	return binary.BigEndian.Uint64(key[:])>>2 | derivedBit
}
