// Package cluster gives tests real Hadoop clusters, which scripts/cluster runs on loopback.
//
// Nodes are named nn1, nn2, dn1 to dn3, kms, kdc, httpfs and router. Methods act as the superuser, fail the test on any error,
// and are safe for concurrent use.
package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tuskfs/decoders/formattest"
)

// Variable names the folder of the shared cluster. Without it, tests that need any cluster are skipped.
const Variable = "TUSKFS_TEST_CLUSTER"

// A Profile is a kind of cluster.
type Profile string

const (
	// Default has one NameNode and one DataNode.
	Default Profile = "default"
	// HA has the name service "tusk" with nn1 active and nn2 standing by, three DataNodes and a KMS.
	HA Profile = "ha"
	// HTTPFS is Default in Hadoop 3.3, with a gateway that WebURL leads to.
	HTTPFS Profile = "httpfs"
	// Observer has the name service "tusk" with nn1 active, and an observer nn2 that comes first and never catches up.
	Observer Profile = "observer"
	// Router has a Router before two subclusters, nn1 and nn2. The folders /HASH, /HASH_ALL, /LOCAL, /RANDOM and
	// /SPACE are spread over both, and /nn1 and /nn2 lead to /alone in one each.
	// URL and Run lead to the Router, and the methods on files to nn1.
	Router Profile = "router"
	// Secure has one NameNode and one DataNode under Kerberos, with HTTPS. Its protection levels
	// (hadoop.rpc.protection, dfs.data.transfer.protection) are "authentication" unless a property says otherwise.
	Secure Profile = "secure"
)

// ByHostName returns the properties that make DataNodes unreachable at the IP address that the NameNode gives.
func ByHostName() []string {
	return []string{
		"dfs.datanode.hostname=127.0.0.2",
		"dfs.client.use.datanode.hostname=true",
		"dfs.datanode.use.datanode.hostname=true",
	}
}

// Release returns what makes Start run another version of Hadoop, when it is given among the properties.
func Release(version string) string { return "--hadoop=" + version }

// StartExtra is Start for a test that does not fit the time of CI. It is skipped unless TUSKFS_TEST_ALL_CLUSTERS is set.
func StartExtra(t testing.TB, profile Profile, properties ...string) *Cluster {
	t.Helper()
	if os.Getenv("TUSKFS_TEST_ALL_CLUSTERS") == "" {
		t.Skip("TUSKFS_TEST_ALL_CLUSTERS is not set")
	}
	return Start(t, profile, properties...)
}

// A Cluster is a running Hadoop cluster.
type Cluster struct {
	Entrance
	// Superuser is the HDFS user that may do anything.
	Superuser string

	web       *http.Client
	authorize func(*http.Request) error
}

// Shared returns the default cluster that all packages use at once. Work under TempDir, and leave its nodes alone.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	c, err := Open(sharedDir(t))
	check(t, err)
	t.Cleanup(c.web.CloseIdleConnections)
	return c
}

// Start runs a cluster for this test and its subtests. Properties are Hadoop's, as "name=value".
func Start(t testing.TB, profile Profile, properties ...string) *Cluster {
	t.Helper()
	sharedDir(t)
	dir, err := os.MkdirTemp("", "tuskfs-cluster-")
	check(t, err)
	stopAtEnd(t, dir)
	run(t, script(dir, append([]string{"start", "--free-ports", string(profile)}, properties...)...))
	c, err := Open(dir)
	check(t, err)
	t.Cleanup(c.web.CloseIdleConnections)
	return c
}

// Open returns the cluster that is running in dir.
func Open(dir string) (*Cluster, error) {
	entrance, err := readEntrance(dir)
	if err != nil {
		return nil, fmt.Errorf("no cluster is running (see scripts/cluster --help): %w", err)
	}
	c := &Cluster{Entrance: entrance}
	return c, c.logIn()
}

func sharedDir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv(Variable)
	if dir == "" {
		formattest.Lacking(t, "a Hadoop cluster: run scripts/test")
	}
	return dir
}

// stopAtEnd leaves the stopping to a process that waits on a pipe, so that it also follows a crash or Ctrl-C.
func stopAtEnd(t testing.TB, dir string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", `read -r _; exec "$0" stop`, scriptPath())
	cmd.Env = append(os.Environ(), Variable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { check(t, errors.Join(pipe.Close(), cmd.Wait())) })
}

// Run runs one of Hadoop's tools (fs, dfsadmin, haadmin, ec, crypto, fsck, key, java) and returns its output.
// Each call starts a JVM.
func (c *Cluster) Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	return run(t, c.Command(tool, args...))
}

// Command is Run for a caller that needs the input, the exit status or another user.
func (c *Cluster) Command(tool string, args ...string) *exec.Cmd {
	cmd := script(c.dir, append([]string{tool}, args...)...)
	cmd.Env = append(cmd.Env, c.Env()...)
	return cmd
}

func script(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(scriptPath(), args...)
	// A test may have chosen another user for the code that it tests.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HADOOP_") })
	cmd.Env = append(cmd.Env, Variable+"="+dir)
	return cmd
}

func scriptPath() string { return filepath.Join(formattest.ModuleDir(), "scripts", "cluster") }

func packageDir() string { return filepath.Join(formattest.ModuleDir(), "e2e", "cluster") }

func run(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
