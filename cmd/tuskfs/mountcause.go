package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"tuskfs/mount"
)

// withMountCause adds the cause to the bare errno of a local file, if that lies in a mount whose daemon has noted one.
func withMountCause(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return err
	}
	dir := mountAbove(failed.Path)
	report, unreadable := readStatus(dir)
	if unreadable != nil {
		return err
	}
	inside := strings.TrimPrefix(mount.Resolve(failed.Path), dir)
	for _, problem := range slices.Backward(report.Errors) {
		if problem.Path == inside {
			return fmt.Errorf("%w; the mount on %s says: %s", err, dir, problem.Cause)
		}
	}
	return err
}
