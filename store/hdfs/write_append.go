package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/hdfs/datanode"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/wire"
)

const (
	// reopenTries is how often the last block may fail while all its DataNodes are alive, before it counts as stuck.
	reopenTries = 3
	// compareSize is how much is read at a time to compare a file with an append.
	compareSize = 1 << 20
)

// errStuck means that only the recovery of the lease can make the last block writable again, as after a restart
// of a DataNode that was receiving it.
var errStuck = errors.New("the DataNodes do not reopen the last block")

// An appender makes one append. It keeps the lease through faults if it can, so that no other client gets in between.
type appender struct {
	store   *Store
	full    string
	base    store.Addition
	content io.ReaderAt
	// sent is the offset up to which the file may have bytes of the content.
	sent int64
}

// Append implements store.Writable.
func (s *Store) Append(ctx context.Context, name string, base store.Addition, content io.ReaderAt) error {
	return s.change("append", name, func(full string) error {
		a := &appender{store: s, full: full, base: base, content: content, sent: base.Size}
		recovered := false
		err := s.persist(ctx, func() error {
			stuck := a.try(ctx)
			if !errors.Is(stuck, errStuck) {
				return stuck
			}
			if _, err := s.recoverLease(ctx, full, base.Name); err != nil {
				return err
			}
			recovered = true
			return retry.Transient(stuck)
		})
		if recovered && a.sent > base.Size && (errors.Is(err, store.ErrChanged) || errors.Is(err, syscall.EBUSY)) {
			return fmt.Errorf("another client took the file, which may have part of this append: %w", err)
		}
		return err
	})
}

// try takes the lease, writes what the file lacks of the content, and closes it.
func (a *appender) try(ctx context.Context) error {
	s := a.store
	status, err := s.status(ctx, a.full)
	switch {
	case err != nil && !gone(err):
		return err
	case err != nil || !a.fits(status):
		return store.ErrChanged
	case striped(status):
		return fmt.Errorf("the file is erasure-coded: %w", errors.ErrUnsupported)
	}
	settings, err := s.currentSettings(ctx)
	if err != nil {
		return err
	}
	request := wire.AppendRequest{Src: a.full, ClientName: a.base.Name, Flag: wire.FlagAppend}
	if s.datanodes.UsesSASL(settings) {
		request.Flag |= wire.FlagNewBlock
	}
	var opened wire.AppendResponse
	if err := s.namenode.Call(ctx, "append", request, &opened); err != nil {
		return err
	}
	w := &writer{store: s, full: a.full, client: a.base.Name, appending: true}
	if opened.Block != nil {
		w.last = &opened.Block.Block
	}
	if opened.Stat == nil {
		// Hadoop 2.6 does not say which file it has opened, cannot start a new block, and cannot take an append back.
		w.status = status
		return cmp.Or(w.complete(ctx), fmt.Errorf("a safe append takes Hadoop 2.7: %w", errors.ErrUnsupported))
	}
	defer w.Close()
	if err := a.begin(ctx, w, opened.Stat); err != nil {
		return err
	}
	if opened.Block != nil && request.Flag&wire.FlagNewBlock == 0 {
		if err := a.extend(ctx, w, settings, opened.Block); err != nil {
			return err
		}
	}
	return w.send(ctx, a.content)
}

// fits reports whether a status is that of the file, with no more bytes than the append can account for.
func (a *appender) fits(status *wire.HDFSFileStatus) bool {
	now := a.store.describe(a.full, status)
	return now.ID == a.base.ID && now.Size >= a.base.Size && now.Size <= a.sent
}

// begin starts the writer, unless the file that it has opened has another client's bytes.
func (a *appender) begin(ctx context.Context, w *writer, status *wire.HDFSFileStatus) error {
	err := w.begin(ctx, status)
	if !a.fits(status) {
		err = store.ErrChanged
	} else if err == nil && status.Length > a.base.Size {
		if err = a.store.compare(ctx, a.full, a.base, status.Length, a.content); err == nil {
			a.store.unsynced.note(status.FileID, status.Length-status.Length%status.BlockSize, false)
		}
	}
	if errors.Is(err, store.ErrChanged) {
		_ = w.complete(ctx) // Without the lease, Revert leaves the file alone. The first error is the one to tell.
	}
	return err
}

