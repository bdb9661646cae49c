package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func init() { register(newRelated) }

func newRelated(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "related DB NODE...",
		Short: "Print the nodes with the highest personalized PageRank",
		Long: `Print query<TAB>node<TAB>score, best first. The score is the PageRank of a walk that restarts at the
query with probability 0.15. It is an estimate, unless --exact is given. A NODE of - reads ids
from standard input, one per line. No step crosses a hide or a dislike.

With --basket the walk restarts at all the nodes of a line, which has tabs between its ids, and the
query is the line's number. With --vector it restarts at the nodes whose features are nearest to
an embedding, and those may be results too.

--paths adds to a row the word "path" and the nodes of the likeliest walk to the result.`,
		Example: `  gelsumm related db ada -k 5 --paths
  printf 'dune\temma\n' | gelsumm related db --basket - --kind book
  gelsumm related db --vector '0.12 -0.4 ...' --show text`,
		Args: arguments(1, -1),
	}
	flags, f := addTraversalFlags(command, addSearchFlags(command)), command.Flags()
	exact := f.Bool("exact", false, "compute the scores to 1e-10, which may read the whole graph")
	paths := f.Bool("paths", false, "print the path that led to each result")
	file := f.String("basket", "", "start from each line of this `file` in place of a NODE; - is standard input")
	numbers := f.String("vector", "", "start from the nodes nearest to these `numbers` in place of a NODE")
	seeds := f.Int("seeds", 0, "with --vector: the `number` of nearest nodes to start from (default k)")
	command.MarkFlagsMutuallyExclusive("basket", "vector")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		options = append(options, query.Seeds(*seeds))
		if *exact {
			options = append(options, query.Exact())
		}
		if *paths {
			options = append(options, query.WithPaths())
		}
		var names []string
		var find func(db *query.DB, i int) ([]query.RelatedNode, error)
		switch {
		case (f.Changed("basket") || f.Changed("vector")) == (len(args) > 1):
			return wrongCallf("give either nodes, --basket or --vector; the form is: gelsumm %s", command.Use)
		case f.Changed("basket"):
			var baskets [][]query.BasketItem
			names, baskets, err = a.numberedBaskets(ctx, *file)
			find = func(db *query.DB, i int) ([]query.RelatedNode, error) {
				found, err := db.RelatedToBasket(ctx, baskets[i], flags.k, options...)
				if isNodeError(err) {
					err = fmt.Errorf("line %s: %w", names[i], err)
				}
				return found, err
			}
		case f.Changed("vector"):
			var vector []float32
			names = []string{"vector"}
			vector, err = parseVector(*numbers)
			find = func(db *query.DB, _ int) ([]query.RelatedNode, error) {
				return db.Retrieve(ctx, vector, flags.k, options...)
			}
		default:
			names, err = a.nodeArguments(ctx, args[1:])
			find = func(db *query.DB, i int) ([]query.RelatedNode, error) {
				return db.Related(ctx, names[i], flags.k, options...)
			}
		}
		if err != nil {
			return err
		}
		return a.search(ctx, args[0], flags.searchFlags, func(db *query.DB) error {
			return eachQuery(len(names), func(i int) error {
				found, err := find(db, i)
				return cmp.Or(a.printRelated(names[i], found, flags), err)
			})
		})
	})
	return command
}

// numberedBaskets returns the lines of a file that are not empty, each with its number.
func (a *app) numberedBaskets(ctx context.Context, file string) (numbers []string, baskets [][]query.BasketItem, _ error) {
	var lines [][]query.BasketItem
	err := a.readInput(ctx, file, func(r io.Reader) (err error) {
		lines, err = graphio.ReadBaskets(r)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", inputName(file), err)
	}
	for i, basket := range lines {
		if len(basket) > 0 {
			numbers, baskets = append(numbers, strconv.Itoa(i+1)), append(baskets, basket)
		}
	}
	return numbers, baskets, nil
}

func (a *app) printRelated(name string, found []query.RelatedNode, flags *traversalFlags) error {
	for _, r := range found {
		object := func(properties query.Properties) any {
			return struct {
				Query string `json:"query"`
				query.RelatedNode
				Properties query.Properties `json:"properties,omitzero"`
			}{name, r, properties}
		}
		var path []string
		if r.Path != nil {
			path = append([]string{"path"}, r.Path...)
		}
		// Six significant digits, since the scores from a hub are tiny.
		score := strconv.FormatFloat(r.Score, 'f', max(6, min(5-int(math.Floor(math.Log10(r.Score))), 20)), 64)
		if err := a.printNode(flags, r.ID, object, []string{name, r.ID, score}, path); err != nil {
			return err
		}
	}
	return nil
}
