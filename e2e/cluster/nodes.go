package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Kill ends a node at once, as a crash would.
func (c *Cluster) Kill(t testing.TB, node string) {
	t.Helper()
	c.control(t, "signal", node, "KILL")
}

// Freeze stops a node's process. Its connections stay open and silent.
func (c *Cluster) Freeze(t testing.TB, node string) {
	t.Helper()
	c.control(t, "signal", node, "STOP")
}

// Thaw lets a frozen node go on.
func (c *Cluster) Thaw(t testing.TB, node string) {
	t.Helper()
	c.control(t, "signal", node, "CONT")
}

// Restart kills a node if it runs, starts it again and waits until it serves. Under HA a NameNode returns as standby.
func (c *Cluster) Restart(t testing.TB, node string) {
	t.Helper()
	c.control(t, "restart", node)
}

func (c *Cluster) control(t testing.TB, command string, args ...string) {
	t.Helper()
	if c.dir == os.Getenv(Variable) {
		t.Fatal("other tests are using the shared cluster: use Start")
	}
	c.Run(t, command, args...)
}

// FailOver makes a NameNode the active one. The other must be dead or running, not frozen.
func (c *Cluster) FailOver(t testing.TB, to string) {
	t.Helper()
	if from := c.findActive(); from != "" && from != to {
		c.Run(t, "haadmin", "-transitionToStandby", from)
	}
	c.Run(t, "haadmin", "-transitionToActive", "--forceactive", to)
}

// Active returns the name of the active NameNode.
func (c *Cluster) Active(t testing.TB) string {
	t.Helper()
	if len(c.Nodes("nn")) == 1 {
		return "nn1"
	}
	node := c.findActive()
	if node == "" {
		t.Fatal("no NameNode is active")
	}
	return node
}

func (c *Cluster) findActive() string {
	for _, node := range c.Nodes("nn") {
		if _, err := c.request(http.MethodGet, c.webRoot(node)+"/isActive", nil); err == nil {
			return node
		}
	}
	return ""
}

// CorruptReplica flips, on a DataNode's disk, the byte at an offset of a replicated file.
func (c *Cluster) CorruptReplica(t testing.TB, node, path string, offset int64) {
	t.Helper()
	id, start := c.blockAt(t, path, offset)
	c.corrupt(t, node, id, offset-start)
}

// CorruptUnit flips a byte on disk in one unit of an erasure-coded file's first group.
func (c *Cluster) CorruptUnit(t testing.TB, path string, unit int, offset int64) {
	t.Helper()
	id, _ := c.blockAt(t, path, 0)
	c.corrupt(t, "*", id+int64(unit), offset)
}

func (c *Cluster) corrupt(t testing.TB, node string, id, offset int64) {
	t.Helper()
	block := fmt.Sprint("blk_", id)
	replicas, err := filepath.Glob(filepath.Join(c.dir, "nodes", node, "data/current/BP-*/current/finalized/*/*", block))
	if len(replicas) != 1 {
		t.Fatalf("%s has %d replicas of %s (%v)", node, len(replicas), block, err)
	}
	file, err := os.OpenFile(replicas[0], os.O_RDWR, 0)
	check(t, err)
	defer file.Close()
	b := make([]byte, 1)
	_, err = file.ReadAt(b, offset)
	check(t, err)
	_, err = file.WriteAt([]byte{^b[0]}, offset)
	check(t, err)
}

func (c *Cluster) blockAt(t testing.TB, path string, offset int64) (id, start int64) {
	t.Helper()
	var reply struct {
		LocatedBlocks struct {
			LocatedBlocks []struct {
				StartOffset int64
				Block       struct{ BlockID, NumBytes int64 }
			}
		}
	}
	c.getJSON(t, path, "GET_BLOCK_LOCATIONS", &reply)
	for _, b := range reply.LocatedBlocks.LocatedBlocks {
		if offset < b.StartOffset+b.Block.NumBytes {
			return b.Block.BlockID, b.StartOffset
		}
	}
	t.Fatalf("%s ends before byte %d", path, offset)
	return 0, 0
}

// RPCs returns how often the active NameNode has served the named calls, such as "GetListing" and "GetFileInfo".
// It counts every client, so the test needs a cluster of its own.
func (c *Cluster) RPCs(t testing.TB, calls ...string) int64 {
	t.Helper()
	var total int64
	for name, value := range c.counters(t, c.Active(t), "RpcDetailedActivity*") {
		if call, ok := strings.CutSuffix(name, "NumOps"); ok && slices.Contains(calls, call) {
			total += int64(value.(float64))
		}
	}
	return total
}

// BytesRead returns how much the DataNodes have sent to all clients. A block counts once its transfer has ended;
// a Proxy counts as the bytes pass, and for its own clients only.
func (c *Cluster) BytesRead(t testing.TB) int64 {
	t.Helper()
	return c.dataNodeActivity(t, "BytesRead")
}

// Syncs returns how often the DataNodes have forced a replica to disk.
func (c *Cluster) Syncs(t testing.TB) int64 {
	t.Helper()
	return c.dataNodeActivity(t, "FsyncCount")
}

// Tokens returns how many delegation tokens the active NameNode keeps.
func (c *Cluster) Tokens(t testing.TB) int {
	t.Helper()
	return int(c.counters(t, c.Active(t), "FSNamesystemState")["CurrentTokensCount"].(float64))
}

// Log returns all that a node has logged.
func (c *Cluster) Log(t testing.TB, node string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(c.dir, "nodes", node, "log"))
	check(t, err)
	return string(text)
}

func (c *Cluster) dataNodeActivity(t testing.TB, counter string) int64 {
	t.Helper()
	var total int64
	for _, node := range c.Nodes("dn") {
		total += int64(c.counters(t, node, "DataNodeActivity*")[counter].(float64))
	}
	return total
}

func (c *Cluster) counters(t testing.TB, node, bean string) map[string]any {
	t.Helper()
	time.Sleep(60 * time.Millisecond) // outlasts the period in scripts/hadoop/hadoop-metrics2.properties
	reply, err := c.request(http.MethodGet, c.webRoot(node)+"/jmx?qry=Hadoop:name="+bean+",*", nil)
	check(t, err)
	var jmx struct{ Beans []map[string]any }
	check(t, json.Unmarshal(reply, &jmx))
	if len(jmx.Beans) != 1 {
		t.Fatalf("%s has %d beans named %s", node, len(jmx.Beans), bean)
	}
	return jmx.Beans[0]
}
