package main

import (
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

// traversalFlags are those that expand, path and related share.
type traversalFlags struct {
	*searchFlags
	types     []string
	direction string
	within    bool
	maxWork   int
}

// addTraversalFlags adds to the flags of a list. With nil, the command gets only the filters and properties of those.
func addTraversalFlags(command *cobra.Command, list *searchFlags) *traversalFlags {
	flags := command.Flags()
	if list == nil {
		list = &searchFlags{k: 1, minScore: math.Inf(-1), read: new(readFlags), asJSON: addJSONFlag(command), properties: addPropertyFlags(command)}
		flags.StringArrayVar(&list.kinds, "kind", nil, "keep nodes of this `kind`; repeat it to allow several")
		flags.StringArrayVar(&list.labels, "label", nil, "keep nodes with this `label`; repeat it to allow several")
	}
	t := &traversalFlags{searchFlags: list}
	flags.StringArrayVar(&t.types, "type", nil, "follow only edges of this `type`; repeat it to allow several")
	flags.StringVar(&t.direction, "direction", "both", "the way to follow directed edges: both, out or in")
	flags.BoolVar(&t.within, "within", false, "do not pass through the nodes that --kind, --label or --where reject")
	flags.IntVar(&t.maxWork, "max-work", 0, "fail past this many `units` of work: 1 per edge, and 100 per read (default 50 million)")
	complete(command, "direction", "both", "out", "in")
	return t
}

func (t *traversalFlags) options() ([]query.ReadOption, error) {
	direction, known := map[string]query.Direction{"both": query.Both, "out": query.Out, "in": query.In}[t.direction]
	if !known {
		return nil, wrongCallf("direction is %q; choose from both, out, in", t.direction)
	}
	options, err := t.searchFlags.options()
	if t.within {
		options = append(options, query.Within())
	}
	return append(options, query.InDirection(direction), query.OfTypes(t.types...), query.MaxWork(t.maxWork)), err
}

// printNode prints a row, with a node's properties between the two groups of cells, or else an object.
func (a *app) printNode(flags *traversalFlags, id string, object func(query.Properties) any, first, last []string) error {
	if err := flags.properties.check(); err != nil {
		return err
	}
	if *flags.asJSON {
		return a.printJSON(object(flags.properties.shown(id)))
	}
	return a.printRow(slices.Concat(first, flags.properties.cells(id), last)...)
}

// eachQuery answers n queries in turn, and goes on past those that fail because of a node.
func eachQuery(n int, answer func(i int) error) error {
	var failures []error
	for i := range n {
		err := answer(i)
		if err != nil && !isNodeError(err) {
			return err
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
