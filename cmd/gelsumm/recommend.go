package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func init() { register(newRecommendCommand) }

func newRecommendCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "recommend DB NODE...",
		Short: "Print the edges that nodes are likeliest to gain",
		Long: `Print query<TAB>node<TAB>score, best first, for edges that do not exist yet. A score that is higher
by 1 means about 2.7 times the odds. A NODE of - reads ids from standard input, one per line.
No result is a node that the query dislikes, or that a hide joins it to.

The first call trains the recommender on the graph's own edges, and stores it. With --no-train
the command fails if no recommender has been trained.

--explain adds to a row the word "shared" and common neighbours of the two nodes. If there are
none, it adds the word "related" and neighbours of the query that lead to the node. A row that
--popular has added ends with the word "popular".

With --basket each line of the file is a basket, with tabs between its ids, and the query is the
line's number. With --ordered the line is a session, oldest first, and may repeat an id.

--among ranks all the ids of a file, unless -k is given. Those that no node has come last. Like the
unknown ids of a basket, they are reported on standard error and are no failure.

--pairs scores pairs of nodes. Give the ids two at a time, or two per line with a tab between them.`,
		Example: `  gelsumm recommend db ada
  gelsumm recommend db ada --kind book --explain 3
  gelsumm recommend db ada --type follows --offset 10
  printf 'dune\temma\n' | gelsumm recommend db --basket -
  gelsumm recommend db ada --among found.txt --boost 'on_sale ? 0.5 : 0' --vary author=2
  gelsumm recommend db --pairs ada bob`,
		Args: arguments(1, -1),
	}
	flags := addSearchFlags(command)
	own := addRecommendFlags(command, flags.properties)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if own.rules.among == "-" && (own.baskets == "-" || slices.Contains(args[1:], "-")) {
			return wrongCallf("--among and the queries cannot both come from standard input")
		}
		options, err := a.listOptions(ctx, flags, own.edges, own.rules)
		if err != nil {
			return err
		}
		options = own.addOptions(options)
		byBasket := command.Flags().Changed("basket")
		if byBasket == (len(args) > 1) {
			return wrongCallf("give either nodes or --basket; the form is: gelsumm %s", command.Use)
		}
		if own.ordered && !byBasket {
			return wrongCallf("--ordered needs --basket; the order of a node's edges is that of their times")
		}
		if byBasket {
			return a.recommendForBaskets(ctx, args[0], own, options, flags)
		}
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		if own.byPairs {
			return a.scorePairs(ctx, args[0], ids, options, flags)
		}
		return a.recommendForNodes(ctx, args[0], ids, own, options, flags)
	})
	return command
}

// recommendFlags are those that similar lacks.
type recommendFlags struct {
	edges                                       *edgeTypeFlags
	rules                                       *ruleFlags
	baskets                                     string
	reasons                                     int
	known, popular, byPairs, untrained, ordered bool
}

// edgeTypeFlags say which edges a list is about.
type edgeTypeFlags struct {
	command             *cobra.Command
	edgeType, direction string
}

func addEdgeTypeFlags(command *cobra.Command, typeUsage, directionUsage string) *edgeTypeFlags {
	e := &edgeTypeFlags{command: command}
	command.Flags().StringVar(&e.edgeType, "type", "", typeUsage)
	command.Flags().StringVar(&e.direction, "direction", "out", directionUsage)
	complete(command, "direction", "out", "in")
	return e
}

// listOptions returns the options that recommend and trending share.
func (a *app) listOptions(ctx context.Context, flags *searchFlags, edges *edgeTypeFlags, rules *ruleFlags) ([]query.ReadOption, error) {
	options, err := flags.options()
	if err != nil {
		return nil, err
	}
	direction, known := map[string]query.Direction{"out": query.Out, "in": query.In}[edges.direction]
	if !known {
		return nil, wrongCallf("direction is %q; choose from out, in", edges.direction)
	}
	if edges.command.Flags().Changed("type") {
		options = append(options, query.OfType(edges.edgeType))
	}
	more, err := rules.options(ctx, a)
	flags.k = rules.length(flags.k)
	return append(append(options, query.InDirection(direction)), more...), err
}

func addRecommendFlags(command *cobra.Command, properties *propertyFlags) *recommendFlags {
	r, flags := &recommendFlags{rules: addRuleFlags(command, properties).addNovelty()}, command.Flags()
	r.edges = addEdgeTypeFlags(command, "recommend edges of this `type` (default each node's most frequent type of interest)",
		"for a directed type: out finds the nodes that the query will link to; in finds those that will link to it")
	flags.BoolVar(&r.known, "known", false, "include the nodes that the query already has such an edge to")
	flags.StringVar(&r.baskets, "basket", "", "recommend for each line of this `file` in place of a NODE; - is standard input")
	flags.BoolVar(&r.ordered, "ordered", false, "each basket is a session, oldest first: recommend what comes next")
	flags.BoolVar(&r.popular, "popular", false, "recommend recently popular nodes for a query that is unknown or has no edges")
	flags.IntVar(&r.reasons, "explain", 0, "give up to this many `reasons` for each result")
	flags.BoolVar(&r.untrained, "untrained", false, "rank by a fixed formula, which is less accurate and needs no trained recommender")
	flags.BoolVar(&r.byPairs, "pairs", false, "score the given pairs of nodes")
	for _, other := range []string{"top", "kind", "label", "where", "min-score", "explain", "known", "offset", "basket", "popular",
		"among", "boost", "vary", "without", "novelty"} {
		command.MarkFlagsMutuallyExclusive("pairs", other)
	}
	return r
}

