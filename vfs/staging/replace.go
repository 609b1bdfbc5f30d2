package staging

import (
	"context"
	"errors"
	"path"

	"tuskfs/store"
)

// rename is the store's Rename, also where the store cannot replace a file in one step. The old file is then moved
// aside first, and is put back, by the next mount if need be, unless another file has taken its name.
func (a *Area) rename(ctx context.Context, from, to string, replace bool) error {
	err := a.store.Rename(ctx, from, to, replace)
	if !errors.Is(err, store.ErrCannotReplace) {
		return err
	}
	aside := path.Join(path.Dir(to), a.newName())
	e := entry{Path: []byte(aside), MovedFrom: []byte(to)}
	entryFile, err := a.ledger.add(e)
	if err != nil {
		return spoolError{err}
	}
	if err = a.store.Rename(ctx, to, aside, false); err == nil {
		err = a.rename(ctx, from, to, true) // Yet another subcluster may have a file of that name.
	}
	a.cleanUp(entryFile, e, err)
	return err
}
