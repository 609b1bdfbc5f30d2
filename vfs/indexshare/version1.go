package indexshare

import (
	"context"
	"errors"
	"os"
	"path"
	"regexp"

	"tuskfs/store"
	"tuskfs/vfs/inorder"
)

// removeVersion1 removes the user's entries of layout version 1, which were not encrypted.
// They lie directly in the user's folder, at xx/KEY, where KEY is 64 hexadecimal digits and xx its first two.
func (d *Folder) removeVersion1(ctx context.Context) error {
	own := d.folderOf(d.user())
	folders, err := d.store.List(ctx, own)
	for _, folder := range folders {
		if folder.Mode.IsDir() && len(folder.Name) == 2 && folder.Name != layoutVersion {
			err = errors.Join(err, d.removeEntries(ctx, path.Join(own, folder.Name)))
		}
	}
	return unlessGone(err)
}

func (d *Folder) removeEntries(ctx context.Context, dir string) error {
	// Closing the folder hides them all at once.
	if err := d.store.Change(ctx, dir, store.Change{Mode: new(os.FileMode(0o700))}); err != nil {
		return unlessGone(err)
	}
	entries, err := d.store.List(ctx, dir)
	if err != nil {
		return unlessGone(err)
	}
	ours := regexp.MustCompile(`^([0-9a-f]{64}$|` + regexp.QuoteMeta(store.TempPrefix) + `)`)
	remove := func(ctx context.Context, i int) (removed bool, err error) {
		if !ours.MatchString(entries[i].Name) {
			return false, nil
		}
		return true, unlessGone(d.store.Remove(ctx, path.Join(dir, entries[i].Name)))
	}
	if _, err := inorder.Collect(inorder.Files(ctx, len(entries), remove)); err != nil {
		return err
	}
	return unlessGone(d.store.Remove(ctx, dir))
}

// unlessGone passes over a file that another machine has removed first.
func unlessGone(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
