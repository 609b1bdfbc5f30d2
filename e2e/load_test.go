package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"tuskfs/e2e/cluster"
)

// copies returns count files with the same bytes, named by a format.
func copies(format string, count int, data []byte) tree {
	files := tree{}
	for i := range count {
		files[fmt.Sprintf(format, i)] = data
	}
	return files
}

func TestLoadOfStreamsReadInTurn(t *testing.T) {
	t.Parallel()
	const files, step = 200, 128 << 10
	var text, packed bytes.Buffer
	for random := rand.New(rand.NewPCG(1, 1)); text.Len() < 1<<20; {
		fmt.Fprintf(&text, "%x\n", random.Uint64())
	}
	w := must(zstd.NewWriter(&packed, zstd.WithWindowSize(8<<20)))(t)
	must(w.ReadFrom(bytes.NewReader(text.Bytes())))(t)
	check(t, w.Close())
	s := newSite(t, copies("%d.zst", files, packed.Bytes()), "--cache-memory=64MiB")

	var views []*os.File
	for i := range files {
		views = append(views, openForTest(t, s.Path(fmt.Sprintf("%d.zst.txt", i))))
	}
	fetched := s.fetched(t, func() {
		got := make([]byte, step)
		for rest := text.Bytes(); len(rest) > 0; rest = rest[min(step, len(rest)):] {
			for i, view := range views {
				if n, _ := io.ReadFull(view, got); !bytes.Equal(got[:n], rest[:min(step, len(rest))]) {
					t.Fatalf("view %d is wrong %d bytes before its end", i, len(rest))
				}
			}
		}
	})
	if fetched > files*packed.Len()*3/2 {
		t.Errorf("fetched %d bytes of %d", fetched, files*packed.Len())
	}
}

func TestLoadOfParquetViewsReadAtOnce(t *testing.T) {
	t.Parallel()
	const files = 200
	dir := t.TempDir()
	succeed(t, python(t, dir, `
import numpy as np, pyarrow as pa, pyarrow.parquet as pq
numbers = np.random.default_rng(0).integers(0, 1 << 60, (4, 16_000))
pq.write_table(pa.table({f"c{i}": column for i, column in enumerate(numbers)}), "f")`))
	source := must(os.ReadFile(dir + "/f"))(t)
	want := succeed(t, command(t, binary(t), "cat", dir+"/f.jsonl"))
	s := prepareSite(t, cluster.Shared(t), copies("%d", files, source), "--cache-memory=16MiB")
	s.Start(t)

	fetched := s.fetched(t, func() {
		var readers sync.WaitGroup
		for i := range files {
			readers.Go(func() {
				if got, err := readUnsized(s.Path(fmt.Sprintf("%d.jsonl", i))); err != nil || string(got) != want {
					t.Errorf("view %d: %v, or other bytes", i, err)
				}
			})
			if i == files/2 {
				s.proxy.Drop("dn1")
			}
		}
		readers.Wait()
	})
	if fetched > files*len(source)*3/2 {
		t.Errorf("fetched %d bytes of %d", fetched, files*len(source))
	}
}
