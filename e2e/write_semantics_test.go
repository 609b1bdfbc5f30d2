package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/e2e/cluster"
	"tuskfs/store/storetest"
)

func TestWritingSemantics(t *testing.T) {
	w := mountShared(t)
	for name, test := range map[string]func(*writable, *testing.T){
		"Atomic": (*writable).testAtomic, "Emptying": (*writable).testEmptying, "Streaming": (*writable).testStreaming,
		"KeptTraits": (*writable).testKeptTraits, "Quota": (*writable).testQuota, "Rivals": (*writable).testRivals,
		"Refusals": (*writable).testRefusals, "Trash": (*writable).testTrash, "Views": (*writable).testViews,
		"KilledWriter": (*writable).testKilledWriter,
	} {
		t.Run(name, func(t *testing.T) { test(w.sub(t, name), t) })
	}
}

// sub returns the same mount as seen from a new folder in it.
func (w *writable) sub(t *testing.T, name string) *writable {
	t.Helper()
	check(t, os.Mkdir(w.Path(name), 0o755))
	inner := *w.daemon
	inner.Dir = w.Path(name)
	return &writable{&inner, w.cluster, w.folder + "/" + name}
}

func (w *writable) write(t *testing.T, name, text string) {
	t.Helper()
	check(t, os.WriteFile(w.Path(name), []byte(text), 0o644))
}

// begin opens a file for writing and writes to it.
func (w *writable) begin(t *testing.T, name string, flags int, text string) *os.File {
	t.Helper()
	f := must(os.OpenFile(w.Path(name), os.O_WRONLY|flags, 0o644))(t)
	t.Cleanup(func() { _ = f.Close() })
	must(f.WriteString(text))(t)
	return f
}

// kept returns the bytes of the spool that the log names for a file.
func (w *writable) kept(t *testing.T, name string) string {
	t.Helper()
	found := regexp.MustCompile(`kept.* in (/\S+-` + name + `)"`).FindStringSubmatch(w.Log(t))
	if found == nil {
		t.Fatalf("the log names no spool of %s", name)
	}
	return string(must(os.ReadFile(found[1]))(t))
}

func wantErrno(t *testing.T, what string, err error, want syscall.Errno) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func inode(t *testing.T, name string) uint64 {
	t.Helper()
	return must(os.Stat(name))(t).Sys().(*syscall.Stat_t).Ino
}

func (w *writable) testAtomic(t *testing.T) {
	w.write(t, "old", "old")
	number := inode(t, w.Path("old"))
	replacing, fresh := w.begin(t, "old", os.O_TRUNC, "newer"), w.begin(t, "fresh", os.O_CREATE, "fresh")
	wantText(t, "the listing", fmt.Sprint(must(os.ReadDir(w.Dir))(t)), "[- fresh - old]")
	check(t, os.Mkdir(w.Path("d"), 0o755))
	check(t, errors.Join(os.Rename(w.Path("fresh"), w.Path("d/moved")), os.Rename(w.Path("d"), w.Path("e"))))
	wantText(t, "the mount", string(w.Read(t, "old"))+string(w.Read(t, "e/moved")), "newerfresh")
	wantText(t, "HDFS before the close", w.stored(t, "old"), "old")
	if entries := w.entries(t, "e"); len(entries) != 1 || len(w.temporaries(t, "e")) != 1 {
		t.Errorf("before the close HDFS has %v", entries)
	}
	check(t, errors.Join(replacing.Sync(), fresh.Close()))
	wantText(t, "HDFS", w.stored(t, "old")+w.stored(t, "e/moved"), "newerfresh")

	id := w.entries(t, "")["old"].FileID
	must(replacing.WriteString("+"))(t)
	check(t, errors.Join(replacing.Close(), w.begin(t, "old", os.O_APPEND, "more").Close()))
	wantText(t, "HDFS after appends", w.stored(t, "old"), "newer+more")
	if w.entries(t, "")["old"].FileID != id || inode(t, w.Path("old")) != number {
		t.Error("an append made a new file, or the inode number changed")
	}
}

func (w *writable) testEmptying(t *testing.T) {
	w.write(t, "f", "old")
	f := must(os.Create(w.Path("f")))(t)
	check(t, unix.Close(must(unix.Dup(int(f.Fd())))(t)))
	wantText(t, "after closing a duplicate", w.stored(t, "f"), "old")
	check(t, f.Close())
	wantText(t, "the mount", string(w.Read(t, "f")), "")
	eventually(t, "the release has emptied the file", func() bool { return w.entries(t, "")["f"].Length == 0 })
}

