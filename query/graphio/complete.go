package graphio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/input"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// This file makes one refusal enough. It reads the file again with each suggestion's flags, into a sink that
// keeps nothing. It adds the flags that later refusals ask for, and those that keep kinds, types and times.

const (
	maxTrials  = 12      // readings of the file for one suggestion
	trialEdges = 100_000 // how far the file is read, except for the likeliest suggestion
)

// flagOrder lists the flags that a suggestion may have, in the order in which it shows them.
var flagOrder = strings.Fields("--format --target-separator --source --target --kinds --directed --undirected --type-column --time-column --time-format " +
	"--weight --dislike-below --duplicates --node-columns --id-column --properties --label-separator --skip-incomplete --integer-ids --verbatim " +
	"--header --skip --comments --decimal --encoding")

// A setting is a flag and its argument, which is empty if it takes none.
type setting struct{ flag, value string }

type settings []setting

// with returns s and further flags, which replace any of the same name. It reports false for a flag that is no option.
func (s settings) with(flags string) (_ settings, known bool) {
	s = slices.Clone(s)
	for words := question.Split(flags); len(words) > 0; words = words[1:] {
		next := setting{flag: words[0]}
		if !slices.Contains(flagOrder, next.flag) {
			return nil, false
		}
		if new(Options).switches()[next.flag] == nil && len(words) > 1 {
			next.value, words = words[1], words[1:]
		}
		s = append(slices.DeleteFunc(s, func(old setting) bool {
			return old == next || old.flag == next.flag && next.flag != "--properties"
		}), next)
	}
	slices.SortStableFunc(s, func(a, b setting) int { return slices.Index(flagOrder, a.flag) - slices.Index(flagOrder, b.flag) })
	return s, true
}

func (s settings) String() string {
	var words []string
	for _, one := range s {
		words = append(words, one.flag)
		if one.value != "" {
			words = append(words, question.Quote(one.value))
		}
	}
	return strings.Join(words, " ")
}

func (o *Options) switches() map[string]*bool {
	return map[string]*bool{
		"--directed": &o.Directed, "--undirected": &o.Undirected,
		"--skip-incomplete": &o.SkipIncomplete, "--integer-ids": &o.IntegerIDs, "--verbatim": &o.Verbatim,
	}
}

// apply returns options with these settings, and whether they add up duplicates.
func (s settings) apply(o Options) (_ Options, sums bool) {
	texts := map[string]*string{
		"--format": (*string)(&o.Format), "--target-separator": &o.TargetSeparator, "--source": &o.Source, "--target": &o.Target,
		"--type-column": &o.TypeColumn, "--time-column": &o.TimeColumn, "--time-format": &o.TimeFormat, "--weight": &o.Weight, "--id-column": &o.ID,
		"--label-separator": &o.LabelSeparator, "--header": &o.Header, "--comments": &o.Comments, "--decimal": &o.Decimal, "--encoding": &o.Encoding,
	}
	for _, one := range s {
		number, _ := strconv.ParseFloat(one.value, 64) // for the flags that take one
		switch one.flag {
		case "--kinds":
			o.Kinds = strings.Split(one.value, ",")
		case "--node-columns":
			o.NodeColumns = strings.Split(one.value, ",")
		case "--properties":
			o.Properties = append(slices.Clip(o.Properties), one.value)
		case "--dislike-below":
			o.DislikeBelow = &number
		case "--skip":
			o.Skip = int(number)
		case "--duplicates":
			sums = true
		default:
			if text := texts[one.flag]; text != nil {
				*text = one.value
			} else {
				*o.switches()[one.flag] = true
			}
		}
	}
	return o, sums
}

// A trial reads a refused file again.
type trial struct {
	ctx     context.Context
	again   func() io.Reader
	options Options
	sink    Sink // of the reading that was refused
	parse   func(*input.Input, mapping.Sink) error
}

// An outcome is where a suggestion leads.
type outcome struct {
	settings settings // nil if the suggestion is not made of options
	hints    []string // on the further questions that were answered
	err      error    // the fault that remains
}

// complete completes a question's suggestions, and drops those that fail if another works. It returns
// the flags of the first, or "" if they are not known to work.
func (t trial) complete(q *question.Question) (flags string) {
	var working []question.Suggestion
	var fault error
	for i, s := range q.Suggestions {
		edges := trialEdges
		if working == nil {
			edges = 0
		}
		o := t.follow(s.Flags, edges, true)
		repeats := slices.ContainsFunc(working, func(earlier question.Suggestion) bool { return earlier.Flags == o.settings.String() })
		if o.err != nil || repeats { // the offers fail, or undo what sets this suggestion apart
			o = t.follow(s.Flags, edges, false)
		}
		if o.settings == nil {
			return ""
		}
		q.Suggestions[i].Flags = o.settings.String()
		if o.err != nil {
			fault = cmp.Or(fault, o.err)
			continue
		}
		if working == nil {
			flags, q.Hints = q.Suggestions[i].Flags, append(o.hints, q.Hints...)
		}
		working = append(working, q.Suggestions[i])
	}
	if working != nil {
		q.Suggestions = working
	} else if fault != nil && t.ctx.Err() == nil {
		problem, _, _ := strings.Cut(fault.Error(), "\n")
		q.Hints = append(q.Hints, "a fault remains even so: "+problem)
	}
	return flags
}

// follow reads the file with flags, and answers each further question in the likeliest way. If offers is set,
// it also takes the flags that the report would offer.
func (t trial) follow(flags string, edges int, offers bool) (o outcome) {
	for range maxTrials {
		next, known := o.settings.with(flags)
		if !known || slices.Equal(next, o.settings) {
			return o
		}
		o.settings = next
		options, sums := next.apply(t.options)
		var offered []string
		var report input.Report
		report, o.err = input.Read(t.ctx, t.again(), input.Options(options), func(in *input.Input) error {
			in.OnlyOffers = offers
			defer func() { offered = in.Offers }()
			return t.parse(in, &mapping.Discard{Sink: t.sink, Sums: sums, Limit: edges})
		})
		q, asked := errors.AsType[*question.Question](o.err)
		switch {
		case offers && len(offered) > 0:
			flags, offers = strings.Join(offered, " "), false
		case asked && len(q.Suggestions) > 0:
			flags = q.Suggestions[0].Flags
			var others []string
			for _, other := range q.Suggestions[1:] {
				others = append(others, other.Flags)
			}
			if others != nil {
				o.hints = append(o.hints, fmt.Sprintf("the first also assumes that %s; if not, give %s", q.Suggestions[0].Condition, strings.Join(others, ", or ")))
			}
		case errors.Is(o.err, mapping.ErrEnough), errors.Is(o.err, source.ErrNotKept):
			o.err = nil
			return o
		case o.err == nil && report.Records == 0:
			o.err = errors.New("no row is left")
			return o
		default:
			return o
		}
	}
	return o
}
