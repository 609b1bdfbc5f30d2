package indexshare

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"tuskfs/cache"
	"tuskfs/store"
	"tuskfs/vfs/indexshare/envelope"
	"tuskfs/vfs/statcache"
)

const (
	// folderTTL is how old the permissions of a source's folders may be when an entry's are derived from them.
	folderTTL = 5 * time.Second
	// fetchTimeout is how long a reader waits for an entry before it decodes for itself.
	fetchTimeout = 10 * time.Second
)

// A Share joins the sources of one store to a Folder.
type Share struct {
	folder  *Folder
	sources store.Store
	cache   *cache.Cache
	// whole and root lead to all the folders above a source, also those above the store's "/".
	whole *statcache.Cache
	root  string
}

// For returns the Share of a store whose "/" is the folder root of whole. If whole is nil, because links may hide
// which folders guard a file, each entry is for its owner alone. c remembers which entries proved wrong.
func (d *Folder) For(sources, whole store.Store, root string, c *cache.Cache) *Share {
	s := &Share{folder: d, sources: sources, cache: c, root: root}
	if whole != nil {
		s.whole = statcache.New(whole, folderTTL)
	}
	return s
}

// An Entry is one index of one version of a source.
type Entry struct {
	share  *Share
	key    cache.Key
	path   string
	source store.Info
}

// Entry returns the entry with a key for the source at a path.
func (s *Share) Entry(key cache.Key, path string, source store.Info) *Entry {
	return &Entry{share: s, key: key, path: path, source: source}
}

// secret opens the source anew, because an entry may be written after its reader has gone.
func (e *Entry) secret(ctx context.Context) (envelope.Secret, error) {
	file, err := e.share.sources.Open(ctx, e.path)
	if err != nil {
		return envelope.Secret{}, err
	}
	defer file.Close()
	if file.Info().Version() != e.source.Version() {
		return envelope.Secret{}, store.ErrChanged
	}
	return envelope.SecretOf(ctx, file)
}

// trusted lists whose entries count: the user's, and those of the source's owner, who could as well change the source.
func (e *Entry) trusted() []string {
	return slices.Compact([]string{e.share.folder.user(), e.source.Owner})
}

func (e *Entry) rejectedKey() cache.Key { return e.key.With("rejected") }

// Fetch returns the index, or nil.
func (e *Entry) Fetch(ctx context.Context) []byte {
	if _, rejected := e.share.cache.Get(e.rejectedKey(), cache.Index); rejected {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	secret, err := e.secret(ctx)
	if err != nil {
		return nil
	}
	name := secret.Name(e.key[:])
	for _, user := range e.trusted() {
		entry, _ := e.share.folder.read(ctx, user, name)
		if index := secret.Open(name, entry); index != nil {
			return index
		}
	}
	return nil
}

// Offer writes the user's own entry in the background, unless a trusted one with this index and the right audience
// is there. made tells that the index is new: see Options.Thorough.
func (e *Entry) Offer(made bool, index func() []byte) {
	folder := e.share.folder
	if !made && !folder.options.Thorough {
		return
	}
	folder.inBackground(func(ctx context.Context) error {
		secret, err := e.secret(ctx)
		if errors.Is(err, store.ErrChanged) || statcache.Absent(err) {
			return nil // Nobody can use the index any more.
		} else if err != nil {
			return err
		}
		name := secret.Name(e.key[:])
		entry, readers := secret.Seal(name, index()), e.share.audienceOf(ctx, e.path, e.source)
		for _, user := range e.trusted() {
			found, info := folder.read(ctx, user, name)
			fits := info.Mode.Perm() == readers.mode && (readers.group == "" || info.Group == readers.group)
			if bytes.Equal(found, entry) && (fits || user != folder.user()) {
				return nil
			}
		}
		return folder.write(ctx, name, entry, readers)
	})
}

// Reject has this machine decode for itself from now on. Its Offer then replaces the wrong entry.
func (e *Entry) Reject() { e.share.cache.Put(e.rejectedKey(), cache.Index, []byte{}) }
