package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

// ruleFlags shape the lists of recommend, trending and eval.
type ruleFlags struct {
	command               *cobra.Command
	among                 string
	boosts, vary, without []string
	novelty               float64

	candidates []string // read from among
	compiled   []*expression
	properties *propertyFlags // takes the names that the rules use, and their failures
}

func addRuleFlags(command *cobra.Command, properties *propertyFlags) *ruleFlags {
	r, flags := &ruleFlags{command: command, properties: properties}, command.Flags()
	flags.StringVar(&r.among, "among", "", "rank just the ids in this `file`, one per line; - is standard input")
	flags.StringArrayVar(&r.boosts, "boost", nil, "add an `expression` of the properties to each score, such as 'on_sale ? 0.5 : 0'")
	flags.StringArrayVar(&r.vary, "vary", nil, "give at most N results, by default 1, for each value of a `property[=N]`")
	flags.StringArrayVar(&r.without, "without", nil, "leave out this `id`; repeat it for several")
	return r
}

func (r *ruleFlags) addNovelty() *ruleFlags {
	r.command.Flags().Float64Var(&r.novelty, "novelty", 0,
		"from 0, the likeliest, to 1, the most particular to the query (default 0, or 0.5 for a basket of one item if edges have times)")
	return r
}

// options returns all but the boosts, which need the database.
func (r *ruleFlags) options(ctx context.Context, a *app) (options []query.ReadOption, err error) {
	for _, text := range r.boosts {
		boost, err := compileExpression(text)
		if err != nil {
			return nil, wrongCallf("--boost: %w", err)
		}
		r.compiled = append(r.compiled, boost)
		r.properties.need("--boost", boost.names...)
	}
	for _, text := range r.vary {
		name, most := text, 1
		if i := strings.LastIndexByte(text, '='); i >= 0 {
			name = text[:i]
			most, err = strconv.Atoi(text[i+1:])
		}
		if err != nil || most < 1 || name == "" {
			return nil, wrongCallf("--vary is %.60q; give a property and a number from 1 on, such as brand=2", text)
		}
		r.properties.need("--vary", name)
		options = append(options, query.Vary(name, most))
	}
	if !(r.novelty >= 0 && r.novelty <= 1) {
		return nil, wrongCallf("novelty is %v; it must be from 0 to 1", r.novelty)
	}
	if r.command.Flags().Changed("novelty") {
		options = append(options, query.Novelty(r.novelty))
	}
	if r.command.Flags().Changed("among") {
		err := a.readInput(ctx, r.among, func(file io.Reader) (err error) {
			r.candidates, err = graphio.ReadIDs(file)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", inputName(r.among), err)
		}
		options = append(options, query.Among(r.candidates...))
	}
	return append(options, query.Without(r.without...)), nil
}

// length returns k, or under --among without -k the number of candidates.
func (r *ruleFlags) length(k int) int {
	if len(r.candidates) > 0 && !r.command.Flags().Changed("top") {
		return len(r.candidates)
	}
	return k
}

func (r *ruleFlags) boost(node query.Node, properties query.Properties) (sum float64) {
	r.properties.see(properties)
	for _, boost := range r.compiled {
		number, err := boost.number(properties)
		if err != nil && r.properties.failure == nil {
			r.properties.failure = fmt.Errorf("--boost cannot judge %.60q, so it and any like it get none: %w", node.ID, err)
		}
		sum += number
	}
	return sum
}

// boostOption reads every node, to name those that the boosts lift far above most others. A ranking's own candidates
// would seldom hold so rare a node.
func (r *ruleFlags) boostOption(ctx context.Context, db *query.DB) (query.ReadOption, error) {
	const rareShare, fewest, most, far = 16, 100, 2000, 1
	if len(r.compiled) == 0 {
		return query.Boost(nil), nil
	}
	if r.candidates != nil {
		return query.Boost(r.boost), nil
	}
	var nodes []query.Hit
	err := db.View(ctx, func(s *query.Snapshot) error {
		for node := range s.Nodes() {
			nodes = append(nodes, query.Hit{ID: node.ID, Score: r.boost(node, s.Properties(node.ID))})
		}
		return nil
	})
	r.properties.failure = nil // these nodes may be no candidates
	slices.SortStableFunc(nodes, func(a, b query.Hit) int { return cmp.Compare(b.Score, a.Score) })
	var lifted []string
	usual := min(max(len(nodes)/rareShare, fewest), most, len(nodes)-1)
	for i := 0; i < usual && nodes[i].Score >= nodes[usual].Score+far; i++ {
		lifted = append(lifted, nodes[i].ID)
	}
	return query.Boost(r.boost, lifted...), err
}

// reportUnknown warns of the ids that no node has.
func (a *app) reportUnknown(what string, ids []string) {
	const shown = 5
	if len(ids) > 0 {
		a.report("gelsumm: %s %s: %s", what, count(len(ids), "unknown node"), strings.Trim(fmt.Sprintf("%.60q", ids[:min(len(ids), shown)]), "[]"))
	}
}
