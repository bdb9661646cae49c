package plot

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/plot/internal/scatter"
	"github.com/gelsumm/gelsumm/query/plot/internal/tsne"
)

// nearestListed is the length of Dot.Nearest: as many as gelsumm similar prints.
const nearestListed = 10

// NoCluster is the Cluster of a dot that was not clustered.
const NoCluster = -1

// A Map is nodes placed in the plane. Near dots have like vectors; the size of a group of dots, and the
// distance between two groups, mean little. A program may change the fields before it writes the map.
type Map struct {
	Title    string // heads a page; empty at first
	Color    Color  // of a picture, and of a page as it opens
	Dots     []Dot
	Edges    []query.TypedEdge        // those between the dots, if they were asked for
	Meanings map[string]query.Meaning // of their types
	Nodes    int                      // the nodes of the kinds asked for, drawn or not
	LeftOut  int                      // those of them that have no vector
}

// A Dot is a node on a map.
type Dot struct {
	query.Node
	X, Y       float64
	Cluster    int              // numbered as by query.DB.Cluster, or NoCluster
	Properties query.Properties // nil unless they were asked for
	Nearest    []query.Hit      // up to ten other dots, chosen and scored as by query.DB.Similar
}

// Layout places the sample by t-SNE. The same sample always gives the same map.
func (s *Sample) Layout(ctx context.Context) (*Map, error) {
	o := tsne.Options{Perplexity: s.options.Perplexity, Nearest: nearestListed, Unlisted: s.excluded, Seed: s.options.Seed, Threads: s.options.Threads}
	if s.options.Progress != nil {
		var oneAtATime sync.Mutex
		o.Progress = func(stage string, done, total int) {
			oneAtATime.Lock()
			defer oneAtATime.Unlock()
			s.options.Progress(stage, done, total)
		}
	}
	points, nearest, err := tsne.Layout(ctx, s.vectors, o)
	if err != nil {
		return nil, err
	}
	m := s.unplaced
	m.Dots, m.Edges, m.Meanings = slices.Clone(m.Dots), slices.Clone(m.Edges), maps.Clone(m.Meanings)
	for i, point := range points {
		dot := &m.Dots[i]
		dot.X, dot.Y, dot.Nearest = point[0], point[1], make([]query.Hit, len(nearest[i]))
		for rank, j := range nearest[i] {
			dot.Nearest[rank] = query.Hit{ID: m.Dots[j].ID, Score: float64(simd.Dot(s.vectors.Row(i), s.vectors.Row(int(j))))}
		}
	}
	return &m, nil
}

// Load gives an import the map's nodes, with their attributes and properties, and its edges. Pass it to
// query.DB.Import to get the graph that the map shows.
func (m *Map) Load(l *query.Loader) error {
	for _, dot := range m.Dots {
		err := cmp.Or(l.AddNode(dot.ID), l.SetSplit(dot.ID, dot.Split))
		if dot.Kind != "" {
			err = cmp.Or(err, l.SetKind(dot.ID, dot.Kind))
		}
		for _, label := range dot.Labels {
			err = cmp.Or(err, l.AddLabel(dot.ID, label))
		}
		for name, value := range dot.Properties {
			err = cmp.Or(err, l.SetProperty(dot.ID, name, value))
		}
		if err != nil {
			return err
		}
	}
	for _, edge := range m.Edges {
		if meaning := m.Meanings[edge.Type]; meaning != "" {
			if err := l.DeclareMeaning(edge.Type, meaning); err != nil {
				return err
			}
		}
		if err := l.AddTypedEdge(edge); err != nil {
			return err
		}
	}
	return nil
}

// WriteSVG writes the map as a picture whose legend is text, and in which pointing at a dot shows its id.
func (m *Map) WriteSVG(w io.Writer) error { return m.picture().WriteSVG(w) }

// WritePNG writes the map as a picture, and reports whether its font had every character of the legend.
// It has those of the Latin, Greek and Cyrillic scripts.
func (m *Map) WritePNG(w io.Writer) (legible bool, err error) { return m.picture().WritePNG(w) }

func (m *Map) picture() *scatter.Picture {
	dots := make([]scatter.Dot, len(m.Dots))
	for i, dot := range m.Dots {
		dots[i] = scatter.Dot{X: dot.X, Y: dot.Y, Name: dot.ID, Group: dot.group(m.Color)}
	}
	return scatter.New(string(m.Color), dots)
}

// group returns what the dot's colour stands for, or "".
func (d Dot) group(by Color) string {
	switch {
	case by == ByKind:
		return d.Kind
	case by == ByLabel && len(d.Labels) > 0:
		return d.Labels[0]
	case by == ByCluster && d.Cluster != NoCluster:
		return strconv.Itoa(d.Cluster)
	}
	return ""
}

func (m *Map) has(by Color) bool {
	return slices.ContainsFunc(m.Dots, func(d Dot) bool { return d.group(by) != "" })
}

// places returns each dot's index by its id.
func (m *Map) places() map[string]int {
	places := make(map[string]int, len(m.Dots))
	for place, dot := range m.Dots {
		places[dot.ID] = place
	}
	return places
}
