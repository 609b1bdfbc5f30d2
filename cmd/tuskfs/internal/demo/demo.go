// Package demo holds small synthetic datasets, and a tour of them. scripts/demo_data.py remakes the datasets.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

//go:embed all:data
var data embed.FS

// Unpack writes the datasets into an empty folder.
func Unpack(dir string) error {
	files, err := fs.Sub(data, "data")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// tour is a shell script that shows each of its commands before it runs it.
const tour = `
show() { printf '\n# %s\n$ %s\n' "$1" "$2" && eval "$2"; }
show 'The files as TensorFlow, Spark, Hadoop, Avro and Delta Lake wrote them.' 'ls -d */part-* orders/*/part-*'
show 'Add .jsonl to a name to read its records.' 'head -n 3 train/part-00000.tfrecord.jsonl'
show 'A whole partitioned folder as one table.' 'head -n 4 orders/all-parts.csv'
show 'A Delta table, as it is now and as it first was.' 'cat stock/all-parts.csv stock/all-parts@version=0.csv'
show 'Search every format at once.' 'grep -r 北京 .views'
typed='Add .parquet or .arrow to load any of them with its types.'
load='import pandas; print(pandas.read_parquet("events/all-parts.parquet").dtypes)'
if python3 -c 'from importlib.util import find_spec; assert find_spec("pandas") and find_spec("pyarrow")' 2>/dev/null
then show "$typed" "python3 -c '$load'"
else printf '\n# %s With pandas and pyarrow installed:\n# %s\n' "$typed" "python3 -c '$load'"
fi
`

const nextSteps = `
Try next:
  cd %[1]s
  less events/part-00000.avro.jsonl
  cat 'shops/part-00000.orc@cols=city+sells@rows=1-3.csv'
  cat counts/part-00000.info.json
  ls -lR images/all-parts.records/1

When you are done, leave that folder and run:
  %[2]s unmount %[1]s
`

// Tour runs a few commands in dir, where the datasets are mounted, and shows them with their output.
// program is what the user types to run tuskfs.
func Tour(ctx context.Context, w io.Writer, dir, program string) error {
	// The shell enters dir itself: a child that waits on a mount before its exec would hold up this process.
	script := `printf 'The sample datasets are mounted.\n\n$ cd %s\n' "$2"; cd "$1"` + tour
	shell := exec.CommandContext(ctx, "/bin/sh", "-ec", script, "sh", dir, quote(dir))
	shell.Stdout, shell.Stderr = w, w
	if err := shell.Run(); err != nil {
		return fmt.Errorf("the tour stopped: %w; to unmount, run: %s unmount %s", err, program, quote(dir))
	}
	_, err := fmt.Fprintf(w, nextSteps, quote(dir), program)
	return err
}

// quote spells a word so that it can be pasted into a shell.
func quote(word string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
