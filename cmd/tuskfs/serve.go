package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"tuskfs/cmd/tuskfs/internal/status"
	"tuskfs/mount"
	"tuskfs/mount/session"
	"tuskfs/store/connect"
	"tuskfs/vfs"
	"tuskfs/vfs/statistics"
)

// spareThreads lets requests be answered while every core decodes: Go would make them wait for a split to end.
const spareThreads = 4

// serve mounts source, calls ready, and returns once the mount has ended.
func serve(ctx context.Context, o *options, source, dir string, log *os.File, ready func()) error {
	signal.Ignore(syscall.SIGPIPE) // a log that nobody reads any more must not leave a dead mount
	dir = mount.Resolve(dir)       // fusermount follows no link
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareThreads)
	w, err := newWorkspace(ctx, o, slog.NewTextHandler(log, &slog.HandlerOptions{Level: o.logLevel}))
	if err != nil {
		return err
	}
	defer w.close()
	about := status.Mount{Source: source, Dir: dir, PID: os.Getpid(), Version: release(), Started: time.Now()}
	if log != os.Stderr {
		about.LogFile = log.Name()
	}
	settings := mount.Options{
		Name: source, AllowOther: o.allowOther, ExactSizes: o.exactSizes, NoExec: o.noExec, Writable: o.write, Log: w.log,
	}
	if o.perUser {
		return w.servePerUser(ctx, about, settings, ready)
	}
	return w.serveOneUser(ctx, about, settings, ready)
}

func (w *workspace) serveOneUser(ctx context.Context, about status.Mount, o mount.Options, ready func()) (err error) {
	files, root, err := w.openFolder(ctx, about.Source)
	if err != nil {
		return err
	}
	writer, err := w.openWriter(ctx, files, about.Source)
	if err != nil {
		return err
	} else if writer != nil {
		defer func() { err = errors.Join(err, writer.Close()) }()
	}
	about.User = files.User()
	o.Status = func(uint32) []byte { return about.Report(files.Stats()).JSON() }
	return w.serveKernel(about, files.Stats, ready, func() (*mount.Server, error) {
		return mount.Mount(&session.Session{FS: files, Writer: writer}, root, about.Dir, o)
	})
}

func (w *workspace) servePerUser(ctx context.Context, about status.Mount, o mount.Options, ready func()) error {
	g, err := w.openGateway(ctx, about.Source)
	if err != nil {
		return err
	}
	users := session.NewTable(g.logIn)
	about.User = "each caller, by " + string(g.proof)
	o.Status = func(uid uint32) []byte { return g.reportTo(about, uid).JSON() }
	err = w.serveKernel(about, g.totals, ready, func() (*mount.Server, error) { return mount.PerUser(users, about.Dir, o) })
	return errors.Join(err, users.Close())
}

// openFolder reaches the source of a mount.
func (w *workspace) openFolder(ctx context.Context, source string) (*vfs.FS, *vfs.Node, error) {
	files, err := w.open(ctx, source)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return nil, nil, fmt.Errorf("%s is not a folder; mount the folder that holds it", source)
	case isMissing(err, source) && !connect.IsURL(source):
		return nil, nil, fmt.Errorf(
			"the local folder %s does not exist; check the path, or for HDFS write hdfs://HOST:PORT/PATH", source)
	case isMissing(err, source):
		return nil, nil, fmt.Errorf("%s does not exist; check the path, or mount the folder above it", source)
	case err != nil:
		return nil, nil, err
	}
	root, err := files.Lookup(ctx, "/")
	return files, root, err
}

// isMissing tells whether err says that the source is missing, and not some file such as a keytab.
func isMissing(err error, source string) bool {
	_, path, _ := connect.Split(source)
	failed, ok := errors.AsType[*os.PathError](err)
	return ok && errors.Is(err, os.ErrNotExist) && strings.HasSuffix(failed.Path, path)
}

// serveKernel mounts by calling start, and returns once the mount has ended. totals gives the metrics.
func (w *workspace) serveKernel(
	about status.Mount, totals func() statistics.Summary, ready func(), start func() (*mount.Server, error),
) error {
	if w.options.metrics != "" {
		listener, err := net.Listen("tcp", w.options.metrics)
		if err != nil {
			return fmt.Errorf("cannot serve metrics: %w; give --metrics a free HOST:PORT of this machine", err)
		}
		defer status.ServeMetrics(listener, func() status.Report { return about.Report(totals()) }).Close()
		w.log.Info("serving metrics", "address", listener.Addr())
	}
	signals := make(chan os.Signal, 1)
	notifyOfEnd(signals) // from here on there is a mount to clean up
	server, err := start()
	if err != nil {
		return err
	}
	w.log.Info("mounted", "source", about.Source, "dir", about.Dir, "user", about.User, "version", about.Version)
	ready()
	if err := notifySystemd(); err != nil {
		w.log.Warn("cannot notify systemd", "cause", err)
	}
	go w.unmountOn(signals, about.Dir)
	server.Wait()
	w.log.Info("unmounted", "dir", about.Dir)
	return nil
}

// unmountOn unmounts at a signal. A busy mount is detached, and goes on serving the programs that still use it.
func (w *workspace) unmountOn(signals chan os.Signal, dir string) {
	<-signals
	err := mount.Unmount(dir, false)
	if errors.Is(err, mount.ErrBusy) {
		w.log.Warn("detaching; tuskfs ends when the last program lets go, or at another signal", "cause", err)
		err = mount.Unmount(dir, true)
	}
	if err != nil {
		w.log.Error("unmounting", "cause", err)
	}
	signal.Stop(signals) // so that another one ends the process
}