// extend fills up the file's last block, on those of its DataNodes that stay alive.
func (a *appender) extend(ctx context.Context, w *writer, settings *datanode.Settings, last *wire.LocatedBlock) error {
	p := a.store.datanodes.NewPipeline(settings, last, w.client, w.status.BlockSize)
	failures := 0
	return a.store.persist(ctx, func() error {
		out, err := a.reopen(ctx, p)
		if err == nil {
			err = w.fill(out, last.Offset, a.content, true)
		}
		a.sent = max(a.sent, p.Sent())
		if retry.Cause(err) == nil || ctx.Err() != nil || p.DropDead(ctx) {
			return err
		}
		if failures++; failures == reopenTries {
			return fmt.Errorf("%w: %w", errStuck, retry.Cause(err))
		}
		return err
	})
}

// reopen connects to the DataNodes of the last block, which gets a new generation stamp.
func (a *appender) reopen(ctx context.Context, p *datanode.Pipeline) (*datanode.Writer, error) {
	var next wire.UpdateBlockForPipelineResponse
	request := wire.UpdateBlockForPipelineRequest{Block: p.Block(), ClientName: a.base.Name}
	if err := a.store.namenode.Call(ctx, "updateBlockForPipeline", request, &next); err != nil {
		return nil, err
	}
	out, update, err := p.Reopen(ctx, &next.Block)
	if err != nil {
		return nil, err
	}
	if err := a.store.call(ctx, "updatePipeline", update); err != nil {
		out.Close()
		return nil, err
	}
	return out, nil
}

// compare fails with store.ErrChanged unless what the file has after base.Size, up to size, is the content.
func (s *Store) compare(ctx context.Context, full string, base store.Addition, size int64, content io.ReaderAt) error {
	f, err := s.openPrefix(ctx, full, size)
	if err != nil {
		return err
	}
	defer f.Close()
	if f.info.ID != base.ID {
		return store.ErrChanged
	}
	stored, wanted := make([]byte, min(compareSize, size-base.Size)), make([]byte, min(compareSize, size-base.Size))
	for off := base.Size; off < size; off += compareSize {
		length := min(compareSize, size-off)
		n, err := content.ReadAt(wanted[:length], off)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if _, err := f.ReadAt(ctx, stored[:length], off); err != nil {
			return err
		}
		if !bytes.Equal(stored[:length], wanted[:n]) {
			return store.ErrChanged
		}
	}
	return nil
}

// Revert implements store.Writable.
func (s *Store) Revert(ctx context.Context, name string, a store.Addition, content io.ReaderAt) error {
	return s.change("revert", name, func(full string) error {
		if held, err := s.recoverLease(ctx, full, a.Name); !held || err != nil {
			return err
		}
		err := s.takeBack(ctx, full, a, content)
		if errors.Is(err, store.ErrChanged) || errors.Is(err, syscall.EBUSY) {
			s.config.Policy.Log.Warn("another client has taken the file, so part of a failed append may stay in it",
				"path", name, "offset", a.Size)
			return nil
		}
		return err
	})
}

// takeBack truncates a file whose lease has just been recovered, unless another client has appended to it since.
// HDFS cannot do both in one step.
func (s *Store) takeBack(ctx context.Context, full string, a store.Addition, content io.ReaderAt) error {
	recovered, err := s.status(ctx, full)
	if err != nil || recovered.Length <= a.Size {
		return err
	}
	if content != nil {
		if err := s.compare(ctx, full, a, recovered.Length, content); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	// In this order, only an append that begins and ends between these calls and the truncation can go unnoticed.
	closed, err := s.awaitClosed(ctx, full, 0)
	if err != nil {
		return err
	}
	now, err := s.status(ctx, full)
	if err != nil {
		return err
	}
	if !closed || s.describe(full, now).ID != a.ID || now.Length != recovered.Length {
		return store.ErrChanged
	}
	done, err := s.ask(ctx, "truncate", wire.TruncateRequest{Src: full, NewLength: a.Size, ClientName: a.Name})
	if err == nil && !done {
		done, err = s.awaitClosed(ctx, full, s.config.Policy.Timeout)
	}
	if err == nil && !done {
		_, err = s.recoverLease(ctx, full, a.Name)
	}
	return err
}
