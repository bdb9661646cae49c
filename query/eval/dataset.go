package eval

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// dataset is a stored graph in memory. Its slices are indexed by node.
type dataset struct {
	ids     []string
	numbers map[string]uint32
	labels  [][]string
	splits  []string
	indices [][]uint32 // with values, the features, if a model needs them
	values  [][]float32
	graph   *csr.Graph

	storedLabels [][]string // with storedSplits, as they were before withholdTest
	storedSplits []string

	// These are read only if a task needs them.
	kinds             []string
	properties        []query.Properties
	featureProperties []string
	types             []query.EdgeType
	events            []measure.Event // every edge, until the tasks have divided them
}

func readDataset(ctx context.Context, db *query.DB, plan Plan) (*dataset, error) {
	d := &dataset{numbers: map[string]uint32{}}
	return d, db.View(ctx, func(s *query.Snapshot) error {
		timed := slices.ContainsFunc(s.Types(), func(t query.EdgeType) bool { return t.Timed > 0 })
		withEvents := slices.Contains(plan.Tasks, Recommend) || timed && slices.Contains(plan.Tasks, Links)
		recommends := slices.Contains(plan.Tasks, Recommend)
		d.featureProperties = s.FeatureProperties()
		withFeatures := recommends || slices.ContainsFunc(plan.Models, query.Settings.UsesFeatures)
		for node := range s.Nodes() {
			d.numbers[node.ID] = uint32(len(d.ids))
			d.ids, d.labels, d.splits = append(d.ids, node.ID), append(d.labels, node.Labels), append(d.splits, node.Split)
			if withEvents {
				d.kinds = append(d.kinds, node.Kind)
			}
			if recommends {
				d.properties = append(d.properties, s.Properties(node.ID))
			}
			if withFeatures {
				indices, values := s.Features(node.ID)
				d.indices, d.values = append(d.indices, indices), append(d.values, values)
			}
		}
		d.storedLabels, d.storedSplits = d.labels, d.splits
		var edges csr.Edges
		for edge := range s.Edges() {
			u, hasA := d.numbers[edge.A]
			if v, hasB := d.numbers[edge.B]; hasA && hasB && edge.Weight > 0 { // if an end is missing, View says why
				edges.Add(u, v, edge.Weight)
			}
		}
		d.graph = edges.Graph(len(d.ids), false)
		if withEvents {
			d.readEvents(s)
		}
		return nil
	})
}

func (d *dataset) readEvents(s *query.Snapshot) {
	d.types = s.Types()
	typeNumbers := map[string]uint32{}
	for i, t := range d.types {
		typeNumbers[t.Name] = uint32(i)
	}
	for edge := range s.TypedEdges() {
		e := measure.Event{
			Source: d.numbers[edge.Source], Target: d.numbers[edge.Target], Type: typeNumbers[edge.Type], Weight: edge.Weight, Time: measure.NoTime,
		}
		if !edge.Time.IsZero() {
			e.Time = edge.Time.UnixMilli()
		}
		d.events = append(d.events, e)
	}
}

// withholdTest adopts the task's split, and forgets the labels of its test nodes so
// that no model can be given them.
func (d *dataset) withholdTest(task *measure.Classification) {
	d.labels, d.splits = slices.Clone(d.labels), slices.Clone(d.splits)
	for _, node := range task.Train {
		d.splits[node] = "train"
	}
	for _, node := range task.Test {
		d.labels[node], d.splits[node] = nil, "test"
	}
}

// loader gives a model the nodes with the edges of g.
func (d *dataset) loader(g *csr.Graph, withAttributes bool) func(*query.Loader) error {
	return func(l *query.Loader) (err error) {
		for u, id := range d.ids {
			err = cmp.Or(err, l.AddNode(id))
			if withAttributes {
				err = cmp.Or(err, d.loadAttributes(l, u, d.labels[u], d.splits[u]))
			}
		}
		for u, id := range d.ids {
			targets, weights := g.Neighbors(uint32(u))
			for i, v := range targets {
				if int(v) > u {
					err = cmp.Or(err, l.AddEdge(id, d.ids[v], csr.Weight(weights, i)))
				}
			}
		}
		return err
	}
}

// eventLoader gives a database the nodes as they are stored, and these edges.
func (d *dataset) eventLoader(events []measure.Event) func(*query.Loader) error {
	return func(l *query.Loader) (err error) {
		for u, id := range d.ids {
			err = cmp.Or(err, l.AddNode(id))
			if d.kinds[u] != "" {
				err = cmp.Or(err, l.SetKind(id, d.kinds[u]))
			}
			if d.properties != nil {
				for name, value := range d.properties[u] {
					err = cmp.Or(err, l.SetProperty(id, name, value))
				}
			}
			err = cmp.Or(err, d.loadAttributes(l, u, d.storedLabels[u], d.storedSplits[u]))
		}
		for _, e := range events {
			t := d.types[e.Type]
			edge := query.TypedEdge{Source: d.ids[e.Source], Target: d.ids[e.Target], Type: t.Name, Directed: t.Directed, Weight: e.Weight}
			if e.Time != measure.NoTime {
				edge.Time = time.UnixMilli(e.Time)
			}
			err = cmp.Or(err, l.AddTypedEdge(edge))
		}
		return err
	}
}

func (d *dataset) loadAttributes(l *query.Loader, u int, labels []string, split string) (err error) {
	if len(d.indices[u]) > 0 {
		err = l.SetFeatures(d.ids[u], d.indices[u], d.values[u])
	}
	if split != "" {
		err = cmp.Or(err, l.SetSplit(d.ids[u], split))
	}
	for _, label := range labels {
		err = cmp.Or(err, l.AddLabel(d.ids[u], label))
	}
	return err
}
