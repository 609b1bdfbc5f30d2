package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"tuskfs/cache"
	"tuskfs/cmd/tuskfs/internal/status"
	"tuskfs/mount/session"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/vfs"
	"tuskfs/vfs/statistics"
	"tuskfs/vfs/view/lazy"
)

// A gateway logs in the users of a mount with --per-user.
type gateway struct {
	*workspace
	source    string
	proof     connect.Proof
	scheduler *lazy.Scheduler

	mu sync.Mutex
	// users outlive their sessions, so that an error can be looked up later.
	users map[uint32]*localUser
}

// A localUser is what is kept of someone who has used the mount.
type localUser struct {
	log        *slog.Logger
	statistics *statistics.Recorder
	// storeUser is who they last were to the cluster. It is guarded by the gateway's mu.
	storeUser string
}

// checkPerUser tells how callers would log in, or why --per-user cannot work.
func checkPerUser(o *options, source string) (connect.Proof, error) {
	proof, err := connect.ProofFor(source, o.connect)
	switch {
	case err != nil:
	case o.indexDir != "":
		err = errors.New("an index folder is written as one user; leave out --index-dir")
	case proof == connect.ByTicket && os.Geteuid() != 0:
		err = errors.New("only root can read the callers' ticket caches; mount as root, or pass --keytab")
	}
	if err != nil {
		return "", fmt.Errorf("--per-user: %w", err)
	}
	return proof, nil
}

// openGateway tries the source as the daemon itself, unless only the callers have tickets.
func (w *workspace) openGateway(ctx context.Context, source string) (*gateway, error) {
	proof, err := checkPerUser(w.options, source)
	if err != nil {
		return nil, err
	}
	if proof != connect.ByTicket {
		_, root, err := w.openFolder(ctx, source)
		if err == nil {
			err = checkPublic(source, root)
		}
		if err != nil {
			return nil, err
		}
	}
	if w.options.write {
		if _, err := cache.PrivateFolder(w.options.cacheFolder()); err != nil {
			return nil, spoolError(err)
		}
	}
	return &gateway{
		workspace: w, source: source, proof: proof, scheduler: lazy.NewScheduler(w.cache), users: map[uint32]*localUser{},
	}, nil
}

// checkPublic refuses a private root. All users share its inode, and so inotify tells any of them the names in it.
func checkPublic(source string, root *vfs.Node) error {
	if root.Mode&0o055 != 0o055 {
		return fmt.Errorf("--per-user: the names in %s cannot be kept private, and its mode is %04o; "+
			"mount a folder above it that everyone may list", source, root.Mode.Perm())
	}
	return nil
}

func (g *gateway) user(ctx context.Context, uid uint32) *localUser {
	g.mu.Lock()
	u := g.users[uid]
	g.mu.Unlock()
	if u != nil {
		return u
	}
	name, _ := connect.LoginName(context.WithoutCancel(ctx), uid) // The uid will do.
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.users[uid] == nil {
		log := g.log.With("local_user", name, "uid", uid)
		g.users[uid] = &localUser{log: log, statistics: statistics.New(log, nil)}
	}
	return g.users[uid]
}

// logIn is a session.LogIn. A user who is refused gets EACCES or EKEYEXPIRED, and finds the cause in their status.
func (g *gateway) logIn(ctx context.Context, uid, pid uint32) (*session.Session, error) {
	u, caller := g.user(ctx, uid), connect.Caller{UID: uid}
	if g.proof == connect.ByTicket {
		caller.TicketCache = variableOf(pid, "KRB5CCNAME")
	}
	s, err := g.openSession(ctx, u, caller)
	if err == nil {
		u.log.Info("logged in", "user", s.FS.User())
		g.mu.Lock()
		defer g.mu.Unlock()
		u.storeUser = s.FS.User()
		return s, nil
	} else if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	u.statistics.Failure("/", fmt.Errorf("cannot log in: %w", err))
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, syscall.EKEYEXPIRED) {
		return nil, err
	}
	return nil, syscall.EACCES
}

func (g *gateway) openSession(ctx context.Context, u *localUser, caller connect.Caller) (*session.Session, error) {
	connection := g.options.connect
	connection.Log = u.log
	st, stillValid, err := connect.OpenAs(ctx, g.source, connection, caller)
	if err != nil {
		return nil, err
	}
	o := g.fsOptions(g.source, func(ctx context.Context, url string) (store.Store, error) {
		whole, _, err := connect.OpenAs(ctx, url, connection, caller)
		return whole, err
	})
	o.Scheduler, o.Statistics = g.scheduler, u.statistics
	o.Tenant = &vfs.Tenant{Name: "uid-" + strconv.FormatUint(uint64(caller.UID), 10), Source: g.source}
	s := &session.Session{FS: vfs.New(st, o), StillValid: stillValid}
	root, err := s.FS.Lookup(ctx, "/")
	if err == nil {
		err = checkPublic(g.source, root)
	}
	if err == nil {
		s.Writer, err = g.openWriter(ctx, s.FS, g.source)
	}
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	s.Close = func() (err error) {
		if s.Writer != nil {
			err = s.Writer.Close()
		}
		return errors.Join(err, st.Close())
	}
	return s, nil
}

// variableOf returns a variable of a process's environment, or "" if that cannot be seen.
func variableOf(pid uint32, name string) string {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	for variable := range strings.SplitSeq(string(environment), "\x00") {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// reportTo tells a user of their own work. The daemon's figures would tell of the others', and are for its owner.
func (g *gateway) reportTo(about status.Mount, uid uint32) status.Report {
	u := g.user(context.Background(), uid)
	g.mu.Lock()
	about.User = u.storeUser
	g.mu.Unlock()
	summary := u.statistics.Summary(g.cache)
	if uid == 0 || uid == uint32(os.Geteuid()) {
		return about.Report(summary)
	}
	summary.Cache = cache.Stats{}
	return status.Report{Mount: about, Summary: summary, OwnOnly: true}
}

// totals adds up the figures of all users.
func (g *gateway) totals() statistics.Summary {
	total := statistics.Summary{Cache: g.cache.Stats()}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, u := range g.users {
		s := u.statistics.Summary(g.cache)
		total.FetchedBytes += s.FetchedBytes
		total.OpenedFiles += s.OpenedFiles
		total.ErrorCount += s.ErrorCount
		total.Sizing = append(total.Sizing, s.Sizing...)
	}
	return total
}
