package connect

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
)

const tokenFileVariable = "HADOOP_TOKEN_FILE_LOCATION"

// A tokenFinder finds one cluster's delegation token. It reads the files each time, because they get replaced.
type tokenFinder struct {
	// services are the names that a token for the cluster can carry. A host alone stands for any port.
	services []string
}

// newTokenFinder returns the finder for a cluster, given its name in the URL and its servers.
func newTokenFinder(ctx context.Context, authority string, servers []string) tokenFinder {
	services := []string{"ha-hdfs:" + authority, "ha-webhdfs:" + authority, "ha-swebhdfs:" + authority}
	for _, server := range servers {
		addr := url.URL{Host: server}
		ips, _ := net.DefaultResolver.LookupHost(ctx, addr.Hostname()) // Connecting reports a bad name.
		for _, host := range append(ips, addr.Hostname()) {
			services = append(services, strings.TrimSuffix(host+":"+addr.Port(), ":"))
		}
	}
	return tokenFinder{services}
}

// find returns the token, or nil if there is none for this cluster. Another cluster's token is never sent.
func (t tokenFinder) find() (*gohdfs.Token, error) {
	kinds := []string{gohdfs.HDFSDelegationTokenKind, "WEBHDFS delegation", "SWEBHDFS delegation"}
	credentials, err := gohdfs.LoadCredentialsFile(os.Getenv(tokenFileVariable))
	if err != nil {
		return nil, fmt.Errorf("cannot read the token file that %s names: %s", tokenFileVariable, err.Error())
	}
	for _, service := range t.services {
		for _, alias := range slices.Sorted(maps.Keys(credentials.Tokens)) {
			token := credentials.Tokens[alias]
			host, _, _ := net.SplitHostPort(token.Service)
			if slices.Contains(kinds, token.Kind) && (token.Service == service || host == service) {
				return token, nil
			}
		}
	}
	return nil, nil
}

// encoded returns the token in the form that URLs carry.
func (t tokenFinder) encoded() (string, error) {
	token, err := t.find()
	if err != nil {
		return "", err
	} else if token == nil {
		return "", fmt.Errorf("the file that %s names no longer has a token for this cluster", tokenFileVariable)
	}
	var b []byte
	for _, part := range [][]byte{token.Identifier, token.Password, []byte(token.Kind), []byte(token.Service)} {
		// A length is one byte below 128, and else a marker for the number of bytes that follow.
		if n := len(part); n < 128 {
			b = append(b, byte(n))
		} else {
			b = append(b, 0x8c, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
		}
		b = append(b, part...)
	}
	return base64.RawURLEncoding.EncodeToString(b), nil
}

// tokenOwner returns the user whom a token speaks for. An identifier starts with a version and the owner's name.
func tokenOwner(token *gohdfs.Token) string {
	if id := token.Identifier; len(id) > 2 && id[1] < 128 && int(id[1]) <= len(id)-2 {
		return string(id[2 : 2+int(id[1])])
	}
	return base64.RawURLEncoding.EncodeToString(token.Identifier) // It is no secret.
}
