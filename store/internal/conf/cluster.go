package conf

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"
)

const rpcAddress = "dfs.namenode.rpc-address"

// Hadoop's default ports.
const rpcPort, httpPort, httpsPort = "8020", "9870", "9871"

// DefaultFS returns the URL of the default file system, or "".
func (c *Conf) DefaultFS() string { return cmp.Or(c.Get("fs.defaultFS"), c.Get("fs.default.name")) }

// members returns the suffixes of the properties that describe the NameNodes of a name service, if it is one.
func (c *Conf) members(service string) (suffixes []string) {
	for _, id := range c.List("dfs.ha.namenodes." + service) {
		suffixes = append(suffixes, "."+service+"."+id)
	}
	if suffixes == nil && c.Get(rpcAddress+"."+service) != "" {
		return []string{"." + service}
	}
	return suffixes
}

// WithoutServicePort takes the port off an authority that names a highly available name service, which has none.
// Like Hadoop, it lets any port pass in a WebHDFS URL, and only the default in an hdfs URL.
func (c *Conf) WithoutServicePort(authority string, web bool) (string, error) {
	service, port, _ := strings.Cut(authority, ":")
	switch {
	case port == "" || c.Get("dfs.ha.namenodes."+service) == "":
		return authority, nil
	case port != rpcPort && c.Get("dfs.client.failover.proxy.provider."+service) == "":
		return authority, nil // The name may be a host's as well.
	case port != rpcPort && !web:
		return "", fmt.Errorf("%s is a name service in %s, and has no port; write hdfs://%s/", service, c.Dir, service)
	}
	return service, nil
}

// NameNodes returns the RPC addresses for the authority of an hdfs URL: a name service, or a host and perhaps a port.
func (c *Conf) NameNodes(authority string) (addrs []string, err error) {
	for _, suffix := range c.members(authority) {
		addr := c.Get(rpcAddress + suffix)
		if addr == "" {
			return nil, fmt.Errorf("name service %s lacks %s in %s", authority, rpcAddress+suffix, c.Dir)
		}
		addrs = append(addrs, withPort(addr, rpcPort))
	}
	if addrs == nil {
		addrs = []string{withPort(authority, rpcPort)}
	}
	return addrs, nil
}

// WebServers returns the WebHDFS URLs for the authority of a webhdfs or swebhdfs URL.
func (c *Conf) WebServers(authority string, tls bool) []string {
	if suffixes := c.members(authority); suffixes != nil {
		return c.webServers(suffixes, "", tls)
	}
	return []string{webURL(authority, tls)}
}

// WebServersOf returns the WebHDFS URLs for the authority of an hdfs URL, if the configuration describes that cluster.
// It prefers TLS.
func (c *Conf) WebServersOf(authority string) []string {
	tls := c.Is("dfs.http.policy", "HTTPS_ONLY") || c.Is("dfs.http.policy", "HTTP_AND_HTTPS")
	if suffixes := c.members(authority); suffixes != nil {
		return c.webServers(suffixes, "", tls)
	}
	addr := withPort(authority, rpcPort)
	for suffix, other := range c.Under(rpcAddress) {
		if withPort(other, rpcPort) == addr {
			return c.webServers([]string{suffix}, "", tls)
		}
	}
	if u, err := url.Parse(c.DefaultFS()); err == nil && u.Scheme == "hdfs" && withPort(u.Host, rpcPort) == addr {
		return c.webServers([]string{""}, addr, tls)
	}
	return nil
}

// webServers puts the host of the RPC address in place of a wildcard, as Hadoop does.
func (c *Conf) webServers(suffixes []string, defaultRPC string, tls bool) (urls []string) {
	key := "dfs.namenode.http-address"
	if tls {
		key = "dfs.namenode.https-address"
	}
	for _, suffix := range suffixes {
		addr := url.URL{Host: cmp.Or(c.Get(key+suffix), c.Get(key), "0.0.0.0")}
		if net.ParseIP(addr.Hostname()).IsUnspecified() {
			rpc := url.URL{Host: cmp.Or(c.Get(rpcAddress+suffix), defaultRPC)}
			addr.Host = strings.TrimSuffix(net.JoinHostPort(rpc.Hostname(), addr.Port()), ":")
		}
		urls = append(urls, webURL(addr.Host, tls))
	}
	return urls
}

func webURL(addr string, tls bool) string {
	if tls {
		return "https://" + withPort(addr, httpsPort)
	}
	return "http://" + withPort(addr, httpPort)
}

func withPort(addr, port string) string {
	u := url.URL{Host: strings.TrimPrefix(addr, "hdfs://")}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
}

// MountTable returns the targets of a viewfs mount table by their paths. A fallback has the path "/".
func (c *Conf) MountTable(name string) (map[string]string, error) {
	name = cmp.Or(name, c.Get("fs.viewfs.mounttable.default.name.key"), "default")
	prefix := "fs.viewfs.mounttable." + name + "."
	links := map[string]string{}
	for key, target := range c.Under(prefix) {
		switch kind, path, _ := strings.Cut(key, "."); {
		case kind == "link":
			links["/"+strings.Trim(path, "/")] = target
		case kind == "linkFallback" || kind == "linkMergeSlash":
			links["/"] = target
		case strings.HasPrefix(kind, "link"):
			return nil, fmt.Errorf("mount table %s has a %s, which is not supported; mount its target directly",
				name, kind)
		}
	}
	if len(links) == 0 {
		return nil, fmt.Errorf("there is no %slink.* in Hadoop's configuration; "+
			"set HADOOP_CONF_DIR or --hadoop-conf", prefix)
	}
	return links, nil
}
