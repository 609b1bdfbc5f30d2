package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tuskfs/store/storetest"
	"tuskfs/vfs/statistics"
)

// copiers copy the folder $1 into the working folder, and pass over or refuse a name that is taken.
func copiers() []tool {
	return []tool{
		{"cp", `cp -rn "$1/." .`},
		{"rsync", `rsync -r --ignore-existing "$1/" .`},
		{"tar", `tar -C "$1" -c . | tar -xm --no-same-owner --skip-old-files`},
		{"mv", `cp -r "$1" "$TMP/all"; for f in "$TMP"/all/*; do mv -n "$f" . 2>/dev/null || true; done`},
		{"mv-inside", `mkdir in; for f in "$1"/*; do cp -r "$f" in/x; mv -nT in/x "${f##*/}" || true; rm -rf in/x; done
			rmdir in`},
		{"test", `for f in "$1"/*; do [ -e "${f##*/}" ] || ls "${f##*/}" 2>/dev/null || cp -r "$f" .; done`},
		{"append", `mkdir a.avro.csv; cp "$1"/a.avro.csv/* a.avro.csv
			for f in "$1"/*; do [ -d "$f" ] || [ -s "${f##*/}" ] || cat "$f" >> "${f##*/}"; done`},
		{"git", `export GIT_{AUTHOR,COMMITTER}_{NAME=a,EMAIL=a@localhost} HOME=$TMP
			cp -r "$1" "$TMP/r"; git -C "$TMP/r" init -q; git -C "$TMP/r" add .; git -C "$TMP/r" commit -qm all
			git clone -q --template= "$TMP/r" clone; rm -rf ./clone/.git; mv clone/* .; rmdir clone`},
		{"python", `"$PY" -c 'import os, shutil, sys
for e in os.scandir(sys.argv[1]):
    if os.path.exists(e.name): continue
    if e.is_dir(): shutil.copytree(e.path, e.name)
    else: open(e.name, "xb").write(open(e.path, "rb").read())' "$1"`},
	}
}

// namesakes are real files that have the names of views of the sources.
func namesakes(t *testing.T) (sources, others tree) {
	avro := must(os.ReadFile("../decoders/avro/testdata/basic-null.avro"))(t)
	sources = tree{"a.bin": storetest.Data(1, 99), "a.avro": avro, "f.gz": gzipOf(t, []byte("view\n")), "x@y": {1}}
	others = tree{}
	for _, name := range []string{
		"a.bin.info.json", "a.avro.schema.json", "a.avro.jsonl", "a.avro.csv/inside", "f.gz.txt", "x@y.info.json",
		"all-parts.txt", "a.bin@host.txt",
	} {
		others[name] = []byte("the real " + name)
	}
	return sources, others
}

func TestCopiesLoseNothingToViews(t *testing.T) {
	needPrograms(t, "rsync", "git")
	w, samples := mountShared(t), publicDir(t)
	sources, others := namesakes(t)
	for _, files := range []tree{sources, others} {
		for name, data := range files {
			storetest.Folder(samples).Put(t, "/"+name, data)
		}
	}
	for _, copier := range copiers() {
		t.Run(copier.name, func(t *testing.T) {
			w := w.sub(t, copier.name)
			for name, data := range sources {
				w.write(t, name, string(data))
			}
			stop := filepath.Join(publicDir(t), "stop")
			reading := launch(t, shell(t, w.Dir, `until [ -e "$1" ]; do
				cat a.bin.info.json a.avro.{schema.json,jsonl,csv} f.gz.txt{,,,} x@y.info.json &>/dev/null || true; done`, stop))
			cmd := toolCommand(t, copier, w.Dir, samples)
			result := attempt(t, cmd)
			check(t, os.WriteFile(stop, nil, 0o644))
			reading()
			same(t, "the copy", result, outcome{})
			equalTrees(t, "the mount", w.Dir, samples)
		})
	}
}

func TestViewsOnAWritableMount(t *testing.T) {
	needPrograms(t, "less", "more", "rg", "jq")
	w := mountShared(t)
	w.write(t, "f.gz", string(gzipOf(t, []byte("1\n"))))
	for _, reader := range []string{
		"cat", "less", "more", "head", "tail", "tac", "nl", "od -c", "cut -c1", "grep 1", "rg 1", "wc -l", "jq .",
	} {
		if got := w.Shell(t, reader+" f.gz.txt </dev/null"); !strings.Contains(got, "1") {
			t.Errorf("%s prints %q", reader, got)
		}
	}
	for _, name := range []string{"f.gz@.txt", ".views/f.gz.txt", "all-parts@.txt", ".views/all-parts.txt"} {
		same(t, name, string(w.Read(t, name)), "1\n")
	}
	same(t, "a test after a reader", w.Shell(t, `cat f.gz.txt; [ -e f.gz.txt ] || echo free`), "1\nfree\n")
	advice := func(p statistics.Problem) bool { return strings.Contains(p.Cause, "use f.gz@.txt or .views/f.gz.txt") }
	same(t, "the status gives advice", slices.ContainsFunc(w.Status(t).Errors, advice), true)
	same(t, "the log says so at the start", strings.Contains(w.Log(t), "FILE@.jsonl"), true)

	w.Shell(t, `chmod 200 f.gz; echo a > f.gz.txt; echo b > f.gz@host.txt; chmod 600 f.gz; rm f.gz.txt f.gz@host.txt`)
	listing := mountHDFS(t, &w.cluster.Entrance, w.folder, "--write", "--list-views")
	same(t, "--list-views", listing.Shell(t, `ls; sort *.txt`), "f.gz\nf.gz@.txt\n1\n")
}
