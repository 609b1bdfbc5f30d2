package lazy

import (
	"context"
	"io"
	"slices"
	"sort"
	"sync"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/internal/panics"
)

const (
	// partsAhead bounds how many parts are fetched ahead of a sequential reader.
	partsAhead = 8
	// partsKept bounds how many parts stay open when nobody is reading them. Between the start on a part and its
	// reading, partsAhead others are started and as many are read.
	partsKept = 2*partsAhead + 1
)

// Parts is a list of contents that are opened when needed, perhaps more than once.
type Parts struct {
	Count int
	// Open returns part i. It is called for several parts at once. io.EOF means that the list ends before i.
	Open func(ctx context.Context, i int) (Content, error)
	// Ends, unless nil, is what Sized was told before.
	Ends []int64
	// Sized, if set, is told where each part ends once the whole is known to end cleanly.
	Sized func(ends []int64)
}

// Join returns the parts one after another. The whole ends at the first damage.
func Join(parts Parts) Content {
	ctx, cancel := context.WithCancel(context.Background())
	j := &joined{parts: parts, ctx: ctx, cancel: cancel, ends: parts.Ends}
	if parts.Ends != nil {
		j.end = io.EOF
	}
	return j
}

// Concat joins contents that are already open, and closes them with the whole.
func Concat(contents ...Content) Content {
	whole := Join(Parts{Count: len(contents), Open: func(_ context.Context, i int) (Content, error) {
		return Borrow(contents[i]), nil
	}})
	return WithClose(whole, func() {
		whole.Close()
		for _, c := range contents {
			c.Close()
		}
	})
}

type joined struct {
	parts  Parts
	ctx    context.Context // of the work done ahead
	cancel context.CancelFunc

	mu      sync.Mutex
	ends    []int64
	end     error       // what follows the last of ends, once known
	open    []*openPart // least recently used first
	current int         // the part read last
	streak  int         // how many parts before it were read in order
}

type openPart struct {
	Content
	number  int
	users   int
	dropped bool
}

func (j *joined) Slice(ctx context.Context, off int64) (cache.Value, error) {
	for {
		i, start, end, err := j.locate(off)
		if err != nil {
			return cache.Value{}, err
		}
		part := j.acquire(i, passOf(ctx), off == pastAnyEnd)
		data, err := j.read(ctx, part, start, end, off)
		j.release(part)
		if data.Bytes != nil || err != nil {
			return data, err
		}
	}
}

func (j *joined) Size(ctx context.Context) (int64, error) {
	_, err := j.Slice(ctx, pastAnyEnd)
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.start(len(j.ends)), exceptEOF(err)
}

func (j *joined) Close() {
	j.cancel()
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, part := range j.open {
		part.drop()
	}
	j.open = nil
}

func (j *joined) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return j.ends[i-1]
}

// locate returns the part that is known to hold off, or else the first whose end is unknown: pastAnyEnd.
func (j *joined) locate(off int64) (i int, start, end int64, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i = sort.Search(len(j.ends), func(i int) bool { return j.ends[i] > off })
	if i < len(j.ends) {
		return i, j.start(i), j.ends[i], nil
	}
	if j.end == nil && i == j.parts.Count {
		j.finish(io.EOF)
	}
	return i, j.start(i), pastAnyEnd, j.end
}

func (j *joined) finish(end error) {
	j.end = end
	if !format.IsDamage(end) && j.parts.Sized != nil {
		j.parts.Sized(j.ends)
	}
}

// read returns the bytes at off, or notes that the part ends before them and returns none.
func (j *joined) read(ctx context.Context, part *openPart, start, end, off int64) (cache.Value, error) {
	if off != pastAnyEnd {
		data, err := part.Slice(ctx, off-start)
		if off+int64(len(data.Bytes)) > end || ended(err) && end != pastAnyEnd {
			return cache.Value{}, ErrIndex
		}
		if !ended(err) {
			return data, err
		}
	}
	size, err := part.Size(ctx)
	if err != nil && !ended(err) {
		return cache.Value{}, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if part.number == len(j.ends) && j.end == nil {
		j.ends = append(j.ends, start+size)
		if err != nil {
			j.finish(err)
		}
	}
	return cache.Value{}, nil
}

// acquire returns part i. For a reader that goes from part to part it also starts on those that follow.
func (j *joined) acquire(i int, pass *pass, sizing bool) *openPart {
	j.mu.Lock()
	defer j.mu.Unlock()
	if i == j.current+1 {
		j.streak++
		for next := i + 1; next <= i+min(j.streak-1, partsAhead) && next < j.parts.Count; next++ {
			if !slices.ContainsFunc(j.open, func(p *openPart) bool { return p.number == next }) {
				go j.warm(background(j.ctx, pass), j.use(next), sizing)
			}
		}
	} else if i != j.current {
		j.streak = 0
	}
	j.current = i
	return j.use(i)
}

// warm makes a part's first bytes. A failure is left for the reader to meet.
func (j *joined) warm(ctx context.Context, part *openPart, sizing bool) {
	defer j.release(part)
	_ = panics.Guard(func() (err error) {
		if sizing {
			_, err = part.Size(ctx)
		} else {
			_, err = ReadAt(ctx, part, make([]byte, 1), 0)
		}
		return err
	})
}

func (j *joined) use(i int) *openPart {
	var part *openPart
	if at := slices.IndexFunc(j.open, func(p *openPart) bool { return p.number == i }); at >= 0 {
		part = j.open[at]
		j.open = slices.Delete(j.open, at, at+1)
	} else {
		part = &openPart{number: i, Content: Defer(func(ctx context.Context) (Content, error) {
			return j.parts.Open(ctx, i)
		})}
	}
	part.users++
	j.open = append(j.open, part)
	if len(j.open) > partsKept {
		j.open[0].drop()
		j.open = slices.Delete(j.open, 0, 1)
	}
	return part
}

func (j *joined) release(part *openPart) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if part.users--; part.dropped {
		part.drop()
	}
}

// drop closes the part as soon as nobody uses it.
func (p *openPart) drop() {
	p.dropped = true
	if p.users == 0 {
		p.Close()
	}
}
