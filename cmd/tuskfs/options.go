package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/pflag"

	"tuskfs/store/connect"
)

// options holds every setting. The flags below are the one table behind the command line, -o, help and the man page.
type options struct {
	connect     connect.Options
	protos      []string
	cacheMemory byteSize
	cacheDisk   byteSize
	cacheDir    string
	indexDir    string
	indexing    bool
	metadataTTL time.Duration
	metrics     string
	logFile     string
	logLevel    slog.Level

	foreground, write, listViews, exactSizes, allowOther, perUser, noExec bool
}

func defaultOptions() *options {
	return &options{
		connect:     connect.Options{Timeout: time.Minute},
		cacheMemory: units.GiB, cacheDisk: 10 * units.GiB, metadataTTL: 5 * time.Second,
	}
}

// oneShotOptions suit a command that reads each byte once.
func oneShotOptions() *options {
	o := defaultOptions()
	o.cacheMemory, o.cacheDisk = 32*units.MiB, 0
	return o
}

// addConnectFlags adds the flags of every command that reaches a source.
func (o *options) addConnectFlags(flags *pflag.FlagSet) {
	c := &o.connect
	flags.SortFlags = false
	flags.StringVar(&c.User, "user", "", "HDFS user `NAME` (default HADOOP_USER_NAME, or the login name)")
	flags.StringVar(&c.HadoopConf, "hadoop-conf", "",
		"`DIR` with core-site.xml (default HADOOP_CONF_DIR, under HADOOP_HOME, or /etc/hadoop/conf)")
	flags.StringVar(&c.Keytab, "keytab", "", "log in to Kerberos from this `FILE`, and not from the ticket cache")
	flags.StringVar(&c.Principal, "principal", "", "Kerberos principal `NAME` in the keytab")
	flags.StringVar(&c.WebHDFS, "webhdfs", "", "`URL` of the NameNode's web server (default from the configuration)")
	flags.DurationVar(&c.Timeout, "timeout", c.Timeout, "how long an outage is retried before it is an error")
}

// addDecodeFlags adds the flags of every command that decodes.
func (o *options) addDecodeFlags(flags *pflag.FlagSet) {
	o.addConnectFlags(flags)
	flags.StringArrayVar(&o.protos, "proto", nil, ".proto `FILE` or descriptor set for @message; may be repeated")
	flags.Var(&o.cacheMemory, "cache-memory", "memory for decoded data and for work done ahead")
	flags.StringVar(&o.cacheDir, "cache-dir", "", "`DIR` for indexes and decoded data (default ~/.cache/tuskfs)")
	flags.Var(&o.cacheDisk, "cache-disk", "room to use in the cache folder; 0 keeps nothing on disk")
	flags.StringVar(&o.indexDir, "index-dir", "", "share indexes with other machines in the folder at this `URL`")
}

func (o *options) addMountFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.foreground, "foreground", "f", false, "stay in the foreground, and log to standard error")
	flags.BoolVar(&o.write, "write", false, "let programs create, change and delete files (also -o rw)")
	flags.BoolVar(&o.listViews, "list-views", false, "list each data file's default view beside it")
	flags.BoolVar(&o.exactSizes, "exact-sizes", false,
		"give cat, head, less, grep and ls exact sizes too, however long that takes")
	flags.BoolVar(&o.allowOther, "allow-other", false, "let other users in, as far as the mode bits and ACLs allow")
	flags.BoolVar(&o.perUser, "per-user", false, "let all users in, each as their own HDFS user")
	flags.BoolVar(&o.noExec, "noexec", false, "keep programs in the mount from being run")
	flags.DurationVar(&o.metadataTTL, "metadata-ttl", o.metadataTTL, "how old attributes and listings may be")
	o.addDecodeFlags(flags)
	flags.StringVar(&o.metrics, "metrics", "", "serve Prometheus metrics at http://`ADDR`/metrics; ADDR is HOST:PORT")
	flags.StringVar(&o.logFile, "log-file", "",
		"append the log to `FILE` (default in the background: a file in the cache folder)")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "least `LEVEL` to log: debug, info, warn or error")
	flags.VarP(mountOptions{flags}, "options", "o", "any of these flags as key=value,... in the manner of mount(8)")
}

// mountOptions sets flags from the argument of -o.
type mountOptions struct {
	flags *pflag.FlagSet
}

func (m mountOptions) Set(list string) error {
	for option := range strings.SplitSeq(list, ",") {
		if option == "rw" || option == "ro" {
			option = fmt.Sprint("write=", option == "rw")
		}
		key, value, hasValue := strings.Cut(option, "=")
		flag := m.flags.Lookup(strings.ReplaceAll(key, "_", "-"))
		switch {
		case option == "" || concernsOthers(option):
			continue
		case flag == nil:
			return fmt.Errorf("there is no option %q", key)
		case !hasValue && flag.NoOptDefVal == "":
			return fmt.Errorf("the option %q needs a value", key)
		case !hasValue:
			value = flag.NoOptDefVal
		}
		if err := m.flags.Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}

func (mountOptions) String() string { return "" }
func (mountOptions) Type() string   { return "LIST" }

// A byteSize is a flag such as 256MiB or 10G. Every unit is a power of 1024.
type byteSize int64

func (b *byteSize) Set(text string) error {
	size, err := units.RAMInBytes(text)
	if err != nil || size < 0 {
		return errors.New("it takes a size such as 256MiB or 10GiB")
	}
	*b = byteSize(size)
	return nil
}

func (b *byteSize) String() string { return units.BytesSize(float64(*b)) }
func (*byteSize) Type() string     { return "SIZE" }
