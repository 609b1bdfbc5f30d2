package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tuskfs/e2e/cluster"
)

// makeEveryWay is a Python script that makes files and a folder in the folder sys.argv[1], under the umask sys.argv[2].
const makeEveryWay = `
import os, pathlib, sys
os.chdir(sys.argv[1])
os.umask(int(sys.argv[2], 8))
os.mkdir("dir")
os.mknod("node", 0o666)
for name in "file", "replaced", "replaced":
    pathlib.Path(name).write_text(name)
with open("patched", "wb", 0) as f:
    f.write(bytes(3 << 20))
    os.pwrite(f.fileno(), b"x", 0)
`

// rights returns the mode and the ACL of a file in the cluster.
func (w *writable) rights(t *testing.T, name string) string {
	t.Helper()
	return string(w.cluster.WebHDFS(t, "GET", w.folder+"/"+name, "GETACLSTATUS"))
}

// TestNewModes compares new files and folders with those of Hadoop's own client.
func TestNewModes(t *testing.T) {
	c := cluster.Shared(t)
	for _, test := range []struct{ configured, caller, both string }{
		{"077", "022", "077"}, {"u=rwx,g=rwx,o=", "022", "027"}, {"", "002", "002"},
	} {
		conf := t.TempDir()
		check(t, os.CopyFS(conf, os.DirFS(c.ConfDir)))
		site := strings.Replace(string(must(os.ReadFile(conf+"/core-site.xml"))(t)), "</configuration>",
			"<property><name>fs.permissions.umask-mode</name><value>"+test.configured+"</value></property></configuration>", 1)
		check(t, os.WriteFile(conf+"/core-site.xml", []byte(site), 0o600))

		w := &writable{cluster: c, folder: c.TempDir(t)}
		w.daemon = mountHDFS(t, &c.Entrance, w.folder, "--write", "--hadoop-conf", conf)
		w.compareModes(t, test.caller, test.both)
	}
}

// compareModes makes files through the mount with one umask, and by Hadoop's client with another.
func (w *writable) compareModes(t *testing.T, ours, hadoops string) {
	t.Helper()
	local := t.TempDir() + "/hadoop"
	check(t, os.Mkdir(local, 0o700))
	check(t, os.WriteFile(local+"/file", []byte("file"), 0o600))
	folders := map[string]string{
		"plain": "", "named": "default:user:bob:rwx,default:other::r-x", "minimal": "default:group::rwx",
	}
	for folder, acl := range folders {
		w.cluster.Mkdir(t, w.folder+"/"+folder)
		if acl != "" {
			w.cluster.WebHDFS(t, "PUT", w.folder+"/"+folder, "MODIFYACLENTRIES", "aclspec="+acl)
		}
		w.Python(t, makeEveryWay, folder, ours)
		w.cluster.Run(t, "fs", "-D", "fs.permissions.umask-mode="+hadoops, "-put", local, w.folder+"/"+folder)
		for name, model := range map[string]string{
			"dir": "hadoop", "file": "hadoop/file", "node": "hadoop/file", "replaced": "hadoop/file", "patched": "hadoop/file",
		} {
			wantText(t, "under "+hadoops+", "+folder+"/"+name, w.rights(t, folder+"/"+name), w.rights(t, folder+"/"+model))
		}
	}
}

// TestNewModesInLocalFolder compares new files and folders with those that the kernel makes beside the mount.
func TestNewModesInLocalFolder(t *testing.T) {
	// The attribute's version, and entries that give the owner and the group rwx and others nothing.
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x07\x00\xff\xff\xff\xff" + "\x04\x00\x07\x00\xff\xff\xff\xff" +
		"\x20\x00\x00\x00\xff\xff\xff\xff"
	for _, inherits := range []bool{false, true} {
		dir := t.TempDir()
		if inherits {
			check(t, unix.Setxattr(dir, "system.posix_acl_default", []byte(acl), 0))
		}
		d := mountLocal(t, dir, "--write")
		d.Shell(t, `mkdir ours "$1/direct"`, dir)
		d.Python(t, makeEveryWay, "ours", "021")
		d.Python(t, makeEveryWay, filepath.Join(dir, "direct"), "021")
		modes := func(name string) string { return d.Shell(t, `cd "$1"; stat -c '%n %a' *`, filepath.Join(dir, name)) }
		wantText(t, "the modes", modes("ours"), modes("direct"))
	}
}
