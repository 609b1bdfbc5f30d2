package hdfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/internal/wire"
)

// traits are what a file passes on to the one that replaces it.
type traits struct {
	store.Info
	acl store.ACL
}

// An upload is a new file.
type upload struct {
	*writer
	info store.Info
}

// Create implements store.Writable.
func (s *Store) Create(ctx context.Context, name string, perm store.Perm) (store.Upload, error) {
	var u *upload
	err := s.change("create", name, func(full string) (err error) {
		u, err = s.create(ctx, full, perm, traits{})
		return err
	})
	return u, err
}

// CreateLike implements store.Writable.
func (s *Store) CreateLike(ctx context.Context, name, model string) (store.Upload, error) {
	var u *upload
	err := s.change("replace", model, func(model string) error {
		t, err := s.traitsOf(ctx, model)
		if err == nil {
			full, _ := s.root.Resolve(name) // The NameNode refuses a bad one.
			u, err = s.create(ctx, full, store.Perm{Mode: t.Mode}, t)
		}
		return err
	})
	return u, err
}

func (s *Store) traitsOf(ctx context.Context, full string) (t traits, err error) {
	status, err := s.status(ctx, full)
	if err != nil {
		return t, err
	}
	if t.Info = s.describe(full, status); striped(status) {
		t.Replication = 0 // It says 1, which would be no protection in a plain folder.
	}
	t.acl, err = s.acl(ctx, full, t.Info)
	return t, err
}

// create gives the file the traits of a model, unless t is zero.
func (s *Store) create(ctx context.Context, full string, perm store.Perm, t traits) (*upload, error) {
	defaults, err := s.currentSettings(ctx)
	if err != nil {
		return nil, err
	}
	request := wire.CreateRequest{
		Src: full, Masked: permission(perm.Masked()), Unmasked: new(permission(perm.Mode)),
		ClientName: "tuskfs-" + rand.Text(), CreateFlag: wire.FlagCreate, CryptoProtocolVersion: []int{wire.ProtocolZones},
		Replication: cmp.Or(t.Replication, int(s.config.Write.Replication), defaults.Replication),
		BlockSize:   cmp.Or(t.BlockSize, int64(s.config.Write.BlockSize), defaults.BlockSize),
	}
	var created wire.CreateResponse
	if err := s.makeEntry(ctx, full, func(withParents bool) error {
		request.CreateParent = withParents
		return s.namenode.Call(ctx, "create", request, &created)
	}); err != nil {
		return nil, err
	}
	u := &upload{writer: &writer{store: s, full: full, client: request.ClientName}}
	if err := u.prepare(ctx, &created.FS, t); err != nil {
		u.Close()
		_ = s.remove(context.WithoutCancel(ctx), full) // The first error is the one to tell.
		return nil, err
	}
	return u, nil
}

// prepare makes sure that the new file can be written, and gives it the traits of its model, if it has one.
func (u *upload) prepare(ctx context.Context, status *wire.HDFSFileStatus, t traits) error {
	if err := u.begin(ctx, status); err != nil {
		return err
	}
	if u.info = u.store.describe(u.full, u.status); striped(u.status) {
		if u.info.Encrypted {
			return fmt.Errorf("cannot write an erasure-coded file in an encryption zone: %w", syscall.ENOTSUP)
		}
		if _, err := u.store.web(ctx); err != nil {
			return fmt.Errorf("the folder is erasure-coded, which takes WebHDFS: %w (%w)", err, syscall.ENOTSUP)
		}
	}
	if t.ID == 0 {
		return nil
	}
	return u.imitate(ctx, t)
}

// imitate fails if it cannot keep the group, since the mode would then let other people in.
func (u *upload) imitate(ctx context.Context, t traits) (err error) {
	s, info := u.store, &u.info
	if info.Group != t.Group {
		if err := s.setOwner(ctx, u.full, "", t.Group); err != nil {
			return fmt.Errorf("cannot keep the group %s: %w", t.Group, err)
		}
	}
	if info.HasACL || t.HasACL {
		err = s.setACL(ctx, u.full, t.acl)
	}
	if err == nil && info.Mode != t.Mode {
		err = s.setMode(ctx, u.full, t.Mode)
	}
	info.Group, info.Mode, info.HasACL = t.Group, t.Mode, t.HasACL
	if err != nil || info.Owner == t.Owner {
		return err
	}
	if err = s.setOwner(ctx, u.full, t.Owner, ""); err == nil {
		info.Owner = t.Owner
	} else if errors.Is(err, syscall.EACCES) {
		return nil
	}
	return err
}

func (u *upload) Info() store.Info { return u.info }

func (u *upload) Send(ctx context.Context, name string, content io.ReaderAt) error {
	return u.store.change("write", name, func(full string) error {
		if u.full = full; striped(u.status) {
			return u.sendStriped(ctx, name, content)
		}
		return u.send(ctx, content)
	})
}

// sendStriped has a DataNode do the erasure coding. WebHDFS can only make a new file, which replaces this one.
func (u *upload) sendStriped(ctx context.Context, name string, content io.ReaderAt) error {
	s := u.store
	t, err := s.traitsOf(ctx, u.full)
	if err != nil {
		return err
	}
	// The file gets its traits back even after a failure, since it may be the model for another try.
	sync := store.WantsSync(content)
	failure := s.config.Web.Overwrite(ctx, name, t.BlockSize, content, sync)
	status, err := s.status(ctx, u.full)
	if err == nil {
		if u.info = u.store.describe(u.full, status); status.Length > 0 {
			s.unsynced.note(status.FileID, 0, sync)
		}
		if err = u.imitate(ctx, t); err != nil {
			_ = s.remove(ctx, u.full) // With the wrong traits, it must not be the model for another try.
		}
	}
	return cmp.Or(failure, err)
}
