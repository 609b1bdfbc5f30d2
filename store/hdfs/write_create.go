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
	"tuskfs/store/internal/rpc"
)

// traits are what a file passes on to the one that replaces it.
type traits struct {
	store.Info
	// acl holds the entries that the mode does not, in an AclStatusProto.
	acl rpc.Message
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
	if t.Info = describe(full, status); striped(status) {
		t.Replication = 0 // It says 1, which would be no protection in a plain folder.
	}
	if t.HasACL {
		t.acl, err = s.find(ctx, "getAclStatus", pathRequest(full))
	}
	return t, err
}

// create gives the file the traits of a model, unless t is zero.
func (s *Store) create(ctx context.Context, full string, perm store.Perm, t traits) (*upload, error) {
	const (
		masked, client, flags, parents, replication, blockSize, crypto = 2, 3, 4, 5, 6, 7, 8 // CreateRequestProto
		unmasked                                                       = 9
		flagCreate                                                     = 1
		defaultsBlockSize, defaultsReplication                         = 1, 4
	)
	w, err := s.newWriter(ctx, full, "tuskfs-"+rand.Text())
	if err != nil {
		return nil, err
	}
	defaults, own := w.settings.defaults.Bytes(replyResult), s.config.Write
	request := pathRequest(full).WithBytes(masked, permission(perm.Masked())).WithBytes(unmasked, permission(perm.Mode)).
		WithString(client, w.client).WithUint(flags, flagCreate).
		WithUint(replication, cmp.Or(uint64(t.Replication), own.Replication, defaults.Uint(defaultsReplication))).
		WithUint(blockSize, cmp.Or(uint64(t.BlockSize), own.BlockSize, defaults.Uint(defaultsBlockSize))).
		WithUint(crypto, protocolZones)
	var status rpc.Message
	if err := s.makeEntry(ctx, full, func(withParents bool) (err error) {
		status, err = s.find(ctx, "create", request.WithBool(parents, withParents))
		return err
	}); err != nil {
		return nil, err
	}
	u := &upload{writer: w}
	if err := u.prepare(ctx, status, t); err != nil {
		u.Close()
		_ = s.remove(context.WithoutCancel(ctx), full) // The first error is the one to tell.
		return nil, err
	}
	return u, nil
}

// prepare makes sure that the new file can be written, and gives it the traits of its model, if it has one.
func (u *upload) prepare(ctx context.Context, status rpc.Message, t traits) error {
	if err := u.begin(ctx, status); err != nil {
		return err
	}
	if u.info = describe(u.full, u.status); striped(u.status) {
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
		err = s.call(ctx, "setAcl", t.aclRequest(u.full))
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

// aclRequest spells out the whole ACL. The mode's group bits are its mask, or else its entry for the group.
func (t traits) aclRequest(full string) rpc.Message {
	const (
		statusEntries, requestEntries = 4, 2
		kind, scope, rights           = 1, 2, 3 // AclEntryProto
		user, group, mask, other      = 0, 1, 2, 3
	)
	request, middle := pathRequest(full), uint64(group)
	for entry := range t.acl.All(statusEntries) {
		request, middle = request.WithBytes(requestEntries, entry), mask
	}
	for i, who := range []uint64{other, middle, user} {
		entry := rpc.Message(nil).WithUint(kind, who).WithUint(scope, 0).WithUint(rights, uint64(t.Mode>>(3*i)&7))
		request = request.WithBytes(requestEntries, entry)
	}
	return request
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

// sendStriped has a DataNode do the erasure coding. WebHDFS can only make a new file, which takes this one's place.
func (u *upload) sendStriped(ctx context.Context, name string, content io.ReaderAt) error {
	s := u.store
	t, err := s.traitsOf(ctx, u.full)
	if err != nil {
		return err
	}
	// The file gets its traits back even after a failure, since it may be the model for another try.
	failure := s.config.Web.Overwrite(ctx, name, t.BlockSize, content)
	status, err := s.status(ctx, u.full)
	if err == nil {
		u.info = describe(u.full, status)
		if err = u.imitate(ctx, t); err != nil {
			_ = s.remove(ctx, u.full) // It must be no model now.
		}
	}
	return cmp.Or(failure, err)
}
