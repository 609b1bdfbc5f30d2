package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/e2e/cluster"
)

// writeImages writes the same images as files, as TFRecords and as Parquet. Each has its number as its label.
const writeImages = `
import os, numpy, pyarrow, pyarrow.parquet, tensorflow as tf
from PIL import Image
rng, images = numpy.random.default_rng(1), []
for folder in "files", "tfrecords", "parquet":
    os.mkdir(folder)
for n in range(1, 91):
    name = f"files/{n}." + ["jpg", "png", "gif", "webp", "bmp", "tiff"][n % 6]
    Image.fromarray(rng.integers(0, 256, (40 + n, 120, 3), "uint8")).save(name)
    images.append(open(name, "rb").read())
for part, compression in enumerate(["", "GZIP", ""]):
    with tf.io.TFRecordWriter(f"tfrecords/part-{part}", compression) as out:
        for i in range(30 * part, 30 * part + 30):
            example = tf.train.Example()
            example.features.feature["image/encoded"].bytes_list.value.append(images[i])
            example.features.feature["label"].int64_list.value.append(i + 1)
            out.write(example.SerializeToString())
table = pyarrow.table({"image/encoded": images, "label": range(1, 91)})
pyarrow.parquet.write_table(table, "parquet/images.parquet", row_group_size=40)
`

const compareImages = `
import glob, os, sys
from PIL import Image
names = glob.glob(sys.argv[1] + "/*/image/encoded.*")
for name in names:
    original = "files/" + name.split("/")[-3] + os.path.splitext(name)[1]
    assert open(name, "rb").read() == open(original, "rb").read(), name
    assert os.path.getsize(name) == os.path.getsize(original), name
    assert Image.open(name).tobytes() == Image.open(original).tobytes(), name
print(len(names))
`

func TestImagesInRecords(t *testing.T) {
	t.Parallel()
	cluster.Shared(t)
	local := publicDir(t)
	succeed(t, python(t, local, writeImages))
	d := mountCopyOf(t, local)
	same(t, "a shuffled epoch", runExample(t, d, "image_loader.py", "tfrecords", "4"), "90 images with 90 labels\n")
	for _, folder := range []string{"tfrecords/all-parts.records", "parquet/images.parquet.records"} {
		same(t, folder, d.Python(t, compareImages, folder), "90\n")
	}
	succeed(t, shell(t, local, `tuskfs cat tfrecords/part-2.records/6/image/encoded.jpg | cmp - files/66.jpg`))
}

// isCached tells whether the kernel can follow a path without asking the mount.
func isCached(t *testing.T, name string) bool {
	t.Helper()
	const resolveCached = 0x20
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: resolveCached})
	if errors.Is(err, syscall.EAGAIN) {
		return false
	}
	check(t, err)
	check(t, unix.Close(fd))
	return true
}

func TestMillionRecords(t *testing.T) {
	t.Parallel()
	const records, walked = 1_000_000, 5000
	local := publicDir(t)
	succeed(t, python(t, local, `
import pyarrow, pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.table({"n": range(1, 1_000_001)}), "f.parquet")`))
	d := mountLocal(t, local, "--metadata-ttl=1h")
	before, folder := d.Status(t).HeapBytes, openForTest(t, d.Path("f.parquet.records"))
	for listed := 0; ; {
		names, err := folder.Readdirnames(10_000)
		if errors.Is(err, io.EOF) {
			same(t, "the records listed", listed, records)
			break
		}
		check(t, err)
		listed += len(names)
		same(t, "the last name so far", names[len(names)-1], strconv.Itoa(listed))
	}
	// The promise is 256 MiB for all that is not the cache. A node or an inode for each record would take more.
	if grown := d.Status(t).HeapBytes - before; grown > 128<<20 {
		t.Errorf("the open listing takes %d MiB", grown>>20)
	}

	file := func(n int) string { return fmt.Sprintf("f.parquet.records/%d/n.json", n) }
	for n := records - walked; n <= records; n++ {
		same(t, file(n), string(d.Read(t, file(n))), fmt.Sprintln(n))
	}
	eventually(t, "the kernel has forgotten the first record", func() bool { return !isCached(t, d.Path(file(records-walked))) })
	same(t, "whether it still has the last", isCached(t, d.Path(file(records))), true)
}

func TestRecordsOfAReplacedFile(t *testing.T) {
	t.Parallel()
	s := newSite(t, tree{"d/f": newSpecimen(1, 9).source}, "--metadata-ttl=1h")
	for i, record := range []string{"d/f.records/7", "d/all-parts.records/7"} {
		folder := must(os.OpenRoot(s.Path(record)))(t)
		defer folder.Close()
		before := must(folder.ReadFile("text.txt"))(t)
		replacement := newSpecimen(i+2, 9)
		s.put(t, tree{"d/f": replacement.source})
		for _, name := range []string{"text.txt", "id.json"} {
			if got, err := folder.ReadFile(name); !errors.Is(err, syscall.ESTALE) {
				t.Errorf("the open %s gives %q and %v for %s", record, got, err, name)
			}
		}
		line := fmt.Sprintf(`{"id":[6],"text":["%s"]}`, s.Read(t, record+"/text.txt"))
		same(t, "whether the path leads to the new record", strings.Contains(string(replacement.view), line), true)
		same(t, "whether that differs", strings.Contains(line, string(before)), false)
	}
}

func TestRecordsOnAWritableMount(t *testing.T) {
	t.Parallel()
	s := newSite(t, tree{"f": newSpecimen(1, 3).source}, "--write")
	same(t, "the output", s.Shell(t, `
		cat f.records/1/id.json; cp f@.records/2/id.json copy; cat copy
		for change in 'rm -f f@.records/1/id.json' 'mkdir f@.records/9' 'cp copy f@.records/1/id.json' 'rmdir f@.records/1'; do
			$change 2>&1 | grep -o 'not permitted' || true
		done
		mkdir f.records; cp copy f.records/1; ls f.records; cat f.records/1`),
		"[0]\n[1]\n"+strings.Repeat("not permitted\n", 4)+"1\n[1]\n")
}
