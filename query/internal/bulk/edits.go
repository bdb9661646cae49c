package bulk

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

// Edits returns an import as edits that fill a Loader alike.
func (in *Batch) Edits() (all edit.List, err error) {
	if in.Report.Nodes+max(in.Report.Edges, len(in.typed))+in.Report.Placed+4*len(in.Attributes) > edit.MaxPerTransaction {
		return nil, fmt.Errorf("an import through the socket is %w: it may have about %d nodes and edges; "+
			"import it in parts, or close the program that has the database open", store.ErrTooLarge, edit.MaxPerTransaction)
	}
	in.EachEdit(func(edits ...edit.Edit) { all = append(all, edits...) })
	return all, nil
}

// EachEdit passes those edits to put, however many they are.
func (in *Batch) EachEdit(put func(...edit.Edit)) {
	for i, id := range in.IDs {
		put(edit.Edit{Kind: edit.AddNode, ID: id})
		if given := in.Partition.Supernode; i < len(given) && given[i] != csr.None {
			put(edit.Edit{Kind: edit.SetSupernode, ID: id, Text: strconv.Itoa(int(given[i]))})
		}
		a := in.Attributes[uint32(i)]
		if a == nil {
			continue
		}
		if a.Kind != "" {
			put(edit.Edit{Kind: edit.SetKind, ID: id, Text: a.Kind})
		}
		for name, value := range a.Properties {
			put(edit.Edit{Kind: edit.SetProperty, ID: id, Text: name, Property: edit.PropertyOf(value)})
		}
		if n := len(a.Indices); n > 0 && int(a.Indices[n-1]) == n-1 {
			put(edit.Edit{Kind: edit.SetDenseFeatures, ID: id, Values: a.Values})
		} else if a.Indices != nil {
			put(edit.Edit{Kind: edit.SetFeatures, ID: id, Indices: a.Indices, Values: a.Values})
		}
		put(edit.Edit{Kind: edit.SetSplit, ID: id, Text: a.Split}, edit.Edit{Kind: edit.SetLabels, ID: id, Labels: a.Labels})
	}
	for name, meaning := range in.meanings {
		put(edit.Edit{Kind: edit.DeclareMeaning, Type: name, Text: string(meaning)})
	}
	for _, name := range in.rated {
		put(edit.Edit{Kind: edit.DeclareRatings, Type: name})
	}
	for name := range in.counted {
		put(edit.Edit{Kind: edit.DeclareEvent, Type: name})
	}
	for e := range in.edges() {
		t := in.types.At(e.Type)
		put(edit.Edit{
			Kind: edit.SetEdge, ID: in.IDs[e.Source], Text: in.IDs[e.Target], Weight: e.Weight, Type: t.Name, Directed: t.Directed, Time: edit.TimeOf(e.Time),
		})
	}
}

// Load gives the loader one of the edits that Batch.Edits returns.
func (l *Loader) Load(e edit.Edit) (err error) {
	switch e.Kind {
	case edit.AddNode:
		return l.AddNode(e.ID)
	case edit.SetEdge:
		return l.Add(Edge{e.ID, e.Text, e.Type, e.Directed, e.Weight, e.Time})
	case edit.DeclareMeaning:
		return l.DeclareMeaning(e.Type, store.Meaning(e.Text))
	case edit.DeclareRatings:
		l.DeclareRatings(e.Type)
		return nil
	case edit.DeclareEvent:
		l.declareEvents(e.Type)
		return nil
	case edit.SetProperty:
		return l.SetProperty(e.ID, e.Text, e.Property.Value())
	case edit.SetDenseFeatures:
		return l.SetDenseFeatures(e.ID, e.Values)
	case edit.SetKind:
		return l.SetKind(e.ID, e.Text)
	case edit.SetSplit:
		return l.SetSplit(e.ID, e.Text)
	case edit.SetFeatures:
		return l.SetFeatures(e.ID, e.Indices, e.Values)
	case edit.SetSupernode:
		return l.SetSupernode(e.ID, e.Text)
	case edit.SetLabels:
		for _, label := range e.Labels {
			err = cmp.Or(err, l.AddLabel(e.ID, label))
		}
		return err
	}
	return fmt.Errorf("%w: edit %d in an import: %w", limits.ErrInvalid, e.Kind, errors.ErrUnsupported)
}
