package webhdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"tuskfs/store"
	"tuskfs/store/internal/hadoop"
	"tuskfs/store/internal/link"
	"tuskfs/store/internal/ranges"
	"tuskfs/store/internal/retry"
	"tuskfs/store/internal/web"
)

const (
	// longRange is asked for once a reader proves sequential, because a request costs as much as several megabytes.
	longRange = 256 << 20
	// sequentialRange is the length of range that counts as proof.
	sequentialRange = 2 << 20
)

// A transfer is the body of a reply to OPEN. It outlives the context of the read that began it.
type transfer struct {
	store  *Store
	server string
	body   io.Reader
	length int64 // or -1
	cancel context.CancelFunc
}

func (f *file) openRange(ctx context.Context, off, end int64) (ranges.Transfer, int64, error) {
	if end-off > sequentialRange {
		end = max(end, min(off+longRange, f.info.Size))
	}
	start := min(off, f.lastOffset())
	s, err := f.request(ctx, start, end)
	if err != nil {
		return nil, 0, f.explain(ctx, err)
	}
	defer link.Interrupt(ctx, s)()
	if s.length >= 0 && s.length != end-start {
		return nil, 0, errors.Join(store.ErrChanged, s.Close())
	}
	if _, err := io.CopyN(io.Discard, s.body, off-start); err != nil {
		return nil, 0, errors.Join(s.fail(err), s.Close())
	}
	return s, end, nil
}

// request asks the NameNode for a range, and follows it to a DataNode. A gateway sends the bytes itself.
func (f *file) request(ctx context.Context, off, end int64) (_ *transfer, err error) {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &transfer{store: f.store, cancel: cancel}
	defer link.Interrupt(ctx, s)()
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	params := url.Values{"offset": {strconv.FormatInt(off, 10)}}
	if end < math.MaxInt64 {
		params.Set("length", strconv.FormatInt(end-off, 10))
	}
	resp, err := f.askNameNode(life, params) // cancel closes the body
	if err == nil && resp.StatusCode != http.StatusOK {
		resp, err = s.follow(life, resp)
	}
	if err != nil {
		return nil, err
	}
	s.server, s.body, s.length = resp.Request.URL.Host, resp.Body, resp.ContentLength
	return s, nil
}

// askNameNode tells the NameNode to avoid the DataNodes that failed lately: it takes ten minutes to notice by itself.
// If they are all that it has, they get another chance.
func (f *file) askNameNode(ctx context.Context, params url.Values) (resp *http.Response, err error) {
	avoid := f.failedNodes()
	err = f.store.namenodes.Do(ctx, func(ctx context.Context, server string) error {
		for {
			r := request(server, http.MethodGet, "OPEN", f.path, params)
			if len(avoid) > 0 {
				r.Query.Set("excludedatanodes", strings.Join(avoid, ","))
			}
			resp, err = f.store.askForDataNode(ctx, r)
			if len(avoid) == 0 || !hadoop.LacksDataNode(err) {
				return err
			}
			avoid = avoid[1:]
		}
	})
	return resp, err
}

// failedNodes returns the data transfer addresses of the file's DataNodes that failed lately, the latest last.
func (f *file) failedNodes() []string {
	failures, secure := &f.store.failures, f.store.UsesTLS()
	failed := map[string]string{}
	for _, b := range f.blocks.all() {
		for _, node := range b.Locations {
			if addr := node.webAddr(secure); !failures.Last(addr).IsZero() {
				failed[node.IPAddr+":"+strconv.Itoa(node.XferPort)] = addr
			}
		}
	}
	return slices.SortedFunc(maps.Keys(failed), func(a, b string) int {
		return failures.Last(failed[a]).Compare(failures.Last(failed[b]))
	})
}

func (s *transfer) follow(ctx context.Context, redirect *http.Response) (*http.Response, error) {
	_ = redirect.Body.Close() // It is empty.
	req, err := web.Redirect(ctx, redirect, nil)
	if err != nil {
		return nil, err
	}
	s.server = req.URL.Host
	resp, err := s.store.client.Send(req)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case retry.Cause(err) != nil:
		return nil, s.fail(err)
	case errors.Is(err, syscall.EKEYEXPIRED) && s.store.client.Login != nil: // The NameNode will give a new token.
		return nil, retry.Limited(err, 3)
	case errors.Is(err, syscall.EIO): // Another DataNode may do better.
		return nil, retry.Limited(s.fail(err), 10)
	case err == nil && resp.StatusCode != http.StatusOK:
		return nil, s.fail(fmt.Errorf("HTTP status %d", resp.StatusCode))
	}
	return resp, err
}

func (s *transfer) Read(ctx context.Context, p []byte) (int, error) {
	defer link.Interrupt(ctx, s)()
	n, err := io.ReadFull(s.body, p)
	if err != nil && ctx.Err() == nil {
		err = s.fail(err)
	}
	return n, err
}

func (s *transfer) fail(err error) error {
	s.store.failures.Add(s.server)
	return retry.Transient(fmt.Errorf("DataNode %s: %w", s.server, link.Plain(err)))
}

func (s *transfer) Close() error {
	s.cancel()
	return nil
}
