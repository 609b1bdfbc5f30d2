package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An Entrance is how clients reach a cluster, directly or through a Proxy.
type Entrance struct {
	// ConfDir is the client configuration, for HADOOP_CONF_DIR.
	ConfDir string

	dir     string
	url     string
	servers []server
}

type server struct{ node, role, address string }

func readEntrance(dir string) (Entrance, error) {
	url, err := os.ReadFile(filepath.Join(dir, "url"))
	if err != nil {
		return Entrance{}, err
	}
	addresses, err := os.ReadFile(filepath.Join(dir, "addresses"))
	if err != nil {
		return Entrance{}, err
	}
	e := Entrance{ConfDir: filepath.Join(dir, "conf"), dir: dir, url: strings.TrimSpace(string(url))}
	for fields := range slices.Chunk(strings.Fields(string(addresses)), 3) {
		e.servers = append(e.servers, server{node: fields[0], role: fields[1], address: fields[2]})
	}
	return e, nil
}

// URL returns the hdfs:// URL of an absolute path. Under HA it names the name service, which needs ConfDir.
func (e *Entrance) URL(path string) string { return e.url + path }

// WebURL returns the webhdfs:// or swebhdfs:// URL of an absolute path. Under HA it names the name service.
func (e *Entrance) WebURL(path string) string {
	switch {
	case len(e.Nodes("httpfs")) > 0:
		return "webhdfs://" + e.Address("httpfs", "web") + path
	case len(e.Nodes("nn")) > 1:
		return "web" + e.URL(path)
	case e.secure():
		return "swebhdfs://" + e.Address("nn1", "web") + path
	}
	return "webhdfs://" + e.Address("nn1", "web") + path
}

// Address returns a server's host and port. A NameNode has the roles "rpc" and "web", a DataNode "data" and "web".
func (e *Entrance) Address(node, role string) string {
	for _, s := range e.servers {
		if s.node == node && s.role == role {
			return s.address
		}
	}
	panic(fmt.Sprintf("the cluster has no %s server on %s", role, node))
}

// Nodes returns the names that start with prefix, such as "dn".
func (e *Entrance) Nodes(prefix string) []string {
	var nodes []string
	for _, s := range e.servers {
		if strings.HasPrefix(s.node, prefix) {
			nodes = append(nodes, s.node)
		}
	}
	return slices.Compact(nodes)
}

// Env returns the variables that point a client process at the cluster as its superuser, to append to os.Environ.
func (e *Entrance) Env() []string {
	env := []string{"HADOOP_CONF_DIR=" + e.ConfDir}
	if e.secure() {
		env = append(env,
			"KRB5_CONFIG="+e.Krb5Config(),
			"KRB5CCNAME=FILE:"+filepath.Join(e.dir, "ticket"),
			"SSL_CERT_FILE="+e.Certificate())
	}
	return env
}

// Setenv applies Env to this process for the rest of the test.
func (e *Entrance) Setenv(t testing.TB) {
	for _, variable := range e.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func (e *Entrance) secure() bool { return len(e.Nodes("kdc")) > 0 }

func (e *Entrance) webRoot(node string) string {
	if e.secure() {
		return "https://" + e.Address(node, "web")
	}
	return "http://" + e.Address(node, "web")
}
