package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newRecommendCommand) }

func newRecommendCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "recommend DB NODE...",
		Short: "Print the edges that nodes are likeliest to gain",
		Long: `Print query<TAB>node<TAB>score, best first, for edges that do not exist yet. A score higher by 1
stands for about 2.7 times the odds. A NODE of - reads ids from standard input, one a line.

With --explain a row goes on with the word "shared" and neighbours of both nodes. If there are
none, it has the word "related" and neighbours of the query that lead to the node.

With --pairs the ids are taken two at a time, or two to a line with a tab between, and each pair
is scored.`,
		Example: `  gelsumm recommend db ada
  gelsumm recommend db ada --kind book --explain 3
  gelsumm recommend db --pairs ada bob`,
		Args: arguments(2, -1),
	}
	flags := addSearchFlags(command)
	reasons := command.Flags().Int("explain", 0, "give up to this many `reasons` for each result")
	byPairs := command.Flags().Bool("pairs", false, "score the given pairs of nodes")
	for _, other := range []string{"top", "kind", "label", "min-score", "explain", "where", "show", "properties"} {
		command.MarkFlagsMutuallyExclusive("pairs", other)
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		options = append(options, query.Explain(*reasons))
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		if *byPairs {
			return a.scorePairs(ctx, args[0], ids, options, flags)
		}
		return a.search(ctx, args[0], flags, func(db *query.DB) error {
			return inBatches(ids, flags.k,
				func(batch []string) ([][]query.Recommendation, error) {
					return db.RecommendForEach(ctx, batch, flags.k, options...)
				},
				func(id string, result query.Recommendation) error { return a.printResult(id, result, flags) })
		})
	})
	return command
}

func (a *app) scorePairs(ctx context.Context, dir string, ids []string, options []query.ReadOption, flags *searchFlags) error {
	perPair := 2
	if slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(id, "\t") }) {
		perPair = 1
	}
	var pairs [][2]string
	for pair := range slices.Chunk(ids, perPair) {
		if perPair == 1 {
			pair = strings.Split(pair[0], "\t")
		}
		if len(pair) != 2 {
			return wrongCallf("pair %d has %s; --pairs needs two", len(pairs)+1, count(len(pair), "id"))
		}
		pairs = append(pairs, [2]string(pair))
	}
	return a.readDB(dir, func(db *query.DB) error {
		scores, err := db.LinkScores(ctx, pairs, options...)
		for i := 0; i < len(scores) && err == nil; i++ {
			err = a.printHit(pairs[i][0], query.Hit{ID: pairs[i][1], Score: scores[i]}, flags)
		}
		return err
	})
}
