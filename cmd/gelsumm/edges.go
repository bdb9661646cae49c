package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newEdges) }

func newEdges(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "edges DB NODE...",
		Short: "Print nodes' edges",
		Long: `Print source<TAB>target<TAB>weight<TAB>type<TAB>time for each edge of each node. An undirected edge
goes both out and in. A NODE of - reads ids from standard input, one per line. 'gelsumm update'
reads the lines that --json prints.`,
		Example: `  gelsumm edges db ada
  gelsumm edges db ada --type follows --direction in --json`,
		Args: arguments(2, -1),
	}
	asJSON := addJSONFlag(command)
	types := command.Flags().StringArray("type", nil, "print edges of the type with this `name`; repeat it to allow several")
	way := command.Flags().String("direction", "both", "print the edges that go out, in or both")
	complete(command, "direction", "out", "in", "both")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		direction, known := map[string]query.Direction{"both": query.Both, "out": query.Out, "in": query.In}[*way]
		if !known {
			return wrongCallf("direction is %q; choose from out, in, both", *way)
		}
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.readSnapshot(ctx, args[0], func(s *query.Snapshot) error {
			if err := checkTypes(s.Types(), *types); err != nil {
				return err
			}
			meanings, byName := map[string]query.Meaning{}, new(query.Loader)
			for _, t := range s.Types() {
				if t.Meaning != byName.Meaning(t.Name) { // so that a block is one wherever update reads it
					meanings[t.Name] = t.Meaning
				}
			}
			return eachNode(ctx, s, ids, func(node query.Node) error {
				for edge := range s.EdgesOf(node.ID, direction, *types...) {
					if err := a.printEdge(edge, meanings[edge.Type], *asJSON); err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
	return command
}

func (a *app) printEdge(edge query.TypedEdge, meaning query.Meaning, asJSON bool) error {
	if asJSON {
		return a.printJSON(struct {
			query.TypedEdge
			Meaning query.Meaning `json:"meaning,omitempty"`
		}{edge, meaning})
	}
	when := ""
	if !edge.Time.IsZero() {
		when = edge.Time.Format(time.RFC3339Nano)
	}
	return a.printRow(edge.Source, edge.Target, formatValue(edge.Weight), edge.Type, when)
}
