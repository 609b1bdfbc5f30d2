package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"tuskfs/cmd/tuskfs/internal/progress"
	"tuskfs/mount"
)

// parallelViews is how many views are indexed at once. Each also uses all cores, where its format allows.
const parallelViews = 8

func indexCommand() *cobra.Command {
	o := defaultOptions()
	o.cacheMemory, o.indexing = 64*units.MiB, true
	command := &cobra.Command{
		Use:   "index [flags] URL...",
		Short: "Size and index views ahead of time",
		Long: `Decode views once, so that later mounts know their sizes and can seek in them. A file stands for its
default view, and a folder for all the data files under it. Each view's size and name are printed.
An interrupted run resumes.`,
		Example: `  tuskfs index hdfs:///train
  tuskfs index --index-dir hdfs:///tuskfs-index hdfs:///orders/all-parts.csv`,
		Args: cobra.MinimumNArgs(1),
		RunE: run(func(ctx context.Context, urls []string) error { return index(ctx, o, urls) }),
	}
	o.addDecodeFlags(command.Flags())
	return command
}

func index(ctx context.Context, o *options, urls []string) error {
	if o.cacheDisk == 0 && o.indexDir == "" {
		return usageError{errors.New("with --cache-disk 0, only --index-dir can keep the indexes")}
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process
	w, err := newCommandWorkspace(ctx, o)
	if err != nil {
		return err
	}
	defer w.close()
	jobs, err := w.findIndexJobs(ctx, urls)
	if err == nil {
		err = w.runIndexJobs(ctx, jobs)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted; the same command goes on from here")
	}
	if w.indexDir != nil {
		if err := w.indexDir.Wait(); err != nil {
			return fmt.Errorf("cannot share an index in %s: %w; a folder for many users needs mode 1777", o.indexDir, err)
		}
	}
	return err
}

type indexJob struct {
	location
	sourceBytes int64
}

func (w *workspace) findIndexJobs(ctx context.Context, urls []string) ([]indexJob, error) {
	var all []indexJob
	for _, url := range urls {
		at, err := w.locate(ctx, url)
		if err != nil {
			return nil, err
		}
		if err := refuseMounted(at); err != nil {
			return nil, err
		}
		jobs, err := at.files.IndexJobs(ctx, at.path)
		if err != nil {
			return nil, at.explain(err)
		}
		for _, job := range jobs {
			all = append(all, indexJob{at.below(job.Path), job.SourceBytes})
		}
	}
	return all, nil
}

// refuseMounted refuses a path in a mount, where views look like files that need no index.
func refuseMounted(at location) error {
	if !strings.HasPrefix(at.root, "file:") {
		return nil
	}
	path := mount.Resolve(at.path)
	dir := mountAbove(path)
	if daemon, err := readStatus(dir); err == nil {
		return fmt.Errorf("%s is in a mount; index it at its source: %s",
			at.url, strings.TrimSuffix(daemon.Source, "/")+cmp.Or(strings.TrimPrefix(path, dir), "/"))
	}
	return nil
}

// runIndexJobs prints each result as it comes. A failure does not stop the other jobs.
func (w *workspace) runIndexJobs(ctx context.Context, jobs []indexJob) error {
	var total int64
	for _, job := range jobs {
		total += job.sourceBytes
	}
	var done, failures atomic.Int64
	bar := progress.Start(os.Stderr, total, func() int64 { return done.Load() + w.sizingBytes() })
	defer bar.Stop()
	var group errgroup.Group
	group.SetLimit(parallelViews)
	for _, job := range jobs {
		group.Go(func() error {
			view, size, err := job.files.Index(ctx, job.path)
			done.Add(job.sourceBytes)
			if err != nil && ctx.Err() == nil {
				failures.Add(1)
				bar.Above(func() { complain(job.explain(err).Error()) })
			} else if err == nil && view != "" {
				bar.Above(func() { fmt.Printf("%d\t%s\n", size, oneLine(job.below(view).url)) })
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || failures.Load() == 0 {
		return err
	}
	return reported(exitFailure)
}

// sizingBytes tells how much the passes under way have fetched.
func (w *workspace) sizingBytes() (fetched int64) {
	for _, files := range w.roots {
		for _, pass := range files.Stats().Sizing {
			fetched += pass.Fetched
		}
	}
	return fetched
}
