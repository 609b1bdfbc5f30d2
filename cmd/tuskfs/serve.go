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
	"tuskfs/store/connect"
	"tuskfs/vfs"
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
	files, root, err := w.openFolder(ctx, source)
	if err != nil {
		return err
	}
	about := status.Mount{
		Source: source, Dir: dir, User: files.User(), PID: os.Getpid(), Version: release(), Started: time.Now(),
	}
	if log != os.Stderr {
		about.LogFile = log.Name()
	}
	report := func() status.Report { return about.Report(files.Stats()) }
	if o.metrics != "" {
		listener, err := net.Listen("tcp", o.metrics)
		if err != nil {
			return fmt.Errorf("cannot serve metrics: %w; give --metrics a free HOST:PORT of this machine", err)
		}
		defer status.ServeMetrics(listener, report).Close()
		w.log.Info("serving metrics", "address", listener.Addr())
	}
	return w.serveKernel(ctx, files, root, about, report, ready)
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

func (w *workspace) serveKernel(
	ctx context.Context, files *vfs.FS, root *vfs.Node, about status.Mount, report func() status.Report, ready func(),
) (err error) {
	writer, err := w.openWriter(ctx, files, about.Source)
	if err != nil {
		return err
	} else if writer != nil {
		defer func() { err = errors.Join(err, writer.Close()) }()
	}
	signals := make(chan os.Signal, 1)
	notifyOfEnd(signals) // from here on there is a mount to clean up
	server, err := mount.Mount(files, root, about.Dir, mount.Options{
		Name: about.Source, User: about.User, AllowOther: w.options.allowOther, ExactSizes: w.options.exactSizes,
		Status: func() []byte { return report().JSON() }, Log: w.log, Writer: writer, NoExec: w.options.noExec,
	})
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
