package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"tuskfs/mount"
	"tuskfs/store/connect"
)

func mountCommand() *cobra.Command {
	o := defaultOptions()
	command := &cobra.Command{
		Use:   "mount [flags] SOURCE DIR",
		Short: "Mount a cluster or a folder of it",
		Long: `Mount SOURCE on the folder DIR, and return once the mount answers.

SOURCE is hdfs://namenode:8020/path, hdfs://nameservice/path, hdfs:///path for the cluster in
Hadoop's configuration, or a viewfs://, webhdfs://, swebhdfs:// or file:/// URL.`,
		Example: `  tuskfs mount hdfs://namenode:8020/ /mnt/h
  less /mnt/h/train/part-00000.tfrecord.jsonl`,
		Args: cobra.ExactArgs(2),
		RunE: run(func(ctx context.Context, args []string) error { return mountAt(ctx, o, args[0], args[1]) }),
	}
	o.addMountFlags(command.Flags())
	return command
}

func mountAt(ctx context.Context, o *options, source, dir string) error {
	if isDaemon() {
		return serveAsDaemon(ctx, o, source, dir)
	}
	if err := checkArguments(o, source, dir); err != nil {
		return err
	}
	if err := mount.Check(dir, o.allowOther || o.perUser); err != nil {
		return err
	}
	if o.foreground {
		log, err := o.openLog()
		if err != nil {
			return err
		}
		return serve(ctx, o, source, dir, log, func() { printHints(o, dir) })
	}
	if err := startDaemon(); err != nil {
		return err
	}
	printHints(o, dir)
	return nil
}

// checkArguments refuses what cannot go together. A daemon that used its own mount would wait for itself.
func checkArguments(o *options, source, dir string) error {
	root, path, err := connect.Split(source)
	switch {
	case err != nil:
		return asUsage(err)
	case connect.IsURL(dir):
		return usageError{errors.New("the source comes first, and then the local folder to mount it on")}
	case strings.HasPrefix(root, "file:") && holds(path, dir):
		return fmt.Errorf("%s is inside the source %s; mount on a folder outside it", dir, source)
	case (o.cacheDisk > 0 || o.write) && holds(dir, o.cacheFolder()):
		return fmt.Errorf("a mount on %s would hide the cache folder %s; mount on an empty folder, or give --cache-dir",
			dir, o.cacheFolder())
	case o.perUser:
		_, err = checkPerUser(o, source)
	}
	return err
}

// holds tells whether path is folder or lies below it.
func holds(folder, path string) bool {
	relative, err := filepath.Rel(mount.Resolve(folder), mount.Resolve(path))
	return err == nil && filepath.IsLocal(relative)
}

// printHints tells a person how to reach views, since they are not listed.
func printHints(o *options, dir string) {
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return
	}
	if !o.listViews {
		fmt.Printf(`Mounted on %[1]s. Views are not listed; they open by name:
  less %[1]s/PATH/FILE.jsonl       one data file, decoded (also .csv, .txt, .info.json)
  grep -r WORD %[1]s/PATH/.views   every file under a folder, decoded
`, dir)
	}
	if o.write {
		fmt.Println(mount.BareNamesNote)
	}
}
