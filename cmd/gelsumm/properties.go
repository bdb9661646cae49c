package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

// propertyFlags filter a search by the properties of its results, and print those.
type propertyFlags struct {
	where   []string
	show    []string
	showAll bool

	found   map[string]query.Properties // of the latest results, by id
	unseen  map[string]bool             // the names in the flags that no node has had so far
	needed  map[string]string           // by name, the flag that cannot do without it
	failure error                       // the first that an expression met

	// check is called before anything is printed. It is requireNames on the database being searched.
	check func() error
}

func addWhereFlag(command *cobra.Command) *propertyFlags {
	p := &propertyFlags{unseen: map[string]bool{}, needed: map[string]string{}}
	command.Flags().StringArrayVar(&p.where, "where", nil, "keep results whose properties pass an `expression`, such as 'price < 20 and in_stock'; repeat it to require several")
	return p
}

func addPropertyFlags(command *cobra.Command) *propertyFlags {
	p, flags := addWhereFlag(command), command.Flags()
	flags.StringSliceVar(&p.show, "show", nil, "print the properties with these `names` after the score, a column each")
	flags.BoolVar(&p.showAll, "properties", false, "print all of a result's properties after the score, as a JSON object")
	command.MarkFlagsMutuallyExclusive("show", "properties")
	return p
}

func (p *propertyFlags) options() (options []query.ReadOption, err error) {
	for _, name := range p.show {
		p.unseen[name] = true
	}
	if p.showAll || len(p.show) > 0 {
		options = append(options, query.WithProperties(&p.found))
	}
	for _, text := range p.where {
		where, err := compileCondition(text)
		if err != nil {
			return nil, wrongCallf("--where: %w", err)
		}
		p.need("--where", where.names...)
		options = append(options, query.WhereProperties(func(node query.Node, properties query.Properties) bool {
			p.see(properties)
			holds, err := where.holds(properties)
			if err != nil && p.failure == nil {
				p.failure = fmt.Errorf("--where cannot judge %.60q, so it and any like it are left out: %w", node.ID, err)
			}
			return holds
		}))
	}
	return options, nil
}

func (p *propertyFlags) need(flag string, names ...string) {
	for _, name := range names {
		p.unseen[name], p.needed[name] = true, flag
	}
}

func (p *propertyFlags) see(properties query.Properties) {
	maps.DeleteFunc(p.unseen, func(name string, _ bool) bool { return properties[name] != nil })
}

// shown returns the properties to print with a result, or nil if none were asked for.
func (p *propertyFlags) shown(id string) query.Properties {
	if !p.showAll && len(p.show) == 0 {
		return nil
	}
	shown := query.Properties{}
	for name, value := range p.found[id] {
		if p.showAll || slices.Contains(p.show, name) {
			shown[name] = value
		}
	}
	return shown
}

// cells returns what shown does, as cells of a row.
func (p *propertyFlags) cells(id string) (cells []string) {
	shown := p.shown(id)
	if p.showAll {
		return []string{formatValue(shown)}
	}
	for _, name := range p.show {
		cells = append(cells, formatValue(shown[name]))
	}
	return cells
}

// requireNames fails if no node has a property that a filter or a rule names, and warns of one that only --show names.
// It reads the graph only for names that the search has not met, and only until it has met them.
func (a *app) requireNames(ctx context.Context, db *query.DB, p *propertyFlags) error {
	for _, properties := range p.found {
		p.see(properties)
	}
	if len(p.unseen) == 0 {
		return nil
	}
	err := db.View(ctx, func(s *query.Snapshot) error {
		for node := range s.Nodes() {
			p.see(s.Properties(node.ID))
			if len(p.unseen) == 0 {
				break
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var unknown []error
	for _, name := range slices.Sorted(maps.Keys(p.unseen)) {
		switch flag := p.needed[name]; flag {
		case "--vary":
			unknown = append(unknown, fmt.Errorf("--vary: no node has the property %q", name))
		case "--where", "--boost":
			unknown = append(unknown, fmt.Errorf("%s: no node has the property %q; if that is as it should be, write get($env, %[2]q)", flag, name))
		default:
			a.report("gelsumm: no node has the property %q", name)
		}
	}
	return errors.Join(unknown...)
}

// formatValue spells text as it is, nil as nothing, a time as RFC 3339, and the rest as JSON does.
func formatValue(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	if t, isTime := value.(time.Time); isTime {
		return t.Format(time.RFC3339Nano)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // stored numbers are finite
	return strings.TrimSuffix(text.String(), "\n")
}
