package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func init() { register(newUpdate) }

func newUpdate(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "update DB [FILE]",
		Short: "Apply a stream of changes to a graph",
		Long: `Apply changes from a file or standard input, one per line:

  + a b [weight]   add an edge, or set its weight
  - a b            remove the edges between two nodes, of every type
  + a              add a node
  - a              remove a node and its edges

A line is split on tabs if it has any, else on spaces. Removing what is absent is no error.
A line may also be a JSON object, or a list of them that commit together:

  an edge   source, target, kinds, type, directed, meaning, weight or add, time, remove
  a node    node, kind, labels, split, features, properties, remove, merge_into
  either    values, which are your own, such as the offset of the event

An edge without weight or add keeps its weight; a new one weighs 1. An edge without directed goes
as its type does. A removal must give the type if the two nodes have a dislike or a hide, or have
edges both with and without a type. 'gelsumm purge' erases removed data from the files.

Changes commit in batches, and as soon as the input goes quiet. At a bad line, all the
lines before it are committed. Other commands can use the database meanwhile.`,
		Example: `  echo '+ ada bob 2' | gelsumm update db
  echo '{"source":"ada","target":"dune","type":"viewed","add":1,"time":"2024-01-31"}' | gelsumm update db
  tail -f changes.log | gelsumm update db`,
		Args: arguments(1, 2),
		RunE: a.action(func(ctx context.Context, args []string) error {
			path := "-"
			if len(args) > 1 {
				path = args[1]
			}
			if err := checkInput(path); err != nil {
				return err
			}
			return a.readInput(ctx, path, func(r io.Reader) error {
				changes := graphio.NewChangeStream(r, inputName(path))
				defer changes.Close()
				return a.update(ctx, args[0], changes)
			})
		}),
	}
}

// update applies a stream, through as many servers as it takes, and says how far it got.
func (a *app) update(ctx context.Context, dir string, changes *graphio.ChangeStream) error {
	opened := false
	err := a.outliveServers(changes.CanResume, func() error {
		return a.createDB(dir, func(db *query.DB) error {
			opened = true
			before := changes.Report().Committed
			err := changes.Apply(ctx, db)
			if changes.Report().Committed > before {
				a.losses = 0
			}
			if err == nil || errors.As(err, new(*graphio.Error)) {
				a.expire(ctx, db)
			}
			return err
		})
	})
	switch outcome := describeChanges(changes.Report()); {
	case err == nil:
		a.report("%s", outcome)
	case !opened:
	case ctx.Err() != nil:
		fmt.Fprintln(a.stderr, outcome)
	default:
		err = fmt.Errorf("%w\n%s", err, outcome)
	}
	return err
}

func describeChanges(r graphio.ChangeReport) string {
	text := "committed " + count(r.Committed, "change")
	if r.Committed > 0 {
		text += fmt.Sprintf(", through line %d", r.LastLine)
	}
	if r.SelfLoops > 0 {
		text += "; dropped " + count(r.SelfLoops, "self loop")
	}
	if r.FirstInDoubt > 0 {
		text += fmt.Sprintf("; lines %d to %d may or may not be stored, all or none", r.FirstInDoubt, r.LastInDoubt)
	}
	return text
}
