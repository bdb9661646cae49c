package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func init() { register(newEmbed) }

func newEmbed(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "embed EDGES... -o FILE",
		Short: "Turn a graph file into a file of vectors, with no database",
		Example: `  gelsumm embed edges.tsv -o vectors.txt
  gelsumm embed edges.csv.gz --nodes nodes.txt --model deepwalk --dim 64 -o vectors.parquet`,
		Args: arguments(1, -1),
	}
	var output, chosen string
	addOutputFlag(command, &output)
	command.Flags().StringVar(&chosen, "output-format", "", "word2vec, word2vec-binary, tsv, csv, jsonl, parquet or npz (default by extension)")
	complete(command, "output-format", vectorFormats...)
	files, model := addGraphFileFlags(command), addModelFlags(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		files.Edges = args
		settings, err := model.over(query.Settings{})
		if err := cmp.Or(err, requireOutput(output)); err != nil {
			return err
		}
		format, err := graphio.VectorFormat(output, graphio.Format(chosen))
		if err != nil {
			return wrongCallf("%s", strings.Replace(err.Error(), "--format", "--output-format", 1))
		}
		if err := cmp.Or(files.check(), checkNotInput(output, files.Paths())); err != nil {
			return err
		}
		return a.writeVectors(ctx, output, format, func() (*query.Embedding, error) {
			options := a.options()
			options.SpillDir = spillDirBeside(output)
			a.attach(ctx, files)
			load := func(loader *query.Loader) error { return files.Load(ctx, loader) }
			embedding, report, err := query.Embed(ctx, load, settings, files.importOptions(), options)
			if err == nil {
				a.reportImport(report)
				a.reportSummary(embedding.Summary(), settings)
			}
			return embedding, files.withCommand(err)
		})
	})
	return command
}

func checkNotInput(output string, inputs []string) error {
	old, err := os.Stat(output)
	for _, input := range inputs {
		if info, inputErr := os.Stat(input); err == nil && inputErr == nil && old.Mode().IsRegular() && os.SameFile(old, info) {
			return wrongCallf("the output %s would replace an input", output)
		}
	}
	return nil
}
