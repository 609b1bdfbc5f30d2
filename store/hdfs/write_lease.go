package hdfs

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/wire"
)

const (
	// renewEvery is half the time after which another client may take a lease over.
	renewEvery = 30 * time.Second
	// recoveryTime is how long the recovery of a block may take before it is asked for again. The NameNode does not
	// repeat one that has failed, and under Hadoop 2 asking again cancels one that is under way.
	recoveryTime = 16 * time.Second
	// The pause between two polls is a quarter of the time so far, within these bounds.
	shortestPoll, longestPoll = 100 * time.Microsecond, 100 * time.Millisecond
)

var errStaysOpen = fmt.Errorf("%w from the DataNodes, so the NameNode cannot close the file", store.ErrUnavailable)

// keepLease renews a lease until stop is called.
func (s *Store) keepLease(ctx context.Context, client string) (stop context.CancelFunc) {
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(renewEvery):
				_ = s.call(ctx, "renewLease", wire.RenewLeaseRequest{ClientName: client}) // A loss shows later.
			}
		}
	}()
	return stop
}

// holdsLease tells whether a file is open under a client's name. If so, it stays so for a while.
func (s *Store) holdsLease(ctx context.Context, full, client string) (bool, error) {
	err := s.call(ctx, "renewLease", wire.RenewLeaseRequest{ClientName: client})
	if err == nil {
		err = s.call(ctx, "fsync", wire.FsyncRequest{Src: full, Client: client})
	}
	if gone(err) || errors.Is(err, syscall.ESTALE) {
		return false, nil
	}
	return err == nil, err
}

// recoverLease closes a file that a failed client has left open, with as many bytes as its DataNodes agree on.
// It tells whether that client held the lease. Any other client may take the file as soon as it is closed.
func (s *Store) recoverLease(ctx context.Context, full, client string) (held bool, err error) {
	for deadline := time.Now().Add(s.config.Policy.Timeout); ; held = true {
		if holds, err := s.holdsLease(ctx, full, client); !holds {
			return held, err
		}
		if time.Now().After(deadline) {
			return true, errStaysOpen
		}
		closed, err := s.ask(ctx, "recoverLease", wire.RecoverLeaseRequest{Src: full, ClientName: client})
		if err == nil && !closed {
			closed, err = s.awaitClosed(ctx, full, time.Until(deadline))
		}
		if closed || err != nil {
			return true, err
		}
	}
}

// awaitClosed gives the recovery of a file's last block its time, and tells whether the file is closed.
func (s *Store) awaitClosed(ctx context.Context, full string, limit time.Duration) (bool, error) {
	return s.poll(ctx, min(recoveryTime, limit), "isFileClosed", wire.IsFileClosedRequest{Src: full})
}

// poll repeats a call until its answer is yes, or the limit has passed.
func (s *Store) poll(ctx context.Context, limit time.Duration, method string, request any) (bool, error) {
	for start := time.Now(); ; {
		if yes, err := s.ask(ctx, method, request); yes || err != nil || time.Since(start) >= limit {
			return yes, err
		}
		time.Sleep(min(max(time.Since(start)/4, shortestPoll), longestPoll))
	}
}
