package main

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

// searchFlags are those that similar and recommend share.
type searchFlags struct {
	k, offset     int
	kinds, labels []string
	minScore      float64
	read          *readFlags
	asJSON        *bool
	properties    *propertyFlags
}

func addSearchFlags(command *cobra.Command) *searchFlags {
	s := addListFlags(command)
	s.read = addReadFlags(command)
	return s
}

// addListFlags is addSearchFlags for a list that reads no model.
func addListFlags(command *cobra.Command) *searchFlags {
	s := &searchFlags{read: new(readFlags), asJSON: addJSONFlag(command), properties: addPropertyFlags(command)}
	flags := command.Flags()
	flags.IntVarP(&s.k, "top", "k", 10, "the `number` of results per query")
	flags.IntVar(&s.offset, "offset", 0, "skip this many `results` of each query")
	flags.StringArrayVar(&s.kinds, "kind", nil, "keep results of this `kind`; repeat it to allow several")
	flags.StringArrayVar(&s.labels, "label", nil, "keep results with this `label`; repeat it to allow several")
	flags.Float64Var(&s.minScore, "min-score", math.Inf(-1), "keep results with at least this `score`")
	return s
}

func (s *searchFlags) options() ([]query.ReadOption, error) {
	if s.k < 1 {
		return nil, wrongCallf("k is %d; it must be at least 1", s.k)
	}
	if s.offset < 0 {
		return nil, wrongCallf("offset is %d; it cannot be negative", s.offset)
	}
	options := append(s.read.options(), query.Offset(s.offset), query.MinScore(s.minScore), query.CheckFilters())
	if s.kinds != nil {
		options = append(options, query.OfKind(s.kinds...))
	}
	if s.labels != nil {
		options = append(options, query.WithLabel(s.labels...))
	}
	more, err := s.properties.options()
	return append(options, more...), err
}

// search is readDB for a search with these flags. It goes on to report what was wrong with --where.
func (a *app) search(ctx context.Context, dir string, flags *searchFlags, use func(*query.DB) error) error {
	return a.readDB(dir, func(db *query.DB) error {
		p := flags.properties
		p.check = sync.OnceValue(func() error { return a.requireNames(ctx, db, p) })
		err := use(db)
		if err != nil && !isNodeError(err) {
			return err
		}
		return errors.Join(err, p.check(), p.failure)
	})
}

// inBatches shows the k results of each id, with a bounded number in memory, and returns the errors of
// the ids without a vector.
func inBatches[T any](ids []string, k int, search func([]string) ([][]T, error), show func(id string, result T) error) error {
	const mostResults = 1 << 15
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
func (a *app) printHits(ids []string, flags *searchFlags, search func(id string) ([]query.Hit, error)) error {
	for _, id := range ids {
		hits, err := search(id)
		for i := 0; i < len(hits) && err == nil; i++ {
			err = a.printHit(id, hits[i], flags)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printHit(id string, hit query.Hit, flags *searchFlags) error {
	return a.printResult(id, query.Recommendation{Hit: hit}, false, flags)
}

// printResult prints a row, in which any properties and then any reasons follow the score.
func (a *app) printResult(id string, result query.Recommendation, popular bool, flags *searchFlags) error {
	if err := flags.properties.check(); err != nil {
		return err
	}
	if *flags.asJSON {
		return a.printJSON(struct {
			Query string `json:"query"`
			query.Recommendation
			Popular    bool             `json:"popular,omitempty"`
			Properties query.Properties `json:"properties,omitzero"`
		}{id, result, popular, flags.properties.shown(result.ID)})
	}
	cells := []string{id, result.ID, strconv.FormatFloat(result.Score, 'f', 6, 64)}
	cells = append(cells, flags.properties.cells(result.ID)...)
	if popular {
		cells = append(cells, "popular")
	} else if len(result.Shared) > 0 {
		cells = append(append(cells, "shared"), result.Shared...)
	} else if len(result.Related) > 0 {
		cells = append(append(cells, "related"), result.Related...)
	}
	return a.printRow(cells...)
}
