// Package plot makes a map of a graph's vectors, on which nodes with like vectors lie together.
//
// [Read] takes a [Sample] of the nodes, after which the database is no longer needed. [Sample.Layout] does
// the long work, t-SNE, and returns a [Map]. That holds the coordinates, and writes a web page or a picture.
package plot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/query"
)

// Defaults and limits of [Options].
const (
	DefaultSample     = 5000   // fills a picture, and is laid out in seconds
	MaxSample         = 50_000 // every pair is compared
	DefaultPerplexity = 30
	MaxPerplexity     = 200
)

// A Color says what the colour of a dot stands for.
type Color string

// The choices of colour.
const (
	ByLabel   Color = "label" // a node's first
	ByKind    Color = "kind"
	ByCluster Color = "cluster"
	NoColor   Color = "none"
)

// Options say what to draw. The zero value is ready to use.
type Options struct {
	Sample     int      // the most nodes to draw, chosen at random; 0 means DefaultSample
	Kinds      []string // if there are any, only nodes of these kinds are drawn and clustered
	Perplexity float64  // about how many neighbours a dot stays near; 0 means DefaultPerplexity
	Seed       uint64   // of the sample and the layout
	Color      Color    // empty means ByLabel if there are labels, else ByKind

	// A map holds no property unless one of these asks for it. Whoever has the page can read those that it holds.
	Show       []string // read the properties with these names
	Properties bool     // read all properties

	Edges   bool // also read the edges between the nodes drawn
	Cluster bool // also cluster the graph, as ByCluster or a K implies
	K       int  // the number of clusters, as for query.DB.Cluster; 0 has it chosen

	Model   string // the model to read; empty means the one trained last
	NoTrain bool   // read what is stored, as query.NoTrain does

	Threads  int                                 // for the layout, which does not depend on it; 0 uses every core
	Progress func(stage string, done, total int) // is told how far the layout has come, one call at a time
}

// Check returns an error that wraps query.ErrBadSetting if an option is out of range. [Read] calls it too.
func (o Options) Check() error {
	var fault string
	switch {
	case !slices.Contains([]Color{"", ByLabel, ByKind, ByCluster, NoColor}, o.Color):
		fault = fmt.Sprintf("color is %q; choose from label, kind, cluster, none", o.Color)
	case o.Sample < 0 || o.Sample > MaxSample:
		fault = fmt.Sprintf("sample is %d; it must be from 1 to %d", o.Sample, MaxSample)
	case o.Perplexity != 0 && !(o.Perplexity >= 1 && o.Perplexity <= MaxPerplexity):
		fault = fmt.Sprintf("perplexity is %v; it must be from 1 to %d", o.Perplexity, MaxPerplexity)
	case o.K < 0:
		fault = fmt.Sprintf("k is %d; it cannot be negative", o.K)
	case o.Threads < 0:
		fault = fmt.Sprintf("threads is %d; it cannot be negative", o.Threads)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", query.ErrBadSetting, fault)
}

func (o Options) readOptions() []query.ReadOption {
	options := []query.ReadOption{query.UseModel(o.Model)}
	if o.NoTrain {
		options = append(options, query.NoTrain())
	}
	return options
}

// A Sample is a uniform choice among the nodes that have a vector. It needs no database.
type Sample struct {
	unplaced Map
	vectors  dense.Matrix     // of unit length, so that distance follows the cosine
	excluded map[int][]uint32 // by dot, those that a Hide or a Dislike keeps from it
	options  Options
}

// Read takes a sample of the nodes, training the model first if it must. It loads the whole graph for the call.
// Vectors, attributes and clusters are read in turn, so a write meanwhile may show in only some of them.
func Read(ctx context.Context, db *query.DB, o Options) (*Sample, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	o.Sample, o.Perplexity = cmp.Or(o.Sample, DefaultSample), cmp.Or(o.Perplexity, DefaultPerplexity)
	s := &Sample{options: o}
	for _, step := range []func(context.Context, *query.DB) error{s.readVectors, s.readAttributes, s.readExcluded, s.readEdges, s.readClusters} {
		if err := step(ctx, db); err != nil {
			return nil, err
		}
	}
	m := &s.unplaced
	m.Color = cmp.Or(o.Color, ByKind)
	if o.Color == "" && m.has(ByLabel) {
		m.Color = ByLabel
	}
	if o.Color != "" && o.Color != NoColor && !m.has(o.Color) {
		return nil, fmt.Errorf("none of the nodes to draw has a %s; leave out the color", o.Color)
	}
	return s, nil
}

// ofKinds returns the ids of the nodes of these kinds, or nil if no kind is named.
func ofKinds(ctx context.Context, db *query.DB, kinds []string) (map[string]bool, error) {
	if len(kinds) == 0 {
		return nil, nil
	}
	ids, seen := map[string]bool{}, map[string]bool{}
	err := db.View(ctx, func(snapshot *query.Snapshot) error {
		for node := range snapshot.Nodes() {
			if slices.Contains(kinds, node.Kind) {
				ids[node.ID], seen[node.Kind] = true, true
			}
		}
		return ctx.Err()
	})
	for _, kind := range kinds {
		if err == nil && !seen[kind] {
			err = fmt.Errorf("%w: no node has the kind %.200q", query.ErrNoMatch, kind)
		}
	}
	return ids, err
}

// readVectors fills the sample as a reservoir.
func (s *Sample) readVectors(ctx context.Context, db *query.DB) error {
	wanted, err := ofKinds(ctx, db, s.options.Kinds)
	if err != nil {
		return err
	}
	embedding, err := db.Export(ctx, s.options.readOptions()...)
	if err != nil {
		return err
	}
	m, size := &s.unplaced, min(s.options.Sample, embedding.Len())
	s.vectors = dense.New(size, embedding.Dim())
	random := rand.New(rand.NewPCG(s.options.Seed, 1))
	for id, vector := range embedding.All() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if wanted != nil && !wanted[id] {
			continue
		}
		m.Nodes++
		if !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 }) {
			m.LeftOut++
			continue
		}
		place := len(m.Dots)
		if place < size {
			m.Dots = append(m.Dots, Dot{Cluster: NoCluster})
		} else {
			place = random.IntN(m.Nodes - m.LeftOut)
		}
		if place >= size {
			continue
		}
		m.Dots[place].ID = id
		copy(s.vectors.Row(place), vector)
	}
	if len(m.Dots) == 0 {
		return errors.New("no node has a vector, so there is nothing to draw")
	}
	s.vectors.Rows, s.vectors.Data = len(m.Dots), s.vectors.Data[:len(m.Dots)*embedding.Dim()]
	dense.NormalizeRows(s.vectors)
	return nil
}

