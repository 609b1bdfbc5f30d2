package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"tuskfs/store"
	"tuskfs/store/internal/link"
	"tuskfs/store/internal/retry"
)

const (
	// checkTimeout replaces a longer timeout, since someone is waiting for the verdict.
	checkTimeout = 8 * time.Second
	// searchLimit is how many folders and files are tried in search of a file to read.
	searchLimit = 100
)

// A Finding is the outcome of one step of Check.
type Finding struct {
	// Step is "configuration", "login", "NameNode", "DataNodes" or "WebHDFS", or "folder" for a file:// URL.
	Step string
	// Detail says what the step found, unless it failed.
	Detail string
	// Err says what is wrong and what to try.
	Err error
}

// Check goes through what a mount of rawURL needs, and stops after the first failure. It changes nothing.
func Check(ctx context.Context, rawURL string, o Options) iter.Seq[Finding] {
	o.Timeout = min(cmp.Or(o.Timeout, checkTimeout), checkTimeout)
	return func(yield func(Finding) bool) { check(ctx, rawURL, o, yield) }
}

// A checkup carries what one step has found to the next.
type checkup struct {
	*plan
	store store.Store
	file  string // a file that the user can read, if one was found
}

type step struct {
	name string
	do   func(context.Context) (detail string, err error)
}

// check reports whether to go on.
func check(ctx context.Context, rawURL string, o Options, yield func(Finding) bool) bool {
	p, err := newPlan(rawURL, o)
	if err != nil {
		yield(Finding{Step: "configuration", Err: err})
		return false
	}
	c := &checkup{plan: p}
	defer c.close()
	for _, step := range c.steps() {
		finding := Finding{Step: step.name}
		if finding.Detail, finding.Err = step.do(ctx); finding.Err != nil {
			finding.Detail = ""
		}
		if !yield(finding) || finding.Err != nil {
			return false
		}
	}
	for _, link := range slices.Sorted(maps.Keys(p.table)) {
		target := p.table[link]
		shown := strings.HasPrefix(link+"/", strings.TrimSuffix(p.path, "/")+"/")
		if shown && !check(ctx, target.FileSystem+target.Path[1:], o, yield) {
			return false
		}
	}
	return true
}

func (c *checkup) steps() []step {
	if c.scheme == "file" {
		return []step{{"folder", c.checkRootFolder}}
	}
	steps := []step{
		{"configuration", c.checkConfiguration}, {"login", c.checkLogin}, {"NameNode", c.checkRootFolder},
		{"DataNodes", c.checkDataNodes}, {"WebHDFS", c.checkWebHDFS},
	}
	if c.table != nil {
		return steps[:1]
	} else if c.scheme != "hdfs" {
		return steps[:4]
	}
	return steps
}

func (c *checkup) close() {
	if c.store != nil {
		_ = c.store.Close() // It has only been read.
	}
}

func (c *checkup) checkConfiguration(context.Context) (string, error) {
	detail := cmp.Or(c.conf.Dir, "none, so the URL alone counts")
	switch {
	case c.table != nil:
		return fmt.Sprintf("%s; the mount table has %d links", detail, len(c.table)), nil
	case c.scheme == "hdfs":
		return detail + "; NameNode " + strings.Join(c.nameNodes, " or "), nil
	}
	return detail + "; WebHDFS " + strings.Join(c.webServers, " or "), nil
}

func (c *checkup) checkLogin(ctx context.Context) (string, error) {
	auth, err := c.login(ctx)
	switch {
	case auth.Login != nil:
		auth.Login.Close()
		return auth.User + ", by Kerberos", nil
	case auth.Token != nil:
		return auth.User + ", by delegation token", nil
	}
	return auth.User + ", without Kerberos", err
}

func (c *checkup) checkRootFolder(ctx context.Context) (_ string, err error) {
	if c.store, err = c.openRoot(ctx); err != nil {
		return "", err
	}
	infos, err := c.store.List(ctx, "/")
	if errors.Is(err, fs.ErrPermission) {
		return "", fmt.Errorf("%w; name a folder that this user may read, or log in as another", err)
	}
	return fmt.Sprintf("%s has %d entries", c.path, len(infos)), err
}

func (c *checkup) checkDataNodes(ctx context.Context) (string, error) {
	queue := []string{"/"}
	for i := 0; i < min(len(queue), searchLimit); i++ {
		infos, err := c.store.List(ctx, queue[i])
		if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			return "", err
		}
		for _, info := range infos[:min(len(infos), searchLimit)] {
			name := path.Join(queue[i], info.Name)
			if info.Mode.IsDir() {
				queue = append(queue, name)
			} else if info.Size > 0 {
				if err := readByte(ctx, c.store, name); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
					c.file = name
					return "read from " + path.Join(c.path, name), c.adviseOnDataNodes(err)
				}
			}
		}
	}
	return "not checked, for want of a file to read", nil
}

func readByte(ctx context.Context, s store.Store, name string) error {
	f, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	if _, err = f.ReadAt(ctx, make([]byte, 1), 0); errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, f.Close())
}

func (p *plan) adviseOnDataNodes(err error) error {
	switch {
	case !errors.Is(err, store.ErrUnavailable):
		return err
	case p.scheme != "hdfs":
		return fmt.Errorf("%w; this machine must reach the DataNodes' web ports by host name, or use a gateway", err)
	case p.kerberos && errors.Is(retry.LastFault(err), link.ErrClosed):
		return fmt.Errorf("%w; check that dfs.data.transfer.protection is as on the cluster", err)
	}
	return fmt.Errorf("%w; check the firewall and, if DataNodes are reached by host name, "+
		"set dfs.client.use.datanode.hostname=true", err)
}

func (c *checkup) checkWebHDFS(ctx context.Context) (string, error) {
	if c.noWeb != nil {
		return "not used, so erasure-coded files cannot be written: " + c.noWeb.Error(), nil
	}
	viaWeb := *c.plan
	viaWeb.scheme = "webhdfs"
	s, err := viaWeb.open(ctx)
	if err != nil {
		return "", fmt.Errorf("%w; --webhdfs names another address", err)
	}
	if c.file != "" {
		err = viaWeb.adviseOnDataNodes(readByte(ctx, s, c.file))
	}
	return strings.Join(c.webServers, " or "), errors.Join(err, s.Close())
}
