package store_test

import (
	"bytes"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tuskfs/e2e/cluster"
	"tuskfs/store"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

// haFixture is a cluster with two NameNodes and three DataNodes, and files of each kind that all hold data.
type haFixture struct {
	*cluster.Cluster
	dir  string
	data []byte
}

func TestHA(t *testing.T) {
	c := haFixture{Cluster: cluster.Start(t, cluster.HA), dir: "/ha", data: storetest.Data(1, 3<<20+77)}
	c.Setenv(t)
	c.ErasureCode(t, c.dir+"/striped")
	c.Encrypt(t, c.dir+"/zone128", 128)
	c.Encrypt(t, c.dir+"/zone256", 256)
	c.ErasureCode(t, c.dir+"/zone256/striped")
	for _, folder := range []string{"", "/striped", "/zone128", "/zone256", "/zone256/striped"} {
		c.Put(t, c.dir+folder+"/f", c.data, cluster.BlockSize(1<<20))
	}
	t.Run("ErasureCoding", c.testErasureCoding)
	t.Run("Syncs", func(t *testing.T) {
		checkSyncs(t, c.Cluster, c.dir, 3)
		checkSyncs(t, c.Cluster, c.dir+"/striped", 2) // one data unit and its parity
	})
	t.Run("LostUnits", c.testLostUnits)
	t.Run("CorruptUnits", c.testCorruptUnits)
	t.Run("OtherErasureCodec", c.testOtherErasureCodec)
	t.Run("Encryption", c.testEncryption)
	t.Run("OtherNameService", c.testOtherNameService)
	t.Run("CorruptReplicas", c.testCorruptReplicas)
	t.Run("BadNetwork", c.testBadNetwork)
	t.Run("FrozenDataNode", c.testFrozenDataNode)
	t.Run("MovedBlocks", c.testMovedBlocks)
	t.Run("RestartedReplica", c.testRestartedReplica)
	t.Run("DeadDataNode", c.testDeadDataNode)
	t.Run("Failover", c.testFailover)
}

func (c haFixture) testEncryption(t *testing.T) {
	p := c.Proxy(t)
	var exposed atomic.Bool
	p.Tap(func(_ string, _ bool, data []byte) {
		if bytes.Contains(data, c.data[1000:1016]) {
			exposed.Store(true)
		}
	})
	native := open(t, p.URL(c.dir), connect.Options{HadoopConf: p.ConfDir})
	for _, s := range []store.Store{native, open(t, c.WebURL(c.dir), connect.Options{})} {
		for _, folder := range []string{"/zone128", "/zone256", "/zone256/striped"} {
			f := storetest.Holds(t, s, folder+"/f", c.data)
			if !f.Info().Encrypted || !storetest.Stat(t, s, folder+"/f").Encrypted ||
				!storetest.List(t, s, folder)[0].Encrypted || storetest.Stat(t, s, "/f").Encrypted {
				t.Errorf("%s: %s is marked wrongly", s.Identity(), folder)
			}
		}
	}
	if exposed.Load() {
		t.Error("plaintext crossed the network")
	}
	if storetest.Holds(t, native, "/f", c.data); !exposed.Load() {
		t.Error("the tap misses plaintext")
	}
}

func (c haFixture) testOtherNameService(t *testing.T) {
	other, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	o := connect.Options{HadoopConf: overriding(t, c.ConfDir, "dfs.nameservices=other,tusk", "dfs.ha.namenodes.other=a",
		"dfs.namenode.rpc-address.other.a="+other.Addr().String(),
		"dfs.namenode.http-address.other.a="+other.Addr().String(),
		"fs.defaultFS=hdfs://other", "dfs.ha.namenodes.tusk=nn2,nn1")}
	storetest.Holds(t, open(t, c.URL(c.dir), o), "/striped/f", c.data)
	if err := other.SetDeadline(time.Now().Add(10 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if _, err := other.Accept(); err == nil {
		t.Error("the other name service got a connection")
	}
}

func (c haFixture) testCorruptReplicas(t *testing.T) {
	c.Put(t, c.dir+"/corrupt", c.data, cluster.BlockSize(1<<20))
	nodes := c.Nodes("dn")
	// Each replica is damaged in the first block, but no byte in all three.
	for i, node := range nodes {
		c.CorruptReplica(t, node, c.dir+"/corrupt", int64(100_000*i))
		c.CorruptReplica(t, node, c.dir+"/corrupt", int64(100_000*((i+1)%3)))
	}
	s := open(t, c.URL(c.dir), connect.Options{})
	f := storetest.Holds(t, s, "/corrupt", c.data)
	for _, node := range nodes {
		c.CorruptReplica(t, node, c.dir+"/corrupt", 2<<20)
	}
	err := storetest.Compare(t.Context(), f, c.data, 1<<20)
	if wantError(t, err, nil, "no good copy", "checksum"); errors.Is(err, storetest.ErrWrong) {
		t.Error(err)
	}
}

// reading verifies files through both protocols, over and over, while trouble runs.
func (c haFixture) reading(t *testing.T, e *cluster.Entrance, timeout time.Duration, paths string, trouble func()) {
	o := connect.Options{HadoopConf: e.ConfDir, Timeout: timeout}
	stores := []store.Store{open(t, e.URL(c.dir), o), open(t, e.WebURL(c.dir), o)}
	during(t, 2, func() (err error) {
		for _, s := range stores {
			for path := range strings.FieldsSeq(paths) {
				_, listErr := s.List(t.Context(), "/")
				err = errors.Join(err, listErr, verify(t.Context(), s, path, c.data))
			}
		}
		return err
	}, trouble)
}

func (c haFixture) testBadNetwork(t *testing.T) {
	p := c.Proxy(t)
	strike := func(times int, faults ...cluster.Fault) func() {
		return func() {
			before := p.Strikes()
			for _, fault := range faults {
				p.Inject(fault)
			}
			eventually(t, "the faults have struck", func() bool { return p.Strikes() >= before+times || t.Failed() })
			p.Heal()
		}
	}
	c.reading(t, &p.Entrance, 24*time.Second, "/f /striped/f", func() {
		strike(30, cluster.Fault{Action: cluster.Cut, Nodes: "dn", After: 700_001, Repeat: true},
			cluster.Fault{Action: cluster.Cut, Nodes: "nn", After: 20_001, Repeat: true})()
		strike(2, cluster.Fault{Action: cluster.Stall, Nodes: "dn", After: 500_000},
			cluster.Fault{Action: cluster.Stall, Nodes: "nn", After: 100})()
	})
	// HTTP has no checksums, so only the native protocol can notice flips.
	s := open(t, p.URL(c.dir), connect.Options{HadoopConf: p.ConfDir})
	for _, path := range []string{"/zone128/f", "/striped/f"} {
		during(t, 2, func() error { return verify(t.Context(), s, path, c.data) },
			strike(100, cluster.Fault{Action: cluster.Flip, Nodes: "dn", After: 300_007, Repeat: true}))
	}
}

// testFrozenDataNode leaves out WebHDFS, whose DataNodes wait a minute for each other.
func (c haFixture) testFrozenDataNode(t *testing.T) {
	s := open(t, c.URL(c.dir), connect.Options{Timeout: 16 * time.Second})
	c.Freeze(t, "dn2")
	defer c.Thaw(t, "dn2")
	for range 10 { // The NameNode shuffles the replicas.
		storetest.Holds(t, s, "/f", c.data)
		storetest.Holds(t, s, "/striped/f", c.data)
	}
}

// testMovedBlocks reads a renamed file whose only replica has left the DataNode that it was on at Open.
func (c haFixture) testMovedBlocks(t *testing.T) {
	p, data := c.Proxy(t), c.data[:100_000]
	c.Put(t, c.dir+"/single", data, cluster.Replication(1))
	s := open(t, p.URL(c.dir), connect.Options{HadoopConf: p.ConfDir})
	storetest.Holds(t, s, "/single", data)
	f := storetest.Open(t, s, "/single")
	for _, node := range c.Nodes("dn") {
		if p.Connections(node) > 0 {
			p.Inject(cluster.Fault{Action: cluster.Cut, Nodes: node, Repeat: true})
		}
	}
	c.Rename(t, c.dir+"/single", c.dir+"/renamed")
	c.Put(t, c.dir+"/single", storetest.Data(2, len(data)))
	c.WebHDFS(t, "PUT", c.dir+"/renamed", "SETREPLICATION", "replication=2")
	if err := storetest.Compare(t.Context(), f, data, len(data)); err != nil || p.Strikes() == 0 {
		t.Errorf("%v after %d faults", err, p.Strikes())
	}
}

// testRestartedReplica reads a file whose writer died after hflush. A DataNode that restarts forgets how much that was.
func (c haFixture) testRestartedReplica(t *testing.T) {
	data := c.data[:10_000]
	w := c.Create(t, c.dir+"/unclosed", 1<<20)
	w.Flush(t, data[:10])
	w.Flush(t, data[10:])
	w.Kill()
	c.Restart(t, "dn3")
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		s := open(t, url(c.dir), connect.Options{})
		for range 20 { // The NameNode shuffles the replicas.
			storetest.Holds(t, s, "/unclosed", data)
		}
	})
}

func (c haFixture) testDeadDataNode(t *testing.T) {
	c.reading(t, &c.Entrance, time.Minute, "/f /striped/f /zone256/striped/f", func() { c.Kill(t, "dn1") })
}

func (c haFixture) testFailover(t *testing.T) {
	c.reading(t, &c.Entrance, time.Minute, "/f /striped/f /zone128/f", func() {
		c.Kill(t, "nn1")
		c.FailOver(t, "nn2")
	})
}
