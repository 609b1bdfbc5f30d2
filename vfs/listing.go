package vfs

import (
	"context"
	"errors"
	"io"
)

// A Listing is a folder's entries as of one moment. It may find them only as they are asked for.
// It is for one goroutine at a time.
type Listing interface {
	// At returns entry i, or io.EOF after the last.
	At(ctx context.Context, i int64) (*Node, error)
	// Described tells whether the nodes are those that Lookup gives. If not, they have only a name, a type and an ID.
	Described() bool
}

type nodeList []*Node

func (nodeList) Described() bool { return true }

func (l nodeList) At(_ context.Context, i int64) (*Node, error) {
	if i >= int64(len(l)) {
		return nil, io.EOF
	}
	return l[i], nil
}

// OpenFolder starts to list a folder. Outside .views its entries are the store's own, unless views are to be listed.
func (fs *FS) OpenFolder(ctx context.Context, name string) (Listing, error) {
	listing, err := fs.dirAt(ctx, name).open(ctx)
	return listing, report(ctx, fs.sources.Statistics, name, err)
}

// List returns all the entries of OpenFolder.
func (fs *FS) List(ctx context.Context, name string) (nodes []*Node, err error) {
	listing, err := fs.OpenFolder(ctx, name)
	for err == nil {
		var node *Node
		if node, err = listing.At(ctx, int64(len(nodes))); err == nil {
			nodes = append(nodes, node)
		}
	}
	if errors.Is(err, io.EOF) {
		return nodes, nil
	}
	return nil, err
}
