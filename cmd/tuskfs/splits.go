package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"tuskfs/vfs/inputsplit"
)

func splitsCommand() *cobra.Command {
	o := oneShotOptions()
	var count uint32
	minSize := byteSize(1)
	command := &cobra.Command{
		Use:   "splits [flags] URL...",
		Short: "Print Hadoop's input splits of files or folders, as JSON lines",
		Long: `Print the input splits that Hadoop's FileInputFormat makes of files or folders, one JSON line each.
Each line's view reads that split, and together the views hold every record exactly once.`,
		Example: `  tuskfs splits --num 8 hdfs:///logs | jq -r .view | xargs -d '\n' -P 8 -n 1 tuskfs cat | wc -l`,
		Args:    cobra.MinimumNArgs(1),
		RunE: run(func(ctx context.Context, urls []string) error {
			inputs, err := findInputs(ctx, o, urls)
			if err != nil {
				return err
			}
			return printSplits(inputs, int64(count), int64(minSize))
		}),
	}
	command.Flags().Uint32Var(&count, "num", 1, "aim for `N` splits; none is longer than a block, unless --min-size is")
	command.Flags().Var(&minSize, "min-size", "cut no shorter pieces, except at a file's end")
	o.addConnectFlags(command.Flags())
	return command
}

func findInputs(ctx context.Context, o *options, urls []string) ([]inputsplit.Input, error) {
	w, err := newCommandWorkspace(ctx, o)
	if err != nil {
		return nil, err
	}
	defer w.close()
	var all []inputsplit.Input
	for _, url := range urls {
		at, err := w.locate(ctx, url)
		if err != nil {
			return nil, err
		}
		inputs, err := at.files.Inputs(ctx, at.path)
		if err != nil {
			return nil, at.explain(err)
		}
		for _, in := range inputs {
			if !strings.HasPrefix(in.Path, at.path) { // the folder was named by a view
				at.url, at.path = at.url[:strings.LastIndexByte(at.url, '/')+1], path.Dir(at.path)
				at.url = cmp.Or(at.url, ".")
			}
			if in.Path = at.below(in.Path).url; in.View != "" {
				in.View = at.below(in.View).url
			}
			all = append(all, in)
		}
	}
	return all, nil
}

func printSplits(inputs []inputsplit.Input, count, minSize int64) error {
	out := bufio.NewWriter(os.Stdout)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for split := range inputsplit.Splits(inputs, count, minSize) {
		if err := encoder.Encode(split); err != nil {
			return err
		}
	}
	return out.Flush()
}