func (s *Sample) readAttributes(ctx context.Context, db *query.DB) error {
	return db.View(ctx, func(snapshot *query.Snapshot) error {
		for i := range s.unplaced.Dots {
			if err := ctx.Err(); err != nil {
				return err
			}
			dot := &s.unplaced.Dots[i]
			if node, exists := snapshot.Node(dot.ID); exists {
				dot.Node = node
			}
			dot.Properties = s.options.propertiesOf(snapshot, dot.ID)
		}
		for _, name := range s.options.Show {
			if !slices.ContainsFunc(s.unplaced.Dots, func(dot Dot) bool { return dot.Properties[name] != nil }) {
				return fmt.Errorf("none of the nodes to draw has the property %q", name)
			}
		}
		return nil
	})
}

// propertiesOf returns the properties of a node that were asked for.
func (o Options) propertiesOf(snapshot *query.Snapshot, id string) query.Properties {
	if !o.Properties && len(o.Show) == 0 {
		return nil
	}
	properties := maps.Clone(snapshot.Properties(id))
	maps.DeleteFunc(properties, func(name string, _ any) bool { return !o.Properties && !slices.Contains(o.Show, name) })
	return properties
}

func (s *Sample) readExcluded(ctx context.Context, db *query.DB) error {
	places := s.unplaced.places()
	s.excluded = map[int][]uint32{}
	return db.View(ctx, func(snapshot *query.Snapshot) error {
		for _, t := range snapshot.Types() {
			if t.Meaning == query.Interest {
				continue
			}
			for edge := range snapshot.TypedEdges(t.Name) {
				source, hasSource := places[edge.Source]
				target, hasTarget := places[edge.Target]
				if !hasSource || !hasTarget {
					continue
				}
				s.excluded[source] = append(s.excluded[source], uint32(target))
				if t.Meaning == query.Hide || !t.Directed {
					s.excluded[target] = append(s.excluded[target], uint32(source))
				}
			}
		}
		return ctx.Err()
	})
}

func (s *Sample) readEdges(ctx context.Context, db *query.DB) error {
	if !s.options.Edges {
		return nil
	}
	places := s.unplaced.places()
	return db.View(ctx, func(snapshot *query.Snapshot) error {
		s.unplaced.Meanings = map[string]query.Meaning{}
		for _, t := range snapshot.Types() {
			s.unplaced.Meanings[t.Name] = t.Meaning
		}
		for edge := range snapshot.TypedEdges() {
			_, hasSource := places[edge.Source]
			if _, hasTarget := places[edge.Target]; hasSource && hasTarget {
				s.unplaced.Edges = append(s.unplaced.Edges, edge)
			}
		}
		return ctx.Err()
	})
}

func (s *Sample) readClusters(ctx context.Context, db *query.DB) error {
	if o := s.options; !o.Cluster && o.K == 0 && o.Color != ByCluster {
		return nil
	}
	options := s.options.readOptions()
	if len(s.options.Kinds) > 0 {
		options = append(options, query.OfKind(s.options.Kinds...))
	}
	clustering, err := db.Cluster(ctx, s.options.K, options...)
	if err != nil {
		return err
	}
	places := s.unplaced.places()
	for id, cluster := range clustering.All() {
		if place, drawn := places[id]; drawn {
			s.unplaced.Dots[place].Cluster = cluster
		}
	}
	return nil
}
