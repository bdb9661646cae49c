package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newTypes) }

func newTypes(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "types DB",
		Short: "List the edge types, or set one's meaning, factor and expiry",
		Long: `Print type<TAB>direction<TAB>edges<TAB>factor<TAB>keep<TAB>meaning. Edges without a type have the empty name.

A type has one of three meanings:

  interest   shapes the vectors, by its weights times its factor, and is what is recommended
  dislike    its target is never offered to its source, and the recommender learns from it
  hide       neither end is offered to the other

Until its meaning is set, a type named dislike or hide has that meaning, a type of factor 0 is a
hide, and any other type is an interest.

--keep removes a type's edges once they are older than a duration, and prints how many it removed.
Age is measured from the newest time in the graph. A time that was in the future when it was
written is never taken as the newest.`,
		Example: `  gelsumm types db
  gelsumm types db --type blocked --meaning hide
  gelsumm types db --type viewed --factor 0.2 --keep 30d`,
		Args: arguments(1, 1),
	}
	flags, asJSON := command.Flags(), addJSONFlag(command)
	name := flags.String("type", "", "the `name` of the type to print or set")
	factor := flags.Float64("factor", 1, "how much the type's edges shape the vectors")
	keepText := flags.String("keep", forever, "the `duration` after which its edges expire, such as 90m, 12h, 30d or 2w")
	meaning := flags.String("meaning", string(query.Interest), "what its edges mean: interest, dislike or hide")
	complete(command, "meaning", string(query.Interest), string(query.Dislike), string(query.Hide))
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		setsMeaning, setsFactor, setsKeep := flags.Changed("meaning"), flags.Changed("factor"), flags.Changed("keep")
		var names []string
		if flags.Changed("type") {
			names = []string{*name}
		}
		list := func(db *query.DB) error { return a.printTypes(ctx, db, names, *asJSON) }
		if !setsMeaning && !setsFactor && !setsKeep {
			return a.readDB(args[0], list)
		}
		if names == nil {
			return wrongCallf("name the type to set with --type NAME, or --type '' for the edges without one")
		}
		keep, err := parseKeep(*keepText)
		if err := cmp.Or(err, limits.TypeName(*name), limits.Factor(*factor), query.Meaning(*meaning).Check()); err != nil {
			return wrongCall{err}
		}
		return a.writeDB(args[0], func(db *query.DB) (err error) {
			if setsMeaning {
				err = db.SetMeaning(ctx, *name, query.Meaning(*meaning))
			}
			if setsFactor && err == nil {
				err = db.SetFactor(ctx, *name, *factor)
			}
			if setsKeep && err == nil {
				err = a.setExpiry(ctx, db, *name, keep)
			}
			if err != nil {
				return err
			}
			a.expire(ctx, db)
			return cmp.Or(a.noteUnusedType(ctx, db, *name), list(db))
		})
	})
	return command
}

func (a *app) setExpiry(ctx context.Context, db *query.DB, name string, keep time.Duration) error {
	removed, err := db.SetExpiry(ctx, name, keep)
	if err == nil && keep > 0 {
		a.report("removed %s", count(removed, "expired edge"))
	}
	return err
}

// noteUnusedType shows up a misspelt name, which is otherwise a type that is set before its first edge.
func (a *app) noteUnusedType(ctx context.Context, db *query.DB, name string) error {
	return db.View(ctx, func(s *query.Snapshot) error {
		if !slices.ContainsFunc(s.Types(), func(t query.EdgeType) bool { return t.Name == name && t.Used }) {
			a.report("no edge has the type %q yet; the setting will apply to those that come", name)
		}
		return nil
	})
}

// printTypes prints the named types, or all if names is nil.
func (a *app) printTypes(ctx context.Context, db *query.DB, names []string, asJSON bool) error {
	return db.View(ctx, func(s *query.Snapshot) error {
		types := s.Types()
		err := checkTypes(types, names)
		for _, t := range types {
			switch {
			case err != nil, names != nil && !slices.Contains(names, t.Name):
			case asJSON:
				err = a.printJSON(t)
			default:
				err = a.printRow(t.Name, describeDirection(t), strconv.Itoa(t.Edges), formatValue(t.Factor), formatKeep(t.Keep), string(t.Meaning))
			}
		}
		return err
	})
}

// checkTypes refuses a name that is not among the graph's types. The empty name always is.
func checkTypes(types []query.EdgeType, names []string) error {
	for _, name := range names {
		if name != "" && !slices.ContainsFunc(types, func(t query.EdgeType) bool { return t.Name == name }) {
			return fmt.Errorf("the graph has no edge type %.60q; 'gelsumm types' lists them", name)
		}
	}
	return nil
}

func describeDirection(t query.EdgeType) string {
	switch {
	case !t.Used:
		return "unused"
	case t.Directed:
		return "directed"
	}
	return "undirected"
}

// describeMeaning returns the end of a line about a type, which is empty for an interest.
func describeMeaning(t query.EdgeType) string {
	if t.Meaning == query.Interest {
		return ""
	}
	return ", means " + string(t.Meaning)
}

// expire removes the edges that have expired, which a command cannot leave to the background. Its own write
// is stored by now, so a failure is only reported: the command must not seem to have failed, or start again.
func (a *app) expire(ctx context.Context, db *query.DB) {
	if err := db.Expire(ctx); err != nil {
		a.report("gelsumm: expired edges may remain until the next write: %v", err)
	}
}

const (
	forever = "forever"
	day     = 24 * time.Hour
)

// parseKeep reads a duration as Go does, or a number of days or weeks. 0 is for ever.
func parseKeep(text string) (time.Duration, error) {
	if text == forever || text == "0" {
		return 0, nil
	}
	keep, err := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, found := strings.CutSuffix(text, suffix); found {
			if n, numberErr := strconv.ParseFloat(number, 64); numberErr == nil && n >= 0 && n*float64(unit) < math.MaxInt64 {
				keep, err = time.Duration(n*float64(unit)), nil
			}
		}
	}
	if err != nil || keep != 0 && keep < time.Millisecond {
		return 0, fmt.Errorf("--keep is %.40q; give a duration from 1ms to 290 years, such as 90m, 12h, 30d or 2w, or forever", text)
	}
	return keep, nil
}

// formatKeep spells a duration so that parseKeep reads it back.
func formatKeep(keep time.Duration) string {
	switch {
	case keep == 0:
		return forever
	case keep%day == 0:
		return fmt.Sprintf("%dd", keep/day)
	}
	return keep.String()
}
