package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tuskfs/decoders/formattest"
)

const yarnApplication = "app-logs/ada/bucket-logs-tfile/0001/application_1706572800000_0001/"

func decoderFixture(t *testing.T, name string) []byte {
	return formattest.ReadFile(t, filepath.Join(formattest.Root(t), "decoders", name))
}

// TestYARNRecipe runs the manual's commands, which the demo has no logs for, on logs that YARN's writers made.
func TestYARNRecipe(t *testing.T) {
	t.Parallel()
	needPrograms(t, "jq")
	s := newSite(t, tree{
		yarnApplication + "node1_8041": decoderFixture(t, "yarnlog/testdata/tfile-gz"),
		yarnApplication + "node2_8041": decoderFixture(t, "yarnlog/testdata/ifile-gz-rolling"),
	})
	page := must(os.ReadFile(filepath.Join(formattest.Root(t), "docs/recipes.md")))(t)
	recipe := regexp.MustCompile("(?s)## YARN logs\n.*?```sh\n(.*?)```").FindSubmatch(page)[1]
	var byGrep, byOption string
	for _, node := range []string{"node1", "node2"} {
		for i, row := range []int{3, 9} {
			fields := fmt.Sprintf(`"container":"container_1706572800000_0001_01_00000%d","log":"stderr",`, i+1) +
				`"line":"java.lang.OutOfMemoryError: 堆"`
			file := strings.TrimPrefix(yarnApplication, "app-logs/") + node + "_8041"
			byGrep += fmt.Sprintf("app-logs/.views/%s.jsonl:{%s}\n", file, fields)
			byOption += fmt.Sprintf(`{%s,"_file":%q,"_row":%d}`+"\n", fields, file, row)
		}
	}
	want := byGrep + byOption + strings.Repeat("starting 2\n\njava.lang.OutOfMemoryError: 堆\n\tat Main.main\n", 2)
	same(t, "the output", s.Shell(t, string(recipe)), want)
}

// TestUnfinishedYARNLog reads an IFile whose last round has no index yet, which only its folder's name gives away.
func TestUnfinishedYARNLog(t *testing.T) {
	t.Parallel()
	const name = yarnApplication + "node_8041"
	s := newSite(t, tree{name: append(decoderFixture(t, "yarnlog/testdata/ifile-none"), "more lines\n"...)})
	result := attempt(t, s.tuskfs(t, "cat", s.Source+"/"+name+".jsonl"))
	same(t, "the lines", result.Stdout, string(decoderFixture(t, "yarnlog/testdata/ifile-none.expected.jsonl")))
	if !strings.Contains(result.Stderr, "no index yet") {
		t.Errorf("the error is %q", result.Stderr)
	}
}

func TestInfoNamesAFormatThatIsNotRead(t *testing.T) {
	t.Parallel()
	s := newSite(t, tree{"000000_0": decoderFixture(t, "unsupported/testdata/hive.rcfile")})
	if info := string(s.Read(t, "000000_0.info.json")); !strings.Contains(info, `"format": "rcfile"`) {
		t.Errorf("the info is %s", info)
	}
}