// testStreaming stops writing until the upload has given up waiting, which is when its length shows.
func (w *writable) testStreaming(t *testing.T) {
	part := string(storetest.Data(1, 3<<20+1))
	f := w.begin(t, "f", os.O_CREATE, part)
	eventually(t, "the bytes are in HDFS before the close", func() bool {
		return w.temporaries(t, "")[0].Length == int64(len(part))
	})
	must(f.WriteString(part + "end"))(t)
	check(t, f.Close())
	wantText(t, "HDFS", w.stored(t, "f"), part+part+"end")
}

func (w *writable) testKeptTraits(t *testing.T) {
	c := w.cluster
	c.Put(t, w.folder+"/acl", []byte("old"), cluster.Replication(2), cluster.BlockSize(1<<20))
	c.Put(t, w.folder+"/plain", []byte("old"), cluster.Mode(0o604))
	c.WebHDFS(t, "PUT", w.folder+"/acl", "SETACL", "aclspec=user::rw-,user:bob:rwx,group::---,mask::r--,other::---")
	c.WebHDFS(t, "PUT", w.folder, "MODIFYACLENTRIES", "aclspec=default:user:eve:rwx")
	describe := func(name string) any {
		s := w.entries(t, "")[name]
		acl := string(c.WebHDFS(t, "GET", w.folder+"/"+name, "GETACLSTATUS"))
		return [...]any{s.Permission, s.Owner, s.Group, s.Replication, s.BlockSize, acl}
	}
	for _, name := range []string{"acl", "plain"} {
		c.WebHDFS(t, "PUT", w.folder+"/"+name, "SETOWNER", "owner="+hdfsWriter)
		before := describe(name)
		w.write(t, name, "new")
		if after := describe(name); after != before || w.stored(t, name) != "new" {
			t.Errorf("%s was %v and is %v", name, before, after)
		}
	}
	c.Chown(t, w.folder+"/plain", hdfsWriter, "strangers")
	wantErrno(t, "a group that cannot be kept", os.WriteFile(w.Path("plain"), nil, 0), syscall.EACCES)
	wantText(t, "the refused file", string(w.Read(t, "plain")), "new")

	root := mountHDFS(t, &c.Entrance, w.folder, "-o", "rw")
	before := describe("plain")
	root.Shell(t, "echo newest > plain")
	if after := describe("plain"); after != before || w.stored(t, "plain") != "newest\n" {
		t.Errorf("the superuser turned %v into %v", before, after)
	}
}

