package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"tuskfs/vfs"
)

func catCommand() *cobra.Command {
	o := oneShotOptions()
	command := &cobra.Command{
		Use:   "cat [flags] URL...",
		Short: "Write files or views to standard output, without a mount",
		Long:  "Write files or views to standard output, without a mount. A bare path is local.",
		Example: `  tuskfs cat hdfs://namenode:8020/train/part-00000.tfrecord.jsonl
  tuskfs cat orders/all-parts@rows=1-100.csv`,
		Args: cobra.MinimumNArgs(1),
		RunE: run(func(ctx context.Context, urls []string) error { return cat(ctx, o, urls) }),
	}
	o.addDecodeFlags(command.Flags())
	return command
}

func cat(ctx context.Context, o *options, urls []string) error {
	w, err := newCommandWorkspace(ctx, o)
	if err != nil {
		return err
	}
	defer w.close()
	for _, url := range urls {
		at, err := w.locate(ctx, url)
		if err != nil {
			return err
		}
		if err := copyOut(ctx, at.files, at.path); err != nil {
			return withMountCause(at.explain(err))
		}
	}
	return nil
}

func copyOut(ctx context.Context, files *vfs.FS, path string) error {
	h, err := files.Open(ctx, path)
	if err != nil {
		return err
	}
	defer h.Close()
	return h.Copy(ctx, os.Stdout)
}
