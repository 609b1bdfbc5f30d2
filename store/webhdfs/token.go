package webhdfs

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	"tuskfs/store/internal/web"
)

// cancelTime bounds the cancelling of a token, which would expire in a day anyway.
const cancelTime = 2 * time.Second

// A sharedToken is the delegation token of a store that logs in with Kerberos. The NameNode makes a token for each
// redirect to a DataNode, and keeps it for a day, unless the request brings one. So the first is used again.
type sharedToken struct {
	// known is nil until a server has answered. It points to "" if that one gives no tokens, as a gateway does.
	known atomic.Pointer[string]
	// asking is full during a request that will make a token.
	asking chan struct{}
}

// askForDataNode makes one try of a request that the NameNode answers with a redirect.
func (s *Store) askForDataNode(ctx context.Context, r web.Request) (*http.Response, error) {
	if s.client.Login == nil {
		return s.client.Do(ctx, r)
	}
	if token := s.token.known.Load(); token != nil {
		r.Token = *token
		if resp, err := s.client.Do(ctx, r); r.Token == "" || !errors.Is(err, syscall.EKEYEXPIRED) {
			return resp, err
		}
		s.token.known.CompareAndSwap(token, nil)
	}
	select {
	case s.token.asking <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.token.known.Load() != nil {
		<-s.token.asking
		return s.askForDataNode(ctx, r)
	}
	defer func() { <-s.token.asking }()
	r.Token = ""
	resp, err := s.client.Do(ctx, r)
	if err == nil {
		token := ""
		if target, err := resp.Location(); err == nil {
			token = target.Query().Get("delegation")
		}
		s.token.known.Store(&token)
	}
	return resp, err
}

// cancelToken has the NameNode forget the token.
func (s *Store) cancelToken() {
	token := s.token.known.Swap(nil)
	if token == nil || *token == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cancelTime)
	defer cancel()
	_ = s.namenodes.Probe(ctx, func(ctx context.Context, server string) error {
		resp, err := s.client.Do(ctx, request(server, http.MethodPut, "CANCELDELEGATIONTOKEN", "/",
			url.Values{"token": {*token}}))
		if err == nil {
			return resp.Body.Close()
		}
		return err
	})
}
