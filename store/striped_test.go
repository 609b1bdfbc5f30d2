package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"tuskfs/e2e/cluster"
	"tuskfs/store/connect"
	"tuskfs/store/storetest"
)

// withoutWebHDFS hides the configuration, and returns a source that needs none.
func (c haFixture) withoutWebHDFS(t *testing.T, e *cluster.Entrance) string {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	return "hdfs://" + e.Address("nn1", "rpc") + c.dir
}

func (c haFixture) testErasureCoding(t *testing.T) {
	eachProtocol(t, &c.Entrance, func(t *testing.T, url func(string) string) {
		f := storetest.Holds(t, open(t, url(c.dir), connect.Options{}), "/striped/f", c.data)
		blocks, err := f.Blocks(t.Context())
		if err != nil || len(blocks) != 2 || blocks[1].Offset != 2<<20 || blocks[1].Length != 1<<20+77 {
			t.Errorf("the block groups are %+v, %v", blocks, err)
		}
	})
}

// testLostUnits reads files that end at each kind of offset in a stripe, with each DataNode out of reach in turn.
func (c haFixture) testLostUnits(t *testing.T) {
	const cell = 4 << 10
	c.ErasureCodeWith(t, c.dir+"/rs", "rs")
	files := map[string][]byte{"/striped/f": c.data}
	for _, size := range []int{0, 1, cell, cell + 1, 2 * cell, 3*cell - 1, 8 * cell, 8*cell + 1, 21*cell + 9} {
		name := fmt.Sprint("/rs/", size)
		files[name] = c.data[:size]
		c.Put(t, c.dir+name, files[name], cluster.BlockSize(4*cell))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, node := range append(c.Nodes("dn"), "none") {
		p := c.Proxy(t)
		p.Inject(cluster.Fault{Action: cluster.Cut, Nodes: node, Repeat: true})
		s := open(t, c.withoutWebHDFS(t, &p.Entrance), connect.Options{})
		for name, data := range files {
			f := storetest.Holds(t, s, name, data)
			for range 8 {
				off, n := random.IntN(len(data)+1), random.IntN(3*cell)
				if err := storetest.CompareAt(t.Context(), f, data, off, n); err != nil {
					t.Errorf("%s without %s: %v", name, node, err)
				}
			}
		}
		if struck := p.Strikes() > 0; struck != (node != "none") {
			t.Errorf("without %s: %d faults", node, p.Strikes())
		}
	}
}

func (c haFixture) testCorruptUnits(t *testing.T) {
	const name = "/striped/corrupt"
	c.Put(t, c.dir+name, c.data)
	for unit := range 3 {
		c.CorruptUnit(t, c.dir+name, unit, int64(100_000*(1+unit)))
	}
	f := storetest.Holds(t, open(t, c.URL(c.dir), connect.Options{}), name, c.data)
	c.CorruptUnit(t, c.dir+name, 2, 100_000)
	err := storetest.Compare(t.Context(), f, c.data, 1<<20)
	if wantError(t, err, nil, "no good copy", "checksum"); errors.Is(err, storetest.ErrWrong) {
		t.Error(err)
	}
}

func (c haFixture) testOtherErasureCodec(t *testing.T) {
	c.ErasureCodeWith(t, c.dir+"/legacy", "rs-legacy")
	data := c.data[:20_000]
	c.Put(t, c.dir+"/legacy/f", data)
	source := c.withoutWebHDFS(t, &c.Entrance)
	_, err := open(t, source, connect.Options{}).Open(t.Context(), "/legacy/f")
	wantError(t, err, nil, "erasure-coded", "--webhdfs")
	withWeb := connect.Options{WebHDFS: "http://" + c.Address("nn1", "web")}
	storetest.Holds(t, open(t, source, withWeb), "/legacy/f", data)

	protected := connect.Options{HadoopConf: overriding(t, c.ConfDir, "dfs.encrypt.data.transfer=true")}
	_, err = open(t, c.URL(c.dir), protected).Open(t.Context(), "/legacy/f")
	wantError(t, err, nil, "WebHDFS has no TLS")
}
