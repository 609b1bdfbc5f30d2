package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tuskfs/decoders/formattest"
)

// docsDemoDir is where the pages say that the demo is mounted.
const docsDemoDir = "/tmp/tuskfs-demo"

// enterDemo mounts the demo at $2, unless an earlier block has, and makes the shell behave like a user's.
const enterDemo = `export TMPDIR=$PWD PATH=$1:$PATH
mountpoint -q "$2" || tuskfs demo >/dev/null
cd "$2"
set +euo pipefail
exec 2>&1
`

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	// consoleCommand matches a line after "$ ", and any that go on after ">".
	consoleCommand = regexp.MustCompile(`(?m)^\$ .*\n(?:>(?: .*)?\n)*`)
	consolePrompt  = regexp.MustCompile(`(?m)^[$>] ?`)
)

// TestDocsShowRealOutput runs each console block of the manual in a new shell, in the mounted demo.
// In the output that a block shows, "..." stands for any text in a line, and a line of it for any lines.
func TestDocsShowRealOutput(t *testing.T) {
	t.Parallel()
	root, pythonDir := formattest.Root(t), filepath.Dir(formattest.Python(t))
	needFUSE(t)
	needPrograms(t, "jq")
	pages := append(must(filepath.Glob(root+"/docs/*.md"))(t), must(filepath.Glob(root+"/README.md"))(t)...)
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			temp := publicDir(t)
			demo := filepath.Join(temp, filepath.Base(docsDemoDir))
			t.Cleanup(func() { attempt(t, command(t, binary(t), "unmount", demo)) })
			for _, block := range consoleBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))(t)), -1) {
				want := strings.ReplaceAll(block[1], docsDemoDir, demo)
				got := succeed(t, shell(t, temp, enterDemo+transcribing(want)+"true", pythonDir, demo))
				if !eliding(want).MatchString(got) {
					t.Errorf("the page shows\n%s\nand the commands give\n%s", want, got)
				}
			}
		})
	}
}

// transcribing returns a script that prints each command of a block, and then runs it.
func transcribing(block string) (script string) {
	for _, typed := range consoleCommand.FindAllString(block, -1) {
		script += "cat <<'TYPED'\n" + typed + "TYPED\n" + consolePrompt.ReplaceAllString(typed, "")
	}
	return script
}

func eliding(block string) *regexp.Regexp {
	pattern := ""
	for line := range strings.Lines(block) {
		if strings.TrimSpace(line) == "..." {
			pattern += `(?:.*\n)*`
		} else {
			text := regexp.QuoteMeta(strings.TrimRight(line, " \t\n"))
			pattern += strings.ReplaceAll(text, `\.\.\.`, ".*") + `[ \t]*\n`
		}
	}
	return regexp.MustCompile("^" + pattern + "$")
}
