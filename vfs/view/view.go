// Package view turns a snapshot and options into bytes. It alone owns a view's key, index and size.
package view

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"tuskfs/cache"
	"tuskfs/decoders/format"
	"tuskfs/decoders/message"
	"tuskfs/encoders"
	"tuskfs/store"
	"tuskfs/vfs/dataset"
	"tuskfs/vfs/dataset/snapshot"
	"tuskfs/vfs/indexshare"
	"tuskfs/vfs/recent"
	"tuskfs/vfs/source"
	"tuskfs/vfs/view/lazy"
	"tuskfs/vfs/view/name"
)

// indexVersion changes whenever a decoder cuts other splits or a stored entry changes its layout.
const indexVersion = 2

// Unsized is the size of a view whose length is not known yet.
const Unsized = -1

// RootKey returns the key that all others derive from, for the sources of one identity and one release of tuskfs.
func RootKey(release string, identity store.Identity) cache.Key {
	return cache.Key{}.With(indexVersion, encoders.Version, release, identity.Cluster, identity.User)
}

// A Maker makes the views of one store's sources.
type Maker struct {
	*source.Opener
	Store     store.Store
	Datasets  *dataset.Finder
	Scheduler *lazy.Scheduler
	// Messages holds the protobuf messages that @message can name.
	Messages *message.Registry
	// Share, if set, exchanges indexes with other machines.
	Share *indexshare.Share

	// discarded maps the key of each view whose index has proved wrong to the key that replaces it.
	discarded       sync.Map
	batchMemory     batchMemory
	openParts       openParts
	knownAttributes recent.Table[attributesOf, attributes]
}

// A recipe is all that a view's name asks for, apart from the files.
type recipe struct {
	maker   *Maker
	options name.Options
	output  *output
	// attributes is set for an info view.
	attributes *attributes
}

func (m *Maker) recipe(o name.Options) recipe {
	return recipe{maker: m, options: o, output: outputOf(o.Output.Ext)}
}

// optionsKey spells the options that act up to a stage, and what the message that @message names is.
func (r recipe) optionsKey(upTo name.Stage) string {
	if r.options.Message == "" {
		return r.options.Key(upTo)
	}
	return r.options.Key(upTo) + " " + r.maker.Messages.Digest()
}

// A View is one version of a view. Nothing is decoded until it is opened, and then read or sized.
type View struct {
	// Key stands for all that decides the bytes.
	Key cache.Key
	// Uses lists the files and folders that a whole-folder view is made from. Its reader must be allowed all of them.
	Uses []store.Info

	recipe
	parts *parts
	// itself marks the info view of a folder that leaves its parts aside.
	itself   bool
	handover handover
	// ends tells where each part ends in the view. It is nil until the view has been sized.
	ends atomic.Pointer[[]int64]
}

// OfFile returns a view of one file, whose kind is known. It takes s over, unless it fails.
func (m *Maker) OfFile(ctx context.Context, s *source.Source, o name.Options) (*View, error) {
	p := &part{Source: s, recipe: m.recipe(o)}
	if err := p.checkTextRecords(ctx); err != nil {
		return nil, err
	}
	if err := p.checkAlone(); err != nil {
		return nil, &name.Error{Cause: err}
	}
	key := s.Key.With("view", p.optionsKey(name.Join), p.file(placing{}))
	if err := p.findAttributes(ctx, s.Path, s.Info); err != nil {
		return nil, err
	} else if p.attributes != nil {
		key = key.With(p.infoVersion())
	}
	only := &parts{Snapshot: &snapshot.Snapshot{Parts: []snapshot.Part{{Path: s.Path, Info: s.Info}}}, only: s}
	only.sources, only.opened = m.Opener, map[int]store.Info{}
	s.Fetched = &only.fetched
	only.facts = lazy.Entry{Cache: m.Cache, Key: key, Volatile: s.Volatile() || p.attributes != nil}
	return p.newView(only), nil
}

