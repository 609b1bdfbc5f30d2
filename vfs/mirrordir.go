package vfs

import (
	"context"
	"path"
	"strings"

	"tuskfs/vfs/view/name"
)

// A mirrorDir is a .views folder, or one below it. It shows a stored folder with each data file replaced by its
// default view, and without the names that Hadoop hides.
type mirrorDir struct {
	stored storedDir
	// top is the stored folder that has the .views folder.
	top string
	// hidden is set in and below a hidden folder.
	hidden bool
}

func (d mirrorDir) storedPath() string { return d.stored.path }

func (mirrorDir) writable() bool { return false }

func (d mirrorDir) enter(ctx context.Context, base string) dir {
	if d.stored.isRecords(ctx, base) && !d.hidden && !name.Hidden(base, true) {
		return d.stored.enter(ctx, base)
	}
	d.stored.path, d.hidden = path.Join(d.stored.path, base), d.hidden || name.Hidden(base, true)
	return d
}

// find takes "" for the folder itself.
func (d mirrorDir) find(ctx context.Context, base string, q query) (item, error) {
	if d.hidden || name.Hidden(base, true) {
		return nil, d.stored.missing(base)
	}
	found, err := d.stored.find(ctx, base, query{open: q.open})
	if err != nil {
		return nil, err
	}
	shown := !name.Hidden(base, found.node().Mode.IsDir())
	if stored, ok := found.(storedItem); ok && shown {
		var output name.Output
		var replaced bool
		output, replaced, err = defaultOutput(ctx, stored.source)
		shown = !replaced || !d.stored.lacks(ctx, base+output.Ext)
	}
	if err == nil && !shown {
		err = d.stored.missing(base)
	}
	if err != nil {
		found.close()
		return nil, err
	}
	d.adopt(found.node())
	return found, nil
}

func (d mirrorDir) open(ctx context.Context) (Listing, error) {
	if d.hidden {
		return nil, d.stored.missing("")
	}
	listing, err := d.stored.fs.sources.StatCache.List(ctx, d.stored.path, false)
	if err != nil {
		return nil, err
	}
	views, err := d.stored.defaultViews(ctx, listing, "")
	nodes := make(nodeList, 0, len(views))
	for i, node := range views {
		if info := listing.Infos[i]; node != nil {
			nodes = append(nodes, node)
		} else if !name.Hidden(info.Name, info.Mode.IsDir()) {
			nodes = append(nodes, d.adopt(storedNode(listing.Entry(i))))
		}
	}
	return nodes, err
}

// adopt gives a folder an ID of its own in the mirror, or tree walkers would see a loop.
func (d mirrorDir) adopt(node *Node) *Node {
	if node.Mode.IsDir() {
		node.ID = derivedID(node.ID, name.ViewsDir+strings.TrimSuffix(d.top, "/"))
	}
	return node
}
