package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"tuskfs/decoders/formattest"
)

// A tool is a bash script that reads the file $F in its working folder. $PLAIN is a plain copy, $TMP an empty
// folder, and $BIN holds the programs that buildTools makes.
type tool struct{ name, script string }

// sizingTools go wrong if stat gives a guess.
func sizingTools() []tool {
	return []tool{
		{"tar", `tar cf - $F | tar xOf -`},
		{"rsync", `rsync $F $TMP && cat $TMP/$F`},
		{"cp", `cp $F $TMP && cat $TMP/$F`},
		{"cmp", `cmp -s $F $PLAIN && echo same`},
		{"tac", `tac $F`},
		{"tail", `tail -n 3 $F`},
		{"wc", `wc -c $F`},
		{"split", `split -n 3 $F $TMP/ && cd $TMP && wc -c * && cat *`},
		{"test", `env test -s $F && echo full`},
		{"rg", `rg --mmap row1999 $F`},
		{"busybox-cat", `busybox cat $F`},
		{"header-then-sendfile", `{ read -r header; ls -l $F >/dev/null; busybox cat; } <$F`},
		{"uutils-cat", `coreutils cat $F | cat`},
		{"go-copy", `$BIN/serve $F`},
		{"java", `java -XX:TieredStopAtLevel=1 -cp $BIN Length $F`},
		{"copyfile", `$PY -c "import shutil; shutil.copyfile('$F', '$TMP/copy')" && cat $TMP/copy`},
		{"mmap", `$PY -c "import mmap, os; print(mmap.mmap(os.open('$F', 0), 0, prot=mmap.PROT_READ)[:].decode())"`},
		{"seek-end", `$PY -c "import os; print(os.lseek(os.open('$F', 0), 0, os.SEEK_END))"`},
		{"seek-hole", `$PY -c "import os; print(os.lseek(os.open('$F', 0), 0, os.SEEK_HOLE))"`},
		{"duckdb", `$PY -c "import duckdb; print(duckdb.execute(\"from '$F'\").fetchall())"`},
		{"polars", `$PY -c "import polars; print(polars.read_ndjson('$F').rows())"`},
		{"pandas", `$PY -c "import pandas; print(pandas.read_json('$F', lines=True).to_csv())"`},
	}
}

// streamingTools cover each program that is not told the size, in the ways of use most likely to want it.
func streamingTools() []tool {
	return []tool{
		{"cat", `cat $F`},
		{"cat-to-file", `cat $F >$TMP/copy && cat $TMP/copy`},
		{"head", `head -n 1500 $F`},
		{"head-all-but-lines", `head -n -3 $F`},
		{"head-all-but-bytes", `head -c -3 $F`},
		{"head-then-cat", `{ head -n 1 >/dev/null; cat; } <$F`},
		{"less", `less $F`},
		{"more", `more $F </dev/null`},
		{"grep", `grep 'row1.*9\.' $F`},
		{"grep-patterns", `grep -cFf $F $PLAIN`},
		{"gawk", `gawk '{ print NR, $4 }' $F`},
		{"mawk", `mawk '{ print NR, $4 }' $F`},
		{"sed", `sed -n '1p;$p' $F`},
		{"jq", `jq -c .id $F`},
		{"jq-rawfile", `jq -n --rawfile all $F '$all | length'`},
		{"cut", `cut -d , -f 1 $F`},
		{"bash", `[ -s $F ] && mapfile lines <$F && echo "${#lines[@]} $(<$F)"`},
		{"dash", `dash -c "[ -s $F ] && read -r line <$F && echo \$line"`},
		// Some systems install these under the names of GNU's programs.
		{"busybox-as-cat", `$BIN/busybox/cat $F`},
		{"busybox-as-head", `$BIN/busybox/head -n -3 $F`},
		{"busybox-as-awk", `$BIN/busybox/awk '{ print NR, $4 }' $F`},
		{"busybox-as-grep", `$BIN/busybox/grep row19 $F`},
		{"busybox-as-sed", `$BIN/busybox/sed -n '$p' $F`},
		{"uutils-as-cat", `$BIN/coreutils/cat $F | cat`},
		{"uutils-as-head", `$BIN/coreutils/head -n 1500 $F`},
		{"uutils-as-head-all-but-bytes", `$BIN/coreutils/head -c -3 $F`},
		{"uutils-as-head-all-but-lines", `$BIN/coreutils/head --lines=-3 $F`},
		{"uutils-as-cut", `$BIN/coreutils/cut -d , -f 1 $F`},
	}
}