// OfFolder returns a view of all the data files under a folder. It lists them, and opens none.
func (m *Maker) OfFolder(ctx context.Context, request dataset.Request) (*View, error) {
	r := m.recipe(request.Options)
	if err := r.checkFolder(); err != nil {
		return nil, &name.Error{Cause: err}
	}
	found, err := m.Datasets.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	if o := r.options; request.Fresh && len(found.Parts) == 0 && (o.Match != nil || len(o.Where) > 0) {
		m.Statistics.Notice(request.Path, fmt.Errorf("%s: @match or @where selects no part", request.Path))
	}
	v, err := r.folderView(ctx, request.Path, request.Info, found, r.optionsKey(name.Join))
	if err != nil {
		return nil, err
	}
	if err := r.checkTextConditions(v.columnConditions()); err != nil {
		return nil, &name.Error{Cause: err}
	}
	v.Uses = slices.Grow(found.Uses, len(found.Parts))
	for _, p := range found.Parts {
		v.Uses = append(v.Uses, p.Info)
	}
	return v, nil
}

// folderView returns the view of a folder's parts. key spells all that tells it from their other views.
func (r recipe) folderView(
	ctx context.Context, dir string, info store.Info, found *snapshot.Snapshot, key string,
) (*View, error) {
	if err := r.findAttributes(ctx, dir, info); err != nil {
		return nil, err
	} else if r.attributes != nil {
		key += fmt.Sprintf(" %q %v", dir, *r.attributes)
	}
	all := newParts(r.maker.Opener, dir, found, key)
	all.facts.Volatile = all.facts.Volatile || r.attributes != nil
	return r.newView(all), nil
}

func (r recipe) newView(p *parts) *View {
	for next, ok := r.maker.discarded.Load(p.facts.Key); ok; next, ok = r.maker.discarded.Load(next) {
		p.facts.Key = next.(cache.Key)
	}
	v := &View{Key: p.facts.Key, recipe: r, parts: p}
	if !r.options.Stream {
		v.recallEnds()
	}
	return v
}

// Stream tells whether the name asks that the view never be sized.
func (v *View) Stream() bool { return v.options.Stream }

// IsFolder tells whether the view is a RecordFolder, and has no Content.
func (v *View) IsFolder() bool { return v.output.Ext == RecordsExt }

// SourceBytes adds up the sizes of the parts.
func (v *View) SourceBytes() (total int64) {
	for _, p := range v.parts.Parts {
		total += p.Info.Size
	}
	return total
}

// Fetched tells how many bytes of the parts have been read.
func (v *View) Fetched() int64 { return v.parts.fetched.Load() }

// KnownSize returns the size if the view has been decoded to a clean end, here or earlier, and otherwise Unsized.
func (v *View) KnownSize() int64 {
	switch ends := v.ends.Load(); {
	case ends == nil:
		return Unsized
	case len(*ends) == 0:
		return 0
	default:
		return (*ends)[len(*ends)-1]
	}
}

func (v *View) keepEnds(ends []int64) {
	if v.ends.Store(&ends); !v.options.Stream {
		v.parts.keep("ends", format.Cursor(nil).Append(ends...))
	}
}

func (v *View) recallEnds() {
	if ends, ok := v.parts.recallNumbers("ends", len(v.parts.Parts)+2); ok {
		v.ends.Store(&ends)
	}
}

// ForgetSize makes the next Content find the size from the indexes of the parts.
func (v *View) ForgetSize() {
	v.ends.Store(nil)
	v.parts.fact("ends").Discard()
}

// Discard is for a view that has met lazy.ErrIndex. The next one with its name is another version, so that nobody
// goes on with the size that the wrong index gave.
func (v *View) Discard() {
	v.ForgetSize()
	v.maker.discarded.Store(v.Key, v.Key.With("again"))
}

// Content returns the view's bytes. Close it before the view.
func (v *View) Content() lazy.Content {
	if v.output.encoder.HasTrailer {
		return v.typedContent()
	}
	all := lazy.Parts{Count: 1, Sized: v.keepEnds}
	if ends := v.ends.Load(); ends != nil {
		all.Ends = *ends
	}
	if s := v.parts.only; s != nil {
		all.Open = func(ctx context.Context, _ int) (lazy.Content, error) {
			return (&part{Source: s, recipe: v.recipe}).alone(ctx, v.Key)
		}
	} else if v.output.describeFolder != nil {
		all.Open = newAllParts(v).description
	} else {
		// The header comes first, as a part of its own.
		all.Count, all.Open = len(v.parts.Parts)+1, newAllParts(v).open
	}
	return v.maker.Scheduler.SizedInAPass(lazy.Join(all))
}

// Close closes the source that OfFile was given, and any part that no reader took.
func (v *View) Close() {
	v.handover.close()
	if s := v.parts.only; s != nil {
		s.Close()
	}
}
