package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func init() { register(newImport) }

func newImport(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "import DB [EDGES...]",
		Short: "Add files to a graph, all or nothing",
		Long: `Add edges and nodes to a graph, creating the database if need be. If any file has an
error, nothing is stored.

Files may be edge lists, adjacency lists, matrices, GraphML, GEXF, GML, Pajek, DOT, SIF,
N-Quads, JSON, JSON Lines, Parquet, xlsx, npy or npz, compressed or zipped or not. FILE#NAME
is one sheet, array or file among several, and - is standard input.

The format, header and columns are worked out and reported. A file that can be read in two
ways is refused, with the flags for each and the whole command for the likeliest.`,
		Example: `  gelsumm import db edges.tsv
  gelsumm import db calls.csv --source caller --target callee --weight minutes --duplicates sum
  gelsumm import db events.csv --kinds user,item --type-column event --time-column at --dry-run
  gelsumm import db ratings.csv --kinds user,film --weight rating --dislike-below 3
  gelsumm import db --nodes item=items.csv --properties title,price
  gelsumm import db --labels labels.tsv --features features.npy`,
		Args: arguments(1, -1),
	}
	files := addGraphFileFlags(command)
	dryRun := command.Flags().Bool("dry-run", false, "show how the files would be read and what they hold, and store nothing")
	featured := command.Flags().StringSlice("feature-properties", nil, "the `names` of the properties that serve as features from now on, or none")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		files.Edges = args[1:]
		if len(*featured) > 0 && len(files.Paths()) == 0 && !*dryRun {
			return a.writeDB(args[0], func(db *query.DB) error { return setFeatureProperties(ctx, db, *featured) })
		}
		if err := files.check(); err != nil {
			return err
		}
		a.attach(ctx, files)
		if *dryRun {
			return files.withCommand(a.dryRun(ctx, files))
		}
		harmlessTwice := func() bool { return !files.importOptions().SumDuplicates }
		return a.outliveServers(harmlessTwice, func() error {
			return a.createDB(args[0], func(db *query.DB) error {
				report, err := files.Import(ctx, db, files.importOptions())
				if err != nil {
					return files.withCommand(err)
				}
				a.reportImport(report)
				a.expire(ctx, db)
				return setFeatureProperties(ctx, db, *featured)
			})
		})
	})
	return command
}

// attach makes the files report to the terminal, and read standard input for "-".
func (a *app) attach(ctx context.Context, files *graphFiles) {
	files.Open = func(path string, read func(io.Reader) error) error { return a.readInput(ctx, path, read) }
	files.Report = func(report graphio.Report) { a.report("%s", report) }
}

func (g *graphFiles) importOptions() *query.ImportOptions {
	return &query.ImportOptions{SumDuplicates: g.duplicates == "sum"}
}

func (a *app) reportImport(r query.ImportReport) {
	a.report("kept %s and %s; merged %s; dropped %s and %s", count(r.Nodes, "node"), count(r.Edges, "edge"),
		count(r.Duplicates, "duplicate"), count(r.SelfLoops, "self loop"), count(r.ZeroWeights, "zero weight"))
	if r.Placed > 0 {
		a.report("the partition placed %s; any other joined its neighbours", count(r.Placed, "node"))
	}
}
