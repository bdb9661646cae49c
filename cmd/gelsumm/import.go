package main

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func init() { register(newImport) }

func newImport(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "import DB [EDGES...]",
		Short: "Add files to a graph, all or nothing",
		Long: `Add edges and nodes to a graph, creating the database if need be. If any file has a
fault, nothing is stored.

Files may be edge lists, adjacency lists, matrices, GraphML, GEXF, GML, Pajek, DOT, SIF,
N-Quads, JSON, JSON Lines, Parquet, xlsx, npy or npz, compressed or zipped or not. FILE#NAME
is one sheet, array or file among several, and - is standard input.

The format, header and columns are worked out and reported. A file that can be read in two
ways is refused, with the flags for each.`,
		Example: `  gelsumm import db edges.tsv
  gelsumm import db calls.csv --source caller --target callee --weight minutes --duplicates sum
  gelsumm import db events.csv --kinds user,item --type-column event --time-column at --dry-run
  gelsumm import db --nodes item=items.csv --properties title,price
  gelsumm import db --labels labels.tsv --features features.npy`,
		Args: arguments(1, -1),
	}
	files := addGraphFileFlags(command)
	dryRun := command.Flags().Bool("dry-run", false, "show how the files would be read and what they hold, and store nothing")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		files.Edges = args[1:]
		if err := files.check(); err != nil {
			return err
		}
		if *dryRun {
			return a.dryRun(ctx, files)
		}
		harmlessTwice := func() bool { return !files.importOptions().SumDuplicates }
		return a.outliveServers(harmlessTwice, func() error {
			return a.createDB(args[0], func(db *query.DB) error {
				report, err := db.Import(ctx, besideStored(ctx, db, files, a.loader(ctx, files)), files.importOptions())
				if err == nil {
					a.reportImport(report)
					a.expire(ctx, db)
				}
				return err
			})
		})
	})
	return command
}

func (a *app) loader(ctx context.Context, files *graphFiles) func(*query.Loader) error {
	files.Open = func(path string, read func(io.Reader) error) error { return a.readInput(ctx, path, read) }
	files.Report = func(report graphio.Report) { a.report("%s", report) }
	return func(loader *query.Loader) error { return files.Load(ctx, loader) }
}

// besideStored lets the check of labels see the stored edges while load runs.
func besideStored(ctx context.Context, db *query.DB, files *graphFiles, load func(*query.Loader) error) func(*query.Loader) error {
	if len(files.Labels)+len(files.Nodes) == 0 {
		return load
	}
	return func(loader *query.Loader) error {
		return db.View(ctx, func(stored *query.Snapshot) error {
			if slices.ContainsFunc(stored.Types(), func(t query.EdgeType) bool { return t.Edges > 0 }) {
				files.HasEdge = func(id string) bool {
					for range stored.Neighbors(id) {
						return true
					}
					return false
				}
			}
			return load(loader)
		})
	}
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
