package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"tuskfs/store"
)

// attributes is what an info view says of who may use a file or folder, and how much.
type attributes struct {
	Owner       string       `json:"owner"`
	Group       string       `json:"group"`
	Mode        string       `json:"mode"`
	ACL         store.ACL    `json:"acl,omitempty"`
	ACLError    string       `json:"acl_error,omitempty"`
	Quotas      store.Quotas `json:"quotas,omitzero"`
	QuotasError string       `json:"quotas_error,omitempty"`
}

// attributesOf tells apart what the stat cache tells apart, so that an ACL is never older than its mode.
type attributesOf struct {
	path, owner, group string
	mode               fs.FileMode
	hasACL             bool
}

// findAttributes sets the attributes if the output shows them. They may be as old as the stat cache's.
func (r *recipe) findAttributes(ctx context.Context, path string, info store.Info) error {
	if r.output.Ext != InfoExt {
		return nil
	}
	m, key := r.maker, attributesOf{path, info.Owner, info.Group, info.Mode, info.HasACL}
	found, done, err := m.knownAttributes.Use(key, func() (attributes, time.Time, error) {
		expires := m.StatCache.Expiry()
		found, err := m.askAttributes(ctx, path, info)
		return found, expires, err
	})
	if err == nil {
		done() // There is nothing to close.
		r.attributes = &found
	}
	return err
}

func (m *Maker) askAttributes(ctx context.Context, path string, info store.Info) (a attributes, err error) {
	bits := uint32(info.Mode.Perm())
	if info.Mode&fs.ModeSticky != 0 {
		bits |= syscall.S_ISVTX
	}
	a = attributes{Owner: info.Owner, Group: info.Group, Mode: fmt.Sprintf("%04o", bits), ACL: store.NewACL(info.Mode)}
	if info.HasACL || info.Mode.IsDir() { // A local folder's default ACL does not show in HasACL.
		if a.ACL, err = m.Store.ACL(ctx, path); err != nil {
			a.ACLError, err = refusal(ctx, err)
		}
	}
	if err == nil && info.Mode.IsDir() {
		if a.Quotas, err = m.Store.Quotas(ctx, path); err != nil {
			a.QuotasError, err = refusal(ctx, err)
		}
	}
	return a, err
}

// refusal returns the text of a definite answer from the store, and any other error as it is.
func refusal(ctx context.Context, err error) (string, error) {
	if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
		return "", err
	}
	return err.Error(), nil
}
