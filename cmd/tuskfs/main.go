// Command tuskfs mounts HDFS as a local folder, and shows its data files as JSON lines, CSV or text.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// version is set when a release is built.
var version string

func main() { os.Exit(execute()) }

// execute runs the command line, reports any error in one line, and returns the exit code.
func execute() int {
	if isMountHelper(os.Args[0]) {
		var err error
		if os.Args, err = translateMountHelper(os.Args[1:]); err != nil {
			complain(err.Error())
			return exitUsage
		} else if os.Args == nil {
			return 0
		}
	}
	command, err := rootCommand().ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[reported](err); ok {
		return int(code)
	}
	if _, failed := errors.AsType[failure](err); failed {
		complain(err.Error())
		return exitFailure
	}
	complain(fmt.Sprintf("%v; see %s --help", err, command.CommandPath()))
	return exitUsage
}

const viewsInBrief = `Mount HDFS as a local folder, with its data files also as JSON lines, CSV or text.

Views are not listed; they open by name. For a TFRecord, SequenceFile, Parquet,
Avro, ORC, Arrow, YARN log or compressed file F, and a folder D:

  F.jsonl, F.csv, F.tsv   the records
  F.txt                   the text, decompressed
  F.info.json             format, schema and blocks
  F@rows=1-100.csv        some of the records; also @cols=a+b and more
  D/all-parts.jsonl       every data file under D as one; also .csv, .tsv, .txt
  D/.views/               the tree under D with every file decoded, for grep -r`

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:                "tuskfs",
		Short:              "Mount HDFS as a local folder, with decoded views of its data files",
		Long:               viewsInBrief,
		Version:            release(),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true,
	}
	root.AddCommand(
		demoCommand(), mountCommand(), unmountCommand(), catCommand(), splitsCommand(), indexCommand(),
		statusCommand(), doctorCommand(), manCommand(),
	)
	for _, command := range root.Commands() {
		command.Args = showUsage(command.Args)
	}
	return root
}

// showUsage makes a wrong number of arguments say which ones are wanted.
func showUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if check(command, args) != nil {
			return errors.New("usage: " + command.UseLine())
		}
		return nil
	}
}

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// A failure is an error of a command that was called correctly. Any other error is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// A usageError is a fault in the command line that a command finds for itself.
type usageError struct{ error }

// reported is the exit code of a command whose errors have been printed already.
type reported int

func (r reported) Error() string { return fmt.Sprint("exit status ", int(r)) }

// run adapts a command's body to cobra.
func run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := body(command.Context(), args)
		if _, usage := errors.AsType[usageError](err); err == nil || usage {
			return err
		}
		return failure{err}
	}
}

func complain(message string) { fmt.Fprintln(os.Stderr, "tuskfs:", oneLine(message)) }

// oneLine spells out control characters, so that no file's name can break the line or drive the terminal.
func oneLine(text string) string {
	var line strings.Builder
	for _, r := range strings.TrimSpace(text) {
		if unicode.IsControl(r) {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}
