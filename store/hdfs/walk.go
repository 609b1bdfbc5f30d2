package hdfs

import (
	"context"
	"path"
	"slices"
	"sync"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/wire"
)

const (
	// smallFile is the size up to which a file's round trips cost more than its bytes.
	smallFile = 256 << 10
	// walkStart is how many files must be read in the order of their names before any is fetched ahead.
	walkStart = 8
	// walkAhead is how many files are fetched ahead, and walkIdle how long they wait for their reader.
	walkAhead = 8
	walkIdle  = 2 * time.Second
)

// A walker fetches the bytes of small files ahead of a program that reads a folder in order.
//
// One listing locates a thousand files, so this costs the NameNode next to nothing, unless DataNodes want block tokens,
// which a listing lacks. Open still asks about each file. The bytes are filed under their block's id, stamp and
// length, so they cannot be another version's.
type walker struct {
	store *Store

	mu   sync.Mutex
	walk *walk // the latest
}

// A walk is one pass over a folder.
type walk struct {
	ctx    context.Context
	cancel context.CancelFunc
	idle   *time.Timer

	dir, last string
	// streak counts the files that have been read in order.
	streak int
	// coming holds the files listed after the last one read.
	coming []*comingFile
	// listing is set while more are being listed, or none are left.
	listing bool
}

// A comingFile is a small file that the walk has yet to reach.
type comingFile struct {
	info  store.Info
	block block
	done  chan struct{} // nil until the fetch starts
	data  []byte        // nil if it failed
}

// onlyBlock returns the block of a small file that is whole and stored in the plain way.
func (l *layout) onlyBlock() (block, bool) {
	if len(l.blocks) != 1 || l.open || l.status.Length > smallFile || striped(l.status) {
		return block{}, false
	}
	return l.blocks[0], true
}

// visit notes that f is being read, and returns its stored bytes if they were fetched ahead.
func (w *walker) visit(ctx context.Context, f *file) []byte {
	b, small := f.layout.Load().onlyBlock()
	if !small {
		return nil
	}
	found, done := w.step(f)
	if done == nil || found.block.Block != b.Block {
		return nil
	}
	select {
	case <-done:
		return found.data
	case <-ctx.Done():
		return nil
	}
}

// step moves the walk on to f. It returns f's entry and, if f is being fetched, a channel that is closed after that.
func (w *walker) step(f *file) (found *comingFile, done chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	dir, name := path.Split(f.full)
	if w.walk == nil || w.walk.dir != dir || name < w.walk.last {
		w.restart(dir)
	}
	k := w.walk
	k.idle.Reset(walkIdle)
	k.last, k.streak = name, k.streak+1
	switch at := slices.IndexFunc(k.coming, func(c *comingFile) bool { return c.info.Name == name }); {
	case at >= 0:
		found, done, k.coming = k.coming[at], k.coming[at].done, k.coming[at+1:]
		if at == 0 || done != nil { // a reader that skips files gains nothing from their neighbours
			w.fetchAhead(k, f)
		}
	case len(k.coming) > 0 && name > k.coming[len(k.coming)-1].info.Name:
		w.restart(dir)
		return nil, nil
	}
	if k.streak >= walkStart && len(k.coming) <= 2*walkAhead && !k.listing {
		after := name
		if len(k.coming) > 0 {
			after = k.coming[len(k.coming)-1].info.Name
		}
		k.listing = true
		go w.list(k, after)
	}
	return found, done
}

func (w *walker) restart(dir string) {
	w.drop()
	k := &walk{dir: dir}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	k.idle = time.AfterFunc(walkIdle, w.close)
	w.walk = k
}

func (w *walker) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop()
}

func (w *walker) drop() {
	if w.walk != nil {
		w.walk.cancel()
		w.walk.idle.Stop()
		w.walk = nil
	}
}

// list adds the small files of the next page. If the listing fails, files are read one by one.
func (w *walker) list(k *walk, after string) {
	page, err := w.store.listPage(k.ctx, path.Clean(k.dir), after, true)
	if err != nil {
		return
	}
	var files []*comingFile
	for i := range page.PartialListing {
		if c := w.newComingFile(k.dir, &page.PartialListing[i]); c != nil {
			files = append(files, c)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	k.coming = append(k.coming, files...)
	k.listing = len(files) == 0 || page.RemainingEntries == 0
}

// newComingFile returns nil unless the status is that of a small file.
func (w *walker) newComingFile(dir string, status *wire.HDFSFileStatus) *comingFile {
	if status.Locations == nil {
		return nil
	}
	b, small := newLayout(status, status.Locations, time.Now()).onlyBlock()
	if !small {
		return nil
	}
	return &comingFile{info: w.store.describe(dir+status.Path, status), block: b}
}

// fetchAhead starts on the next files. A listing does not check the right to read, so it fetches only files with
// the same owner, group and mode as the one just read.
func (w *walker) fetchAhead(k *walk, f *file) {
	read, needsToken := f.info, len(f.layout.Load().blocks[0].BlockToken.Identifier) > 0
	for _, c := range k.coming[:min(len(k.coming), walkAhead)] {
		if c.done == nil && c.info.Mode == read.Mode && c.info.Owner == read.Owner && c.info.Group == read.Group &&
			!c.info.HasACL && !read.HasACL {
			c.done = make(chan struct{})
			go w.fetch(k, c, needsToken)
		}
	}
}

// fetch tries one replica once. The reader meets any failure for itself, and retries.
func (w *walker) fetch(k *walk, c *comingFile, needsToken bool) {
	defer close(c.done)
	ctx, located := k.ctx, c.block.LocatedBlock
	if needsToken {
		now, err := w.store.blocks(ctx, k.dir+c.info.Name, 1)
		if err != nil || len(now.Blocks) == 0 || now.Blocks[0].Block != located.Block {
			return
		}
		located = &now.Blocks[0]
	}
	transfer, _, err := w.store.read(ctx, w.store.datanodes.Healthiest(located), 0, c.block.end)
	if err != nil {
		return
	}
	defer transfer.Close()
	data := make([]byte, c.block.end)
	if n, _ := transfer.Read(ctx, data); n == len(data) {
		c.data = data
	}
}
