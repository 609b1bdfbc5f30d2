package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

const (
	// patience bounds each wait for the cluster, on a busy machine.
	patience = 2 * time.Minute
	// parallelism is the number of files that are made at once.
	parallelism = 8
)

// WebHDFS calls an operation of the active NameNode and returns the reply. Parameters are "name=value".
// It does in milliseconds most of what Run does in a second.
func (c *Cluster) WebHDFS(t testing.TB, method, path, op string, parameters ...string) []byte {
	t.Helper()
	reply, err := c.request(method, c.operationURL(c.Active(t), path, op, parameters), nil)
	check(t, err)
	return reply
}

func (c *Cluster) operationURL(nameNode, path, op string, parameters []string) string {
	query := url.Values{"op": {op}}
	for _, parameter := range parameters {
		name, value, _ := strings.Cut(parameter, "=")
		query.Set(name, value)
	}
	// Jetty takes a semicolon for the start of a parameter, and the DataNode a plus for a space.
	escaped := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(path))
	return c.webRoot(nameNode) + "/webhdfs/v1" + escaped + "?" + query.Encode()
}

// upload asks a NameNode where the data of a CREATE or APPEND goes, and sends it there.
func (c *Cluster) upload(method, operationURL string, data []byte) error {
	target, err := c.request(method, operationURL, nil)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, string(target), bytes.NewReader(data))
	if err != nil {
		return err
	}
	_, err = c.send(request)
	return err
}

func (c *Cluster) request(method, url string, jsonBody []byte) ([]byte, error) {
	request, err := http.NewRequest(method, url, bytes.NewReader(jsonBody))
	if err != nil {
		return nil, err
	}
	if jsonBody != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if err := c.authorize(request); err != nil {
		return nil, err
	}
	return c.send(request)
}

// send returns the reply's body or, for an upload, the URL that the NameNode redirects to.
func (c *Cluster) send(request *http.Request) ([]byte, error) {
	response, err := c.web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTemporaryRedirect {
		return []byte(response.Header.Get("Location")), nil
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = errors.Join(err, fmt.Errorf("%s %s: %s: %s", request.Method, request.URL.Path, response.Status, body))
	}
	return body, err
}
