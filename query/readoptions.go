package query

import (
	"fmt"
	"math"

	"github.com/gelsumm/gelsumm/query/internal/derived"
)

// A ReadOption changes one read. A read that it does not concern fails with ErrBadSetting.
type ReadOption func(*readOptions)

type readOptions struct {
	Model          string `msgpack:",omitempty"`
	derived.Policy `msgpack:",inline"`
	filters        `msgpack:",inline"`
	rules          `msgpack:",inline"`

	K            int      `msgpack:",omitempty"` // the call's own argument
	Offset       int      `msgpack:",omitempty"`
	MinScore     *float64 `msgpack:",omitempty"`
	Exact        bool     `msgpack:",omitempty"`
	InModelSpace bool     `msgpack:",omitempty"`
	TopLabels    int      `msgpack:",omitempty"`

	EdgeType  *string   `msgpack:",omitempty"`
	Direction Direction `msgpack:",omitempty"`
	Known     bool      `msgpack:",omitempty"`
	Ordered   bool      `msgpack:",omitempty"`
	Reasons   int       `msgpack:",omitempty"`
	Untrained bool      `msgpack:",omitempty"`

	traversal `msgpack:",inline"`

	OrPopular      bool `msgpack:",omitempty"`
	WithProperties bool `msgpack:",omitempty"`

	// These stay in the caller's program, and receive the notes.
	generation *uint64
	predictor  *Predictor
	properties *map[string]Properties
	popular    func(i int)
	unknown    *[]string
	receive    func(decode func(question any) error) (any, error) // takes the blocks of an export

	readsFeatures bool  // the call does so beside the model
	notes         notes // the read fills them in
}

// UseModel reads the named model instead of the one trained last.
func UseModel(name string) ReadOption { return func(o *readOptions) { o.Model = name } }

// NoTrain reads what is stored, however stale, or fails with ErrNotTrained.
func NoTrain() ReadOption { return func(o *readOptions) { o.NoTrain = true } }

// ReportGeneration stores the number of the generation that answered the read. A graph never uses a number twice.
func ReportGeneration(generation *uint64) ReadOption {
	return func(o *readOptions) { o.generation = generation }
}

// MinScore keeps the results whose score is at least this.
func MinScore(score float64) ReadOption { return func(o *readOptions) { o.MinScore = &score } }

// Offset skips the first n results. While the graph stays the same, pages of recommendations, of outliers and of
// an Exact search neither overlap nor leave gaps. Nor do pages of one size from Related, Retrieve or another search,
// unless the search's index is built or dropped between two of them.
func Offset(n int) ReadOption { return func(o *readOptions) { o.Offset = n } }

// Exact makes a search for similar nodes compare every node. It loads the whole graph for the call.
func Exact() ReadOption { return func(o *readOptions) { o.Exact = true } }

// floor returns the least score of a result.
func (o *readOptions) floor() float64 {
	if o.MinScore == nil {
		return math.Inf(-1)
	}
	return *o.MinScore
}

// An optionSet names groups of options, beside those that every read takes.
type optionSet uint16

const (
	filterOptions optionSet = 1 << iota
	listOptions
	searchOptions
	graphOptions
	spaceOptions
	edgeOptions
	recommendOptions
	basketOptions
	ruleOptions
	typeOptions
	trendOptions
	predictOptions

	forVectors   optionSet = 0
	forOutliers            = filterOptions | listOptions
	forSimilar             = forOutliers | searchOptions
	forRecommend           = forOutliers | typeOptions | edgeOptions | recommendOptions | ruleOptions
	forTrending            = forOutliers | typeOptions | ruleOptions | trendOptions
)

// readOptions applies the options of a call, which takes these groups of them.
func (db *DB) readOptions(call string, takes optionSet, options []ReadOption) (*readOptions, error) {
	o := &readOptions{Policy: derived.Policy{Refresh: derived.Refresh(db.options.Refresh), ReadOnly: db.options.ReadOnly}}
	for _, option := range options {
		option(o)
	}
	for _, option := range []struct {
		name  string
		group optionSet
		given bool
	}{
		{"OfKind", filterOptions, o.Kinds != nil},
		{"WithLabel", filterOptions, o.Labels != nil},
		{"Where", filterOptions, o.HasWhere},
		{o.traversalOption(), graphOptions, o.traversalOption() != ""},
		{"MinScore", listOptions, !math.IsInf(o.floor(), -1)},
		{"Offset", listOptions, o.Offset != 0},
		{"WithProperties", listOptions, o.WithProperties},
		{"Exact", searchOptions, o.Exact},
		{"InModelSpace", spaceOptions, o.InModelSpace},
		{"OfType", typeOptions, o.EdgeType != nil},
		{"InDirection", typeOptions, o.Direction != Both},
		{"Untrained", edgeOptions, o.Untrained},
		{"Known", recommendOptions, o.Known},
		{"Ordered", basketOptions, o.Ordered},
		{"Explain", recommendOptions, o.Reasons != 0},
		{"OrPopular", recommendOptions, o.OrPopular},
		{"Novelty", recommendOptions, o.Novelty != nil},
		{"Among", ruleOptions, o.HasAmong},
		{"Without", ruleOptions, o.Without != nil},
		{"Boost", ruleOptions, o.HasBoost},
		{"Vary", ruleOptions, o.Vary != nil},
		{"ReportUnknown", ruleOptions, o.unknown != nil},
		{"Window", trendOptions, o.Window != nil},
		{"TopLabels", predictOptions, o.TopLabels != 0},
		{"ReportPredictor", predictOptions, o.predictor != nil},
	} {
		if option.given && takes&option.group == 0 {
			return nil, fmt.Errorf("%w: %s does not take the option %s", ErrBadSetting, call, option.name)
		}
	}
	return o, nil
}

// maxHits is the most results that one search returns, and the most that it skips.
const maxHits = 1_000_000

func (o *readOptions) check() error {
	switch {
	case o.Offset < 0 || o.Offset > maxHits:
		return fmt.Errorf("%w: the offset is %d; it must be from 0 to %d", ErrBadSetting, o.Offset, maxHits)
	case math.IsNaN(o.floor()):
		return fmt.Errorf("%w: the minimum score is not a number", ErrBadSetting)
	case o.Reasons < 0:
		return fmt.Errorf("%w: the number of reasons is negative", ErrBadSetting)
	case o.TopLabels < 0:
		return fmt.Errorf("%w: the number of labels is negative", ErrBadSetting)
	case o.Direction < Both || o.Direction > In:
		return fmt.Errorf("%w: there is no direction %d", ErrBadSetting, o.Direction)
	}
	return o.checkRules()
}

// listOptions is readOptions for a call that lists k nodes.
func (db *DB) listOptions(call string, takes optionSet, k int, options []ReadOption) (*readOptions, error) {
	if k < 1 || k > maxHits {
		return nil, fmt.Errorf("%w: k is %d; it must be from 1 to %d", ErrBadSetting, k, maxHits)
	}
	o, err := db.readOptions(call, takes, options)
	if err != nil {
		return nil, err
	}
	o.K = k
	return o, nil
}
