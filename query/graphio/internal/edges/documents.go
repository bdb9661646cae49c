package edges

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/document"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// parsers read the formats that describe a whole graph.
var parsers = map[formats.Format]document.Parser{
	formats.GraphML: document.GraphML, formats.GEXF: document.GEXF, formats.GML: document.GML, formats.Pajek: document.Pajek, formats.DOT: document.DOT,
	formats.SIF: document.SIF, formats.NTriples: document.NQuads, formats.NQuads: document.NQuads, formats.JSON: document.NodeLink,
}

// The attributes of edges that are taken without being asked for, in lower case and likeliest first.
const (
	weightAttributes  = "weight value"
	typeAttributes    = "type kind relation interaction predicate labele"
	timeAttributes    = "time timestamp start date"
	meaningAttributes = "meaning"
)

// edgeAttribute is one attribute's value for each edge.
type edgeAttribute struct {
	name   string
	values []string
}

func (a edgeAttribute) at(edge int) string { return strings.TrimSpace(table.Cell(a.values, edge)) }

// edgeAttributes are those that are read.
type edgeAttributes struct {
	weights, types, times, meanings edgeAttribute
	parseTime                       infer.TimeParser
}

func (in *reader) readDocument() error {
	if in.Source != "" || in.Target != "" {
		return fmt.Errorf("the format %s says which are an edge's ends; leave out --source and --target", in.Format)
	}
	chosen, usual := []string{in.Weight, in.TypeColumn, in.TimeColumn}, strings.Fields(weightAttributes+" "+typeAttributes+" "+timeAttributes+" "+meaningAttributes)
	g, line, err := document.Read(in.Text, parsers[in.Format], document.Settings{Skip: in.Skip, Recoded: in.Text.Recoded, Keep: func(name string) bool {
		return slices.Contains(usual, strings.ToLower(name)) ||
			slices.ContainsFunc(chosen, func(choice string) bool { return strings.EqualFold(choice, name) })
	}})
	in.Lines = &table.Lines{Number: line}
	if err != nil {
		return err
	}
	in.Report.Notes = append(in.Report.Notes, g.Notes...)
	ids, err := in.addDocumentNodes(g)
	if err != nil {
		return err
	}
	return in.addDocumentEdges(g, ids)
}

func (in *reader) addDocumentEdges(g *document.Graph, ids []string) error {
	attributes, err := in.findEdgeAttributes(g)
	if err != nil {
		return err
	}
	// A type is directed or not for good, so an undirected edge among directed ones goes both ways.
	typeOf := func(edge int) string { return cmp.Or(in.Type, table.Cell(attributes.types.values, edge)) }
	directed, doubled := map[string]bool{}, 0
	for i, e := range g.Edges {
		if e.Directed && !in.Undirected {
			directed[typeOf(i)] = true
		}
	}
	if len(directed) > 0 {
		in.Describe("directed")
	}
	for i, e := range g.Edges {
		in.Lines.Number = int(e.Line)
		edge := mapping.Between(ids[e.Source], ids[e.Target])
		edge.Type, edge.Directed = typeOf(i), directed[typeOf(i)]
		edge.Undirected = !edge.Directed && !in.Directed && in.Format != formats.SIF // which has no way to say
		err := in.describeEdge(&edge, i, &attributes)
		back := edge
		if err == nil {
			err = in.graph.AddEdge(&edge)
		}
		if err == nil && back.Directed && !e.Directed && e.Source != e.Target {
			if len(in.Kinds) > 0 {
				return errors.New("an undirected edge among directed ones cannot go both ways between two kinds; add --undirected")
			}
			back.Source, back.Target = back.Target, back.Source
			doubled, err = doubled+1, in.graph.AddEdge(&back)
		}
		if err = cmp.Or(err, in.Ctx.Err()); err != nil {
			return fmt.Errorf("the edge from %.40q to %.40q: %w", ids[e.Source], ids[e.Target], err)
		}
		in.Report.Records++
	}
	in.Lines.Number = 0
	if doubled > 0 {
		in.Note("took the undirected edges among directed ones, %d in all, as pointing both ways; --undirected drops every direction", doubled)
	}
	return nil
}

func (in *reader) describeEdge(edge *mapping.Edge, i int, a *edgeAttributes) (err error) {
	if weight := a.weights.at(i); weight != "" {
		if err := in.graph.ParseWeight(edge, weight, '.'); err != nil {
			return fmt.Errorf("%.40q: %w", a.weights.name, err)
		}
	}
	edge.Meaning = query.Meaning(a.meanings.at(i))
	if when := a.times.at(i); !table.IsMissingTime(when) {
		edge.Time, err = a.parseTime(when)
	}
	return err
}

// findEdgeAttributes takes the attributes chosen, or else those with the usual names whose values fit.
func (in *reader) findEdgeAttributes(g *document.Graph) (a edgeAttributes, err error) {
	names := slices.Sorted(maps.Keys(g.EdgeValues))
	ignored := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "key" }) // networkx's number among parallel edges
	find := func(role, flag, choice, usual string, fits func(name, value string) bool) edgeAttribute {
		wanted := strings.Fields(usual)
		if choice == "none" {
			return edgeAttribute{}
		} else if choice != "" {
			wanted, fits = []string{choice}, func(_, _ string) bool { return true }
		}
		for _, want := range wanted {
			i := slices.Index(names, want)
			if i < 0 {
				i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, want) })
			}
			if i < 0 || choice == "" && slices.Contains([]string{in.Weight, in.TypeColumn, in.TimeColumn}, names[i]) {
				continue
			}
			if values := g.EdgeValues[names[i]]; !slices.ContainsFunc(values, func(value string) bool { return value != "" && !fits(want, value) }) {
				in.Describe("%s %.40q", role, names[i])
				ignored = slices.DeleteFunc(ignored, func(name string) bool { return name == names[i] })
				return edgeAttribute{names[i], values}
			}
		}
		if choice != "" && len(g.Edges) > 0 {
			err = cmp.Or(err, fmt.Errorf("%s %s: no edge has that attribute; they have %s", flag, choice, quotedNames(names)))
		}
		return edgeAttribute{}
	}
	a.weights = find("weight", "--weight", in.Weight, weightAttributes, func(name, value string) bool { return name == "weight" || table.IsNumber(value) })
	if in.Type == "" { // Gephi's tables call an edge's direction its type
		a.types = find("type", "--type-column", in.TypeColumn, typeAttributes, func(_, value string) bool { return value != "Directed" && value != "Undirected" })
	}
	a.times = find("time", "--time-column", in.TimeColumn, timeAttributes, func(_, value string) bool { return isLikelyTime(value) })
	a.meanings = find("meaning", "", "", meaningAttributes, func(_, value string) bool { return query.Meaning(value).Check() == nil })
	if len(ignored) > 0 {
		in.Note("ignored the edges' %s; --weight, --type-column and --time-column each take one", quotedNames(ignored))
	}
	if err == nil {
		a.parseTime, err = infer.Times(a.times.values, in.TimeFormat)
	}
	return a, err
}

func isLikelyTime(text string) bool {
	if number, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(number) < table.LikelyUnix {
		return false
	}
	_, err := table.ParseTime(text)
	return err == nil
}

func quotedNames(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	columns := make([]int, len(names))
	for i := range columns {
		columns[i] = i
	}
	return (&table.Head{Names: names}).ColumnNames(columns)
}
