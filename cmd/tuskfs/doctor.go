package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tuskfs/mount"
	"tuskfs/store/connect"
)

func doctorCommand() *cobra.Command {
	o := defaultOptions()
	command := &cobra.Command{
		Use:   "doctor [flags] [SOURCE]",
		Short: "Check all that a mount needs, and say what to fix",
		Long: `Check FUSE, the configuration, the login, the NameNode, the DataNodes and WebHDFS in turn, and name the fix for
the first that fails. SOURCE defaults to hdfs:///, the cluster in Hadoop's configuration. Nothing is changed.`,
		Args: cobra.MaximumNArgs(1),
		RunE: run(func(ctx context.Context, args []string) error { return doctor(ctx, o, append(args, "hdfs:///")[0]) }),
	}
	o.addConnectFlags(command.Flags())
	command.Flags().BoolVar(&o.perUser, "per-user", false, "also check that each caller can be their own HDFS user")
	return command
}

func doctor(ctx context.Context, o *options, source string) error {
	if _, _, err := connect.Split(source); errors.Is(err, connect.ErrURL) {
		return usageError{err}
	}
	printUnused("CLASSPATH", "tuskfs runs no Java")
	printUnused("HADOOP_USER_PASSWORD", "to log in, run kinit or pass --keytab")
	if err := printFinding(connect.Finding{Step: "FUSE", Detail: "you may mount", Err: mount.CheckFUSE()}); err != nil {
		return err
	}
	if !mount.SeesAllCallers() {
		fmt.Printf(findingLine, "note", "container", unseenCallers)
	}
	if o.perUser {
		proof, err := checkPerUser(o, source)
		finding := connect.Finding{Step: "callers", Detail: "each logs in by " + string(proof), Err: err}
		if err := printFinding(finding); err != nil {
			return err
		}
	}
	for finding := range connect.Check(ctx, source, o.connect) {
		if err := printFinding(finding); err != nil {
			return err
		}
	}
	return nil
}

const unseenCallers = "tuskfs cannot see processes outside its PID namespace. For those, head and less wait until a " +
	"whole view is decoded, any signal ends a wait of over 5 s, groups come from this container's /etc/group, and " +
	"KRB5CCNAME is ignored. To see them, start the container with --pid=host"

const findingLine = "%-6s %-14s %s\n"

// printUnused notes a variable that other HDFS clients need, if it is set. It never shows the value.
func printUnused(variable, reason string) {
	if os.Getenv(variable) != "" {
		fmt.Printf(findingLine, "note", "environment", variable+" is not used: "+reason)
	}
}

func printFinding(f connect.Finding) error {
	if f.Err != nil {
		fmt.Printf("%-6s %s\n", "FAILED", f.Step)
		return f.Err
	}
	fmt.Printf(findingLine, "ok", f.Step, oneLine(f.Detail))
	return nil
}
