package store_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

// writeContract writes small blocks, so that small files have several.
func writeContract(t *testing.T, c *cluster.Cluster, except ...string) {
	o := connect.Options{HadoopConf: overriding(t, c.ConfDir, "dfs.blocksize=256k")}
	storetest.RunWrites(t, func(t *testing.T) store.Writable {
		return open(t, c.URL(c.TempDir(t)), o).(store.Writable)
	}, except...)
}

// A syncedContent asks to be forced to disk.
type syncedContent struct{ io.ReaderAt }

func (syncedContent) WantsSync() bool { return true }

// checkSyncs writes a small file with and without a sync, and counts the replicas that DataNodes force to disk.
func checkSyncs(t *testing.T, c *cluster.Cluster, dir string, replicas int64) {
	s, data := open(t, c.URL(dir), connect.Options{}).(store.Writable), storetest.Data(1, 1000)
	// syncs does a step, and tells whether it has reached the disks.
	syncs := func(step func() error) (bool, error) {
		before := c.Syncs(t)
		err := step()
		return c.Syncs(t) >= before+replicas, err
	}
	for name, content := range map[string]io.ReaderAt{
		"/synced": syncedContent{bytes.NewReader(data)}, "/unsynced": bytes.NewReader(data),
	} {
		u, err := s.Create(t.Context(), name, store.Perm{Mode: 0o644})
		if err != nil {
			t.Fatal(err)
		}
		atOnce, err := syncs(func() error { return u.Send(t.Context(), name, content) })
		if u.Close(); err != nil || atOnce != store.WantsSync(content) {
			t.Errorf("sending %s: synced is %v, %v", name, atOnce, err)
		}
		later, err := syncs(func() error {
			return s.Sync(t.Context(), name, store.Addition{ID: u.Info().ID, Size: int64(len(data)), Name: "sync" + name})
		})
		// Sync may leave the work to its caller, but must not claim to have done it.
		if refused := errors.Is(err, errors.ErrUnsupported); err != nil && !refused || atOnce == (later || refused) {
			t.Errorf("syncing %s: synced is %v, %v", name, later, err)
		}
		storetest.Holds(t, s, name, data)
		c.Remove(t, dir+name)
	}
}

func TestWriteContract(t *testing.T) {
	t.Run("local", func(t *testing.T) {
		storetest.RunWrites(t, func(t *testing.T) store.Writable {
			return open(t, "file://"+t.TempDir(), connect.Options{}).(store.Writable)
		})
	})
	t.Run("hdfs", func(t *testing.T) { writeContract(t, cluster.Shared(t)) })
}