const (
	toolSource = "part.tfrecord"
	toolView   = toolSource + ".jsonl"
)

// A toolbox runs tools on views that nothing has read.
type toolbox struct {
	*site
	bin, plain string
}

func TestTools(t *testing.T) {
	t.Parallel()
	formattest.Python(t)
	data := newSpecimen(1, manyRecords)
	b := toolbox{newSite(t, nil, "--metadata-ttl=1h"), buildTools(t), t.TempDir()}
	check(t, os.WriteFile(filepath.Join(b.plain, toolView), data.view, 0o644))
	for _, tool := range append(sizingTools(), streamingTools()...) {
		t.Run(tool.name, func(t *testing.T) {
			name := tool.name + "/" + toolSource
			b.put(t, tree{"alone/" + name: data.source, "racing/" + name: data.source})
			want := []byte(succeed(t, b.command(t, tool, b.plain)))
			if len(want) == 0 {
				t.Fatal("the tool prints nothing")
			}
			formattest.Equal(t, "alone", []byte(succeed(t, b.command(t, tool, b.Path("alone/"+tool.name)))), want)
			formattest.Equal(t, "racing with ls -l", []byte(b.race(t, tool)), want)
		})
	}
}

func buildTools(t *testing.T) string {
	needPrograms(t, "rsync", "rg", "busybox", "coreutils", "javac", "less", "more", "gawk", "mawk", "jq", "dash")
	if bin := os.Getenv(prebuilt); bin != "" {
		return bin
	}
	bin := t.TempDir()
	succeed(t, command(t, "./testdata/build-tools", bin))
	return bin
}

// toolCommand prepares a tool to run in dir, with $TMP and $PY set.
func toolCommand(t *testing.T, tool tool, dir string, args ...string) *exec.Cmd {
	cmd := shell(t, dir, tool.script, args...)
	cmd.Env = append(cmd.Env, "TMP="+publicDir(t), "PY="+formattest.Python(t))
	return cmd
}

func (b toolbox) command(t *testing.T, tool tool, dir string) *exec.Cmd {
	cmd := toolCommand(t, tool, dir)
	cmd.Env = append(cmd.Env, "F="+toolView, "PLAIN="+filepath.Join(b.plain, toolView), "BIN="+b.bin)
	return cmd
}

// race runs ls -l while the tool waits for its first bytes, and then again and again until the tool has ended.
func (b toolbox) race(t *testing.T, tool tool) string {
	view := "racing/" + tool.name + "/" + toolView
	b.Shell(t, `ls -l "$1"`, view)
	blocked, release := b.hold("dn")
	defer release()
	wait := launch(t, b.command(t, tool, filepath.Dir(b.Path(view))))
	eventually(t, "the tool waits for data", blocked)
	b.Shell(t, `ls -l "$1"`, view)
	stop := b.keepListing(t, view)
	release()
	result := wait()
	stop()
	if result.Code != 0 {
		t.Fatalf("racing with ls -l: exit status %d\n%s", result.Code, result.Stderr)
	}
	return result.Stdout
}

// keepListing runs ls -l on a name until stop.
func (s *site) keepListing(t *testing.T, name string) (stop func()) {
	flag := filepath.Join(publicDir(t), "stop")
	wait := launch(t, shell(t, s.Dir, `until [ -e "$2" ]; do ls -l "$1" "$1" "$1" "$1" >/dev/null; done`, name, flag))
	return func() {
		check(t, os.WriteFile(flag, nil, 0o644))
		same(t, "ls -l", wait(), outcome{})
	}
}
