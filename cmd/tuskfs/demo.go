package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tuskfs/cmd/tuskfs/internal/demo"
	"tuskfs/mount"
)

// samplesPrefix starts the name of the folder that a demo's daemon keeps the samples in.
const samplesPrefix = "tuskfs-samples-"

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Mount built-in sample datasets and show what tuskfs does; needs no cluster",
		Long: `Mount small built-in datasets on DIR, run a few commands on them, and leave them mounted.
DIR defaults to /tmp/tuskfs-demo. If it is missing, it is made, and removed again after unmounting.`,
		Args: cobra.MaximumNArgs(1),
		RunE: run(func(ctx context.Context, args []string) error {
			dir, err := demoFolder(args)
			if err != nil {
				return err
			}
			if isDaemon() {
				return serveDemo(ctx, dir)
			}
			if err := mountDemo(dir); err != nil {
				return err
			}
			return demo.Tour(ctx, os.Stdout, dir, programName())
		}),
	}
}

// demoFolder returns the folder that was named, or else one that no other user has taken.
func demoFolder(args []string) (string, error) {
	if len(args) > 0 {
		return filepath.Abs(args[0])
	}
	name := filepath.Join(os.TempDir(), "tuskfs-demo")
	for _, dir := range []string{name, fmt.Sprint(name, "-", os.Geteuid())} {
		info, err := os.Lstat(dir)
		if err == nil && info.IsDir() && isOwn(info) || err != nil && !errors.Is(err, os.ErrPermission) {
			return dir, nil
		}
	}
	return "", fmt.Errorf("%s is taken; name a folder, as in: tuskfs demo DIR", name)
}

// mountDemo leaves an earlier demo as it is, and replaces a dead one.
func mountDemo(dir string) error {
	earlier, err := readStatus(dir)
	if err == nil && strings.HasPrefix(filepath.Base(earlier.Source), samplesPrefix) {
		return nil
	}
	if errors.Is(err, errDead) {
		if err := mount.Unmount(dir, true); err != nil {
			return err
		}
	}
	if err := mount.CheckFUSE(); err != nil {
		return err
	}
	return startDaemon()
}

func serveDemo(ctx context.Context, dir string) error {
	if err := os.Mkdir(dir, 0o755); err == nil {
		defer os.Remove(dir) //nolint:errcheck // it is in use again
	} else if !errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%w; name a folder that you can write", err)
	}
	if err := mount.Check(dir, false); err != nil {
		return err
	}
	samples, err := os.MkdirTemp("", samplesPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(samples) //nolint:errcheck // nobody is left to tell
	if err := demo.Unpack(samples); err != nil {
		return err
	}
	o := defaultOptions()
	o.cacheDisk = 0 // the next demo's files are new ones
	return serveAsDaemon(ctx, o, "file://"+samples, dir)
}

// programName returns what the user types to run this program.
func programName() string {
	if strings.Contains(os.Args[0], "/go-build") {
		return "go run ./cmd/tuskfs"
	}
	return os.Args[0]
}
