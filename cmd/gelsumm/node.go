package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newNode) }

func newNode(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "node DB NODE...",
		Short: "Print nodes' kinds, labels, properties and degrees",
		Long: `Print a row for each fact about each node, with tabs between its cells:

  NODE  kind|label|split   TEXT
  NODE  property           NAME   VALUE
  NODE  degree             EDGES          of every type and direction
  NODE  out|in|undirected  TYPE   EDGES

A NODE of - reads ids from standard input, one per line.`,
		Example: `  gelsumm node db ada
  gelsumm node db - --json < ids.txt`,
		Args: arguments(2, -1),
	}
	asJSON := addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.readSnapshot(ctx, args[0], func(s *query.Snapshot) error {
			return eachNode(ctx, s, ids, func(node query.Node) error {
				facts := describeNode(s, node)
				if *asJSON {
					return a.printJSON(facts)
				}
				for _, row := range facts.rows() {
					if err := a.printRow(append([]string{node.ID}, row...)...); err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
	return command
}

// readSnapshot is readDB for a command that needs no model.
func (a *app) readSnapshot(ctx context.Context, dir string, read func(*query.Snapshot) error) error {
	return a.readDB(dir, func(db *query.DB) error { return db.View(ctx, read) })
}

// eachNode calls use on the node with each id, and then returns an error for each id that has none.
func eachNode(ctx context.Context, s *query.Snapshot, ids []string, use func(query.Node) error) error {
	var unknown []error
	for _, id := range ids {
		if err := ctx.Err(); err != nil {
			return err
		}
		if node, found := s.Node(id); !found {
			unknown = append(unknown, fmt.Errorf("%.200q: %w", id, query.ErrUnknownNode))
		} else if err := use(node); err != nil {
			return err
		}
	}
	return errors.Join(unknown...)
}

// nodeFacts are what the node command prints.
type nodeFacts struct {
	query.Node
	Properties query.Properties `json:"properties,omitempty"`
	Degree     int              `json:"degree"`

	// These count edges by type.
	Out        map[string]int `json:"out,omitempty"`
	In         map[string]int `json:"in,omitempty"`
	Undirected map[string]int `json:"undirected,omitempty"`
}

func describeNode(s *query.Snapshot, node query.Node) nodeFacts {
	facts := nodeFacts{Node: node, Properties: s.Properties(node.ID), Out: map[string]int{}, In: map[string]int{}, Undirected: map[string]int{}}
	for edge := range s.EdgesOf(node.ID, query.Both) {
		facts.Degree++
		switch {
		case !edge.Directed:
			facts.Undirected[edge.Type]++
		case edge.Source == node.ID:
			facts.Out[edge.Type]++
		default:
			facts.In[edge.Type]++
		}
	}
	return facts
}

func (f nodeFacts) rows() (rows [][]string) {
	if f.Kind != "" {
		rows = append(rows, []string{"kind", f.Kind})
	}
	for _, label := range f.Labels {
		rows = append(rows, []string{"label", label})
	}
	if f.Split != "" {
		rows = append(rows, []string{"split", f.Split})
	}
	return slices.Concat(rows, namedRows("property", f.Properties), [][]string{{"degree", strconv.Itoa(f.Degree)}},
		namedRows("out", f.Out), namedRows("in", f.In), namedRows("undirected", f.Undirected))
}

// namedRows returns a row of word, name and value for each name, in order.
func namedRows[V any](word string, values map[string]V) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, []string{word, name, formatValue(values[name])})
	}
	return rows
}