func (r *recommendFlags) addOptions(options []query.ReadOption) []query.ReadOption {
	r.popular = r.popular || r.edges.command.Flags().Changed("among")
	options = append(options, query.Explain(r.reasons))
	if r.untrained {
		options = append(options, query.Untrained())
	}
	if r.ordered {
		options = append(options, query.Ordered())
	}
	if r.known {
		options = append(options, query.Known())
	}
	return options
}

// withRecommender is search, after the recommender has been trained and stored for later commands. If the database
// cannot be written just now, use trains it in memory. If ids are given and none is known, nothing is trained.
func (a *app) withRecommender(ctx context.Context, dir string, flags *searchFlags, options []query.ReadOption, ids []string, use func(*query.DB) error) error {
	prepared := false
	err := a.search(ctx, dir, flags, func(db *query.DB) error {
		worthwhile := ids == nil
		err := db.View(ctx, func(s *query.Snapshot) error {
			worthwhile = worthwhile || slices.ContainsFunc(ids, func(id string) bool {
				_, known := s.Node(id)
				return known
			})
			return nil
		})
		if err == nil && worthwhile {
			err = db.PrepareRecommender(ctx, options...)
		}
		if err != nil {
			return err
		}
		prepared = true
		return use(db)
	})
	unwritable := []error{query.ErrInUse, query.ErrReadOnly, query.ErrDiskFull, os.ErrPermission, syscall.EROFS}
	if !prepared && slices.ContainsFunc(unwritable, func(cause error) bool { return errors.Is(err, cause) }) {
		return a.search(ctx, dir, flags, use)
	}
	return err
}

func (a *app) recommendForNodes(ctx context.Context, dir string, ids []string, own *recommendFlags, options []query.ReadOption, flags *searchFlags) error {
	var batch []string
	cold, needed := map[string]bool{}, ids
	if own.popular {
		options, needed = append(options, query.OrPopular(func(i int) { cold[batch[i]] = true })), nil
	}
	return a.withRecommender(ctx, dir, flags, options, needed, func(db *query.DB) error {
		boost, err := own.rules.boostOption(ctx, db)
		if err != nil {
			return err
		}
		var unknown []string
		defer func() { a.reportUnknown("--among has", unknown) }()
		options := append(options, boost, query.ReportUnknown(&unknown))
		return inBatches(ids, flags.k,
			func(some []string) ([][]query.Recommendation, error) {
				batch = some
				return db.RecommendForEach(ctx, batch, flags.k, options...)
			},
			func(id string, result query.Recommendation) error { return a.printResult(id, result, cold[id], flags) })
	})
}

func (a *app) recommendForBaskets(ctx context.Context, dir string, own *recommendFlags, options []query.ReadOption, flags *searchFlags) error {
	var baskets [][]query.BasketItem
	err := a.readInput(ctx, own.baskets, func(r io.Reader) (err error) {
		baskets, err = graphio.ReadBaskets(r)
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", inputName(own.baskets), err)
	}
	cold := false
	if own.popular {
		options = append(options, query.OrPopular(func(int) { cold = true }))
	}
	return a.withRecommender(ctx, dir, flags, options, nil, func(db *query.DB) error {
		boost, err := own.rules.boostOption(ctx, db)
		if err != nil {
			return err
		}
		var failures []error
		var unknown []string
		options := append(options, boost, query.ReportUnknown(&unknown))
		for i, basket := range baskets {
			cold = false
			if len(basket) == 0 && !own.popular {
				continue
			}
			results, err := db.RecommendForBasket(ctx, basket, flags.k, options...)
			a.reportUnknown(fmt.Sprintf("line %d has", i+1), unknown)
			if isNodeError(err) {
				failures, err = append(failures, fmt.Errorf("line %d: %w", i+1, err)), nil
			}
			for j := 0; j < len(results) && err == nil; j++ {
				err = a.printResult(strconv.Itoa(i+1), results[j], cold, flags)
			}
			if err != nil {
				return err
			}
		}
		return errors.Join(failures...)
	})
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
	return a.withRecommender(ctx, dir, flags, options, ids, func(db *query.DB) error {
		scores, unknown := db.LinkScores(ctx, pairs, options...)
		for i, score := range scores {
			if err := a.printHit(pairs[i][0], query.Hit{ID: pairs[i][1], Score: score}, flags); err != nil {
				return err
			}
		}
		return unknown
	})
}
