package staging

import (
	"context"
	"time"

	"tuskfs/store"
)

// recentTime is how long after its creation a file can be deleted for good. Swap and lock files would fill the trash.
const recentTime = time.Minute

// A recentFile is a file that the area has lately created. Only one that still has its first name counts, because a
// new file that is renamed is often the next version of an old one.
type recentFile struct {
	id   uint64
	size int64
}

// noteRecent records what a draft has just published.
func (d *Draft) noteRecent() {
	if left := recentTime - time.Since(d.created); left > 0 {
		a, name, file := d.area, d.path, &recentFile{d.stored.ID, d.stored.Size}
		a.recent.Store(name, file)
		time.AfterFunc(left, func() { a.recent.CompareAndDelete(name, file) })
	}
}

// removeStored moves a file to the trash, unless it is recent and nobody has replaced it or added to it since.
func (a *Area) removeStored(name string) error {
	ctx := context.Background()
	if file, ok := a.recent.LoadAndDelete(name); ok {
		if now, err := a.store.Stat(ctx, name); err == nil && file.(*recentFile).is(now) {
			return a.store.Remove(ctx, name)
		}
	}
	return a.store.Trash(ctx, name)
}

func (f *recentFile) is(info store.Info) bool { return info.ID == f.id && info.Size == f.size }
