package webhdfs

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"syscall"

	"tuskfs/store/internal/web"
)

// Overwrite replaces the file at name with a new one, for its owner alone. It is not atomic. With sync, DataNodes force
// each block to disk. It serves the native store in erasure-coded folders; this store is not a store.Writable.
func (s *Store) Overwrite(ctx context.Context, name string, blockSize int64, content io.ReaderAt, sync bool) error {
	full, ok := s.root.Resolve(name)
	if !ok {
		return syscall.EINVAL
	}
	params := url.Values{
		"overwrite": {"true"}, "createparent": {"false"}, "permission": {"600"},
		"blocksize": {strconv.FormatInt(blockSize, 10)},
	}
	if sync {
		params.Set("createflag", "create,sync_block")
	}
	return s.namenodes.Do(ctx, func(ctx context.Context, server string) error {
		redirect, err := s.askForDataNode(ctx, request(server, http.MethodPut, "CREATE", full, params))
		if err != nil {
			return err
		}
		defer redirect.Body.Close()
		req, err := web.Redirect(ctx, redirect, io.NewSectionReader(content, 0, math.MaxInt64))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/octet-stream")
		resp, err := s.client.Send(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusCreated {
			return fmt.Errorf("%s answers an upload with HTTP status %d", req.URL.Host, resp.StatusCode)
		}
		return nil
	})
}