func (w *writable) testQuota(t *testing.T) {
	w.write(t, "small", "old")
	w.write(t, "large", "old")
	w.write(t, "log", "old")
	w.cluster.Quota(t, w.folder, 1<<20)
	wantErrno(t, "an overwrite", w.begin(t, "small", os.O_TRUNC, "new").Close(), syscall.EDQUOT)
	wantText(t, "the kept spool", w.kept(t, "small"), "new")
	wantErrno(t, "an append", w.begin(t, "log", os.O_APPEND, "new").Close(), syscall.EDQUOT)

	f := w.begin(t, "large", os.O_TRUNC, "")
	eventually(t, "a write reports the quota", func() bool {
		_, err := f.Write(make([]byte, 256<<10))
		return errors.Is(err, syscall.EDQUOT)
	})
	wantErrno(t, "the close after it", f.Close(), syscall.EDQUOT)
	wantText(t, "the mount", w.Shell(t, "cat *; stat -c %s *"), "oldoldold3\n3\n3\n")
	wantText(t, "HDFS", w.stored(t, "small")+w.stored(t, "large")+w.stored(t, "log"), "oldoldold")
	if left := w.temporaries(t, ""); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func (w *writable) testRivals(t *testing.T) {
	for name, flags := range map[string]int{"created": os.O_CREATE, "replaced": os.O_TRUNC, "appended": os.O_APPEND} {
		if flags != os.O_CREATE {
			w.write(t, name, "old")
		}
		f := w.begin(t, name, flags, "ours")
		w.cluster.Put(t, w.folder+"/"+name, []byte("new"))
		wantErrno(t, name, f.Close(), syscall.ESTALE)
		wantText(t, name, w.stored(t, name)+string(w.Read(t, name)), "newnew")
		wantText(t, name+", as kept", strings.TrimLeft(w.kept(t, name), "\x00"), "ours")
	}
	rival := w.cluster.Create(t, w.folder+"/held", 1<<20)
	rival.Flush(t, []byte("theirs"))
	w.cluster.Chmod(t, w.folder+"/held", 0o666)
	_, err := os.OpenFile(w.Path("held"), os.O_WRONLY|os.O_APPEND, 0)
	wantErrno(t, "a file that has a writer", err, syscall.EBUSY)
	rival.Close(t)
}

func (w *writable) testRefusals(t *testing.T) {
	w.Shell(t, "mkdir full empty; echo kept > full/f; echo x > x")
	w.cluster.Put(t, w.folder+"/theirs/f", []byte("theirs"))
	create := func(name string) error { return os.WriteFile(w.Path(name), nil, 0o644) }
	rename := func(from, to string, flags uint) error {
		return unix.Renameat2(unix.AT_FDCWD, w.Path(from), unix.AT_FDCWD, w.Path(to), flags)
	}
	wantErrno(t, "create", create("theirs/new"), syscall.EACCES)
	wantErrno(t, "overwrite", create("theirs/f"), syscall.EACCES)
	wantErrno(t, "access", unix.Access(w.Path("theirs/f"), unix.W_OK), syscall.EACCES)
	wantErrno(t, "unlink", os.Remove(w.Path("theirs/f")), syscall.EACCES)
	wantErrno(t, "chmod", os.Chmod(w.Path("theirs/f"), 0o777), syscall.EPERM)
	wantErrno(t, "chown", os.Chown(w.Path("x"), 12345, -1), syscall.EPERM)
	wantErrno(t, "a colon", create("a:b"), syscall.EINVAL)
	wantErrno(t, "a long name", create(strings.Repeat("n", 256)), syscall.ENAMETOOLONG)
	wantErrno(t, "rmdir", unix.Rmdir(w.Path("full")), syscall.ENOTEMPTY)
	wantErrno(t, "rename onto content", rename("empty", "full", 0), syscall.ENOTEMPTY)
	wantErrno(t, "no replace", rename("x", "full/f", unix.RENAME_NOREPLACE), syscall.EEXIST)
	wantErrno(t, "exchange", rename("x", "full/f", unix.RENAME_EXCHANGE), syscall.EINVAL)
	wantErrno(t, "link", os.Link(w.Path("x"), w.Path("y")), syscall.EPERM)
	wantErrno(t, "symlink", os.Symlink("x", w.Path("y")), syscall.EPERM)
	wantErrno(t, "mkfifo", unix.Mkfifo(w.Path("y"), 0o644), syscall.EPERM)
	check(t, unix.Mknod(w.Path("y"), syscall.S_IFREG|0o644, 0))
	wantText(t, "HDFS", w.stored(t, "full/f")+w.stored(t, "theirs/f")+w.stored(t, "y"), "kept\ntheirs")

	c := w.cluster
	wantErrno(t, "by default", os.Remove(mountHDFS(t, &c.Entrance, w.folder).Path("x")), syscall.EROFS)
	refusal := attempt(t, command(t, binary(t), "mount", "-f", "--write", c.WebURL(w.folder), publicDir(t)))
	if refusal.Code != 1 || !strings.Contains(refusal.Stderr, "for reading only") {
		t.Errorf("WebHDFS: %+v", refusal)
	}
}

func (w *writable) testTrash(t *testing.T) {
	// A file that has just been made skips the trash, unless it has been renamed, or added to by someone else.
	w.Shell(t, "echo swap > .f.swp; rm .f.swp; echo 1 > new; mv new f; rm f; printf 2 > f")
	w.cluster.Append(t, w.folder+"/f", []byte("\n"))
	w.Shell(t, "rm f; mkdir f; exec 3> new; mv new f/g; echo 3 >&3; exec 3>&-; rm -r f")
	trash := &writable{cluster: w.cluster, folder: "/user/" + hdfsWriter + "/.Trash/Current" + w.folder}
	entries := trash.entries(t, "")
	found := map[string]bool{}
	for name, status := range entries {
		if status.Length == 0 {
			name += "/g"
		}
		found[trash.stored(t, name)] = true
	}
	if len(found) != 3 || trash.stored(t, "f") != "1\n" || len(w.entries(t, "")) > 0 {
		t.Errorf("the trash has %v", entries)
	}
	mountHDFS(t, &w.cluster.Entrance, "/user/"+hdfsWriter, "--write", "--user", hdfsWriter).
		Shell(t, `rm -r ".Trash/Current$1"; test ! -e .Trash/Current/user`, w.folder)
}

func (w *writable) testViews(t *testing.T) {
	wantText(t, "a view of a changing file", w.Shell(t, `
		echo one | gzip > f.gz; cat f.gz.txt; stat -c %s f.gz@.txt
		echo three | gzip > f.gz; stat -c %s f.gz@.txt; cat .views/*
		echo more | gzip >> f.gz; cat f.gz.txt; cp f.gz g.gz`), "one\n4\n6\nthree\nthree\nmore\n")
	view := w.Path("f.gz@.txt")
	_, err := os.OpenFile(view, os.O_WRONLY|os.O_APPEND, 0)
	for what, err := range map[string]error{
		"append": err, "unlink": unix.Unlink(view), "rename": os.Rename(view, w.Path("x")),
		"chmod": os.Chmod(view, 0o600), "truncate": os.Truncate(view, 1),
		"create in .views": os.WriteFile(w.Path(".views/x"), nil, 0o644),
		"unlink in .views": unix.Unlink(w.Path(".views/f.gz.txt")),
	} {
		wantErrno(t, what, err, syscall.EPERM)
	}
	check(t, w.begin(t, "f.gz.txt", os.O_CREATE|os.O_EXCL, "real").Close())
	w.Shell(t, "echo moved > x; mv x g.gz.txt; echo over > f.gz@.txt; echo onto > x; mv x g.gz@.txt")
	wantText(t, "names with options", w.stored(t, "f.gz@.txt")+w.stored(t, "g.gz@.txt"), "over\nonto\n")
	wantText(t, "HDFS", w.stored(t, "f.gz.txt")+w.stored(t, "g.gz.txt"), "realmoved\n")
	wantText(t, "the mount", w.Shell(t, "cat f.gz.txt g.gz.txt; rm *.txt; cat g.gz.txt"), "realmoved\nthree\nmore\n")
}

func (w *writable) testKilledWriter(t *testing.T) {
	attempt(t, shell(t, w.Dir, `exec > f; printf partial; kill -9 $$`))
	wantText(t, "HDFS", w.stored(t, "f"), "partial")
}

func TestWritingAsOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		lacking(t, "root")
	}
	c := cluster.Shared(t)
	w := &writable{cluster: c, folder: c.TempDir(t)}
	w.daemon = mountHDFS(t, &c.Entrance, w.folder, "--write", "--allow-other", "--metadata-ttl=1h")
	w.Shell(t, `mkdir -m 755 closed; mkdir -m 1777 sticky; echo old | tee closed/f sticky/f sticky/revoked
		echo x | gzip > closed/f.gz; chmod 666 closed/f.gz sticky/revoked; stat sticky/revoked`)
	w.Shell(t, "mkdir -m 777 shut hidden hidden/in; echo old | tee shut/f hidden/in/f; chmod 666 hidden/in/f; ls -lR")
	c.Chmod(t, w.folder+"/sticky/revoked", 0o644)
	c.Chmod(t, w.folder+"/shut", 0o755)
	c.Chmod(t, w.folder+"/hidden", 0o700)
	asOther := func(script string) outcome {
		cmd := shell(t, w.Dir, script)
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: 54321, Gid: 54321}
		return attempt(t, cmd)
	}
	for _, script := range []string{
		"echo > sticky/revoked", "echo > closed/f", "echo >> closed/f", "echo > closed/new", "echo > closed/f.gz.txt",
		"echo > shut/new", "rm -f shut/f", "mv shut/f sticky/g", "mkdir shut/d",
		"cat hidden/in/f", "echo > hidden/in/f",
		"rm -f closed/f", "mkdir closed/d", "chmod 777 closed/f", "touch closed/f",
		"rm -f sticky/f", "mv sticky/f sticky/g",
	} {
		if result := asOther(script); !regexp.MustCompile("denied|not permitted").MatchString(result.Stderr) {
			t.Errorf("%s: %+v", script, result)
		}
	}
	if result := asOther("cd sticky; mkdir own; echo 1 > own/f; echo 2 >> own/f; chmod 600 own/f"); result.Code != 0 {
		t.Errorf("a user's own files: %+v", result)
	}
	wantText(t, "HDFS", w.stored(t, "closed/f")+w.stored(t, "sticky/revoked"), "old\nold\n")
	wantText(t, "the user's file", w.stored(t, "sticky/own/f"), "1\n2\n")
	wantText(t, "the owner", w.entries(t, "sticky/own")["f"].Owner, "54321")
	if result := asOther("ls " + w.CacheDir + "/*/spool"); result.Code == 0 {
		t.Errorf("the spool is not private: %+v", result)
	}
}

// holdsText tells whether any file under a local folder has some text in it.
func holdsText(t *testing.T, dir, text string) (found bool) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(dir + "/" + name) // Folders and files that have just gone have none.
		found = found || bytes.Contains(data, []byte(text))
		return err
	}))
	return found
}
