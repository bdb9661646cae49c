package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newSimilar) }

func newSimilar(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "similar DB NODE...",
		Short: "Print the nodes whose vectors are nearest",
		Long: `Print query<TAB>node<TAB>score, best first; the score is the cosine. A NODE of - reads ids
from standard input, one a line. The search follows the summary, and may miss a few nodes that
--exact finds.`,
		Example: `  gelsumm similar db ada
  gelsumm similar db ada bob -k 3 --kind book --min-score 0.5 --json
  gelsumm similar db --vector '0.12 -0.4 ...'`,
		Args: arguments(1, -1),
	}
	flags := addSearchFlags(command)
	exact := command.Flags().Bool("exact", false, "compare with every node")
	numbers := command.Flags().String("vector", "", "search by these `numbers`, parted by spaces or commas, in place of a NODE")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		options, err := flags.options()
		if err != nil {
			return err
		}
		if *exact {
			options = append(options, query.Exact())
		}
		byVector := command.Flags().Changed("vector")
		if byVector == (len(args) > 1) {
			return wrongCallf("give either nodes or --vector; the form is: gelsumm %s", command.Use)
		}
		if byVector {
			vector, err := parseVector(*numbers)
			if err != nil {
				return err
			}
			return a.readDB(args[0], func(db *query.DB) error {
				return a.printHits([]string{"vector"}, *flags.asJSON, func(string) ([]query.Hit, error) {
					return db.SimilarToVector(ctx, vector, flags.k, options...)
				})
			})
		}
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.readDB(args[0], func(db *query.DB) error {
			return inBatches(ids, flags.k,
				func(batch []string) ([][]query.Hit, error) { return db.SimilarToEach(ctx, batch, flags.k, options...) },
				func(id string, hit query.Hit) error { return a.printHit(id, hit, *flags.asJSON) })
		})
	})
	return command
}

func parseVector(text string) (vector []float32, err error) {
	for _, field := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		x, err := strconv.ParseFloat(field, 32)
		if err != nil {
			return nil, wrongCallf("--vector holds %.40q, which is not a 32-bit number", field)
		}
		vector = append(vector, float32(x))
	}
	return vector, nil
}

// searchFlags are those that similar and recommend share.
type searchFlags struct {
	k             int
	kinds, labels []string
	minScore      float64
	read          *readFlags
	asJSON        *bool
}

func addSearchFlags(command *cobra.Command) *searchFlags {
	s := &searchFlags{read: addReadFlags(command), asJSON: addJSONFlag(command)}
	flags := command.Flags()
	flags.IntVarP(&s.k, "top", "k", 10, "results a node")
	flags.StringArrayVar(&s.kinds, "kind", nil, "keep results of this `kind`; repeat it to allow several")
	flags.StringArrayVar(&s.labels, "label", nil, "keep results with this `label`; repeat it to allow several")
	flags.Float64Var(&s.minScore, "min-score", math.Inf(-1), "keep results with at least this `score`")
	return s
}

func (s *searchFlags) options() ([]query.ReadOption, error) {
	if s.k < 1 {
		return nil, wrongCallf("k is %d; it must be at least 1", s.k)
	}
	options := append(s.read.options(), query.MinScore(s.minScore))
	if s.kinds != nil {
		options = append(options, query.OfKind(s.kinds...))
	}
	if s.labels != nil {
		options = append(options, query.WithLabel(s.labels...))
	}
	return options, nil
}

// inBatches shows the k results of each id, with a bounded number in memory, and returns the errors of
// the ids without a vector.
func inBatches[T any](ids []string, k int, search func([]string) ([][]T, error), show func(id string, result T) error) error {
	const mostResults = 1 << 20
	var failures []error
	for batch := range slices.Chunk(ids, max(mostResults/max(k, 100), 1)) {
		results, err := search(batch)
		if err != nil && !isNodeError(err) {
			return err
		}
		failures = append(failures, err)
		for i, id := range batch {
			for _, result := range results[i] {
				if err := show(id, result); err != nil {
					return err
				}
			}
		}
	}
	return errors.Join(failures...)
}

// printHits prints what search finds for each id.
func (a *app) printHits(ids []string, asJSON bool, search func(id string) ([]query.Hit, error)) error {
	for _, id := range ids {
		hits, err := search(id)
		for i := 0; i < len(hits) && err == nil; i++ {
			err = a.printHit(id, hits[i], asJSON)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printHit(id string, hit query.Hit, asJSON bool) error {
	return a.printResult(id, query.Recommendation{Hit: hit}, asJSON)
}

// printResult prints a row, in which any reasons follow the score, a cell each.
func (a *app) printResult(id string, result query.Recommendation, asJSON bool) error {
	if asJSON {
		return a.printJSON(struct {
			Query string `json:"query"`
			query.Recommendation
		}{id, result})
	}
	cells := []string{id, result.ID, strconv.FormatFloat(result.Score, 'f', 6, 64)}
	if len(result.Shared) > 0 {
		cells = append(append(cells, "shared"), result.Shared...)
	} else if len(result.Related) > 0 {
		cells = append(append(cells, "related"), result.Related...)
	}
	return a.printRow(cells...)
}
