package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/e2e/cluster"
)

// A routed folder is spread over two subclusters by a Router, and mounted through it.
type routed struct{ *writable }

func TestWritingBehindRouter(t *testing.T) {
	c := cluster.Start(t, cluster.Router)
	t.Run("Subclusters", func(t *testing.T) { testSubclusters(t, c) })
	for _, order := range []string{"HASH", "HASH_ALL", "LOCAL", "RANDOM", "SPACE"} {
		t.Run(order, func(t *testing.T) {
			r := routed{&writable{cluster: c, folder: "/" + order}}
			r.daemon = mountHDFS(t, &c.Entrance, r.folder, "--write", "--metadata-ttl=0")
			for i := range 6 {
				r.testFiles(t, fmt.Sprint(i), []string{"nn1", "nn2"}[i%2])
			}
			r.testFolders(t)
			equalTrees(t, "Hadoop's copy", r.download(t), r.Dir)
			if left := r.Shell(t, `find . -name '.tusk*'`) + fmt.Sprint(r.temporaries(t, "")); left != "[]" {
				t.Errorf("left: %s", left)
			}
		})
	}
}

// testSubclusters comes first, while both subclusters still give their new files the same ids.
func testSubclusters(t *testing.T, c *cluster.Cluster) {
	r := routed{&writable{cluster: c, folder: "/alone"}}
	ids := map[string][]int64{}
	for _, subcluster := range c.Nodes("nn") {
		for i := range 4 {
			r.put(t, subcluster, fmt.Sprint(i, ".csv"), "from\n"+subcluster+"\n")
			r.direct(t, http.MethodPut, subcluster, fmt.Sprint(i, ".csv"), "SETTIMES&modificationtime=1000", "")
			var reply struct{ FileStatus storedStatus }
			text, _ := r.direct(t, http.MethodGet, subcluster, fmt.Sprint(i, ".csv"), "GETFILESTATUS", "")
			check(t, json.Unmarshal([]byte(text), &reply))
			ids[subcluster] = append(ids[subcluster], reply.FileStatus.FileID)
		}
	}
	if !slices.Contains(ids["nn2"], ids["nn1"][0]) {
		t.Fatalf("no ids collide: %v", ids)
	}
	r.daemon = mountHDFS(t, &c.Entrance, "/", "--write", "--metadata-ttl=0")
	wantText(t, "shared inodes", r.Shell(t, `find . -printf '%i\n' | sort | uniq -d`), "")
	wantText(t, "views of twins", r.Shell(t, `cat nn{1,2}/{0..3}.csv@header=yes.jsonl | uniq`),
		`{"from":"nn1"}`+"\n"+`{"from":"nn2"}`+"\n")
	wantText(t, "getcwd", r.Shell(t, `for d in nn2 HASH_ALL; do (cd $d; ls -l .. >/dev/null; /bin/pwd -P); done`),
		r.Path("nn2")+"\n"+r.Path("HASH_ALL")+"\n")
	wantErrno(t, "a file's rename", unix.Rename(r.Path("nn1/0.csv"), r.Path("nn2/moved")), syscall.EXDEV)
	r.Shell(t, "mkdir HASH_ALL/spread")
	wantErrno(t, "a folder's rename", unix.Rename(r.Path("HASH_ALL/spread"), r.Path("nn2/moved")), syscall.EXDEV)
	wantText(t, "cp and mv", r.Shell(t, `
		cp nn1/0.csv nn2/0.csv; mv nn1/1.csv nn2/1.csv; mv HASH_ALL/spread nn2/
		exec 3>> nn2/2.csv; mv nn2/2.csv nn2/open; echo more >&3; exec 3>&-
		tail -qn1 nn2/0.csv nn2/1.csv nn2/open; ls nn1`), "nn1\nnn1\nmore\n0.csv\n2.csv\n3.csv\n")
}

// direct makes a WebHDFS request of one subcluster, and returns the reply unless it is 404.
func (r routed) direct(t *testing.T, method, subcluster, name, op, body string) (reply string, found bool) {
	t.Helper()
	url := fmt.Sprintf("http://%s/webhdfs/v1%s/%s?user.name=%s&op=%s",
		r.cluster.Address(subcluster, "web"), r.folder, name, r.cluster.Superuser, op)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response := must(client.Do(must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)))(t)
	defer response.Body.Close()
	reply = string(must(io.ReadAll(response.Body))(t))
	if response.StatusCode >= http.StatusBadRequest && response.StatusCode != http.StatusNotFound {
		t.Fatalf("%s: %s", url, reply)
	}
	return reply, response.StatusCode != http.StatusNotFound
}

func (r routed) put(t *testing.T, subcluster, name, text string) {
	t.Helper()
	r.direct(t, http.MethodPut, subcluster, name, "CREATE", text)
}

// wantCopies checks what all subclusters together have under a name.
func (r routed) wantCopies(t *testing.T, name string, want ...string) {
	t.Helper()
	var got []string
	for _, subcluster := range r.cluster.Nodes("nn") {
		if text, found := r.direct(t, http.MethodGet, subcluster, name, "OPEN", ""); found {
			got = append(got, text)
		}
	}
	wantText(t, name, fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
}

// testFiles changes files that another client has put in one subcluster.
func (r routed) testFiles(t *testing.T, suffix, subcluster string) {
	for name, old := range map[string]string{"overwritten" + suffix: "old", "filled" + suffix: ""} {
		r.put(t, subcluster, name, old)
		r.write(t, name, "new")
		r.wantCopies(t, name, "new")
		check(t, r.begin(t, name, os.O_APPEND, "er").Close())
		r.wantCopies(t, name, "newer")
	}

	from, to := "from"+suffix, "to"+suffix
	r.put(t, subcluster, to, "old")
	r.write(t, from, "moved")
	check(t, os.Rename(r.Path(from), r.Path(to)))
	r.wantCopies(t, from)
	r.wantCopies(t, to, "moved")
	check(t, os.Truncate(r.Path(to), 0))
	r.wantCopies(t, to, "")
	check(t, os.Remove(r.Path(to)))
	r.wantCopies(t, to)

	contested := "contested" + suffix
	f := r.begin(t, contested, os.O_CREATE, "ours")
	r.put(t, subcluster, contested, "theirs")
	wantErrno(t, "a name that a rival took", f.Close(), syscall.ESTALE)
	r.wantCopies(t, contested, "theirs")
}

// testFolders works with folders that have content in only one subcluster.
func (r routed) testFolders(t *testing.T) {
	r.put(t, "nn1", "first/a", "a")
	r.put(t, "nn2", "second/b", "b")
	r.direct(t, http.MethodPut, "nn1", "second", "MKDIRS", "")
	wantErrno(t, "rename onto content", unix.Rename(r.Path("first"), r.Path("second")), syscall.ENOTEMPTY)
	wantErrno(t, "rmdir", unix.Rmdir(r.Path("second")), syscall.ENOTEMPTY)
	wantText(t, "the folders", r.Shell(t, `
		for i in 1 2 3 4 5 6; do mkdir first/$i; echo -n $i > first/$i/f; echo -n $i > first/f$i; done
		cat first/a first/*/f first/f? second/*`), "a123456123456b")
}
