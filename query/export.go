package query

import (
	"context"
	"encoding/binary"
	"runtime"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// Export returns the vectors of all nodes. It trains the model first if it is not stored, or if new nodes have no
// vector yet and the refresh policy allows that.
func (db *DB) Export(ctx context.Context, options ...ReadOption) (*Embedding, error) {
	o, err := db.readOptions("Export", forVectors, options)
	if err != nil {
		return nil, err
	}
	received := &receivedVectors{db: db}
	o.receive = received.add
	out, err := exportCall.on(ctx, db, o, none{})
	if err != nil {
		received.area.Close()
		return nil, err
	}
	if out.local != nil {
		return out.local, nil
	}
	return &Embedding{env: db.options.env(db.dir), loaded: &model.Loaded{
		IDs: received.ids, Restore: received.restore, Nodes: out.Nodes, Dim: out.Settings.Dim,
		Settings: out.Settings, Summary: out.Summary, Device: out.Device, GPUFailure: out.GPUFailure,
	}}, nil
}

// An exportOutput is an Embedding, or through the socket its description. The vectors have then gone ahead in blocks.
type exportOutput struct {
	local *Embedding

	Nodes              int
	Settings           embed.Settings
	Summary            index.Summary
	Device, GPUFailure string
}

var exportCall = declareRead("Export", (*localGraph).export)

func (g *localGraph) export(ctx context.Context, o *readOptions, _ none) (out exportOutput, err error) {
	err = g.readAll(ctx, o, func(r *model.Reader, loaded *model.Loaded) (err error) {
		if o.ask != nil {
			out, err = g.sendVectors(loaded, o.ask)
			return err
		}
		out.local = &Embedding{env: g.env}
		out.local.loaded, err = r.LoadDetached(ctx)
		return err
	})
	return out, err
}

// sendVectors runs while the reader is open, so that the loaded graph counts against the budget until all is sent.
func (g *localGraph) sendVectors(w *model.Loaded, ask func(question, answer any) error) (exportOutput, error) {
	for block := range (&Embedding{env: g.env, loaded: w}).blocks {
		vectors, _ := binary.Append(nil, binary.LittleEndian, block.vectors.Data[:len(block.ids)*w.Dim]) // floats cannot fail
		if err := ask(sentBlock{len(w.IDs), w.Dim, block.ids, block.outcomes[:len(block.ids)], vectors}, &none{}); err != nil {
			return exportOutput{}, err
		}
	}
	return exportOutput{nil, w.Nodes, w.Settings, w.Summary, w.Device, w.GPUFailure}, nil
}

// A sentBlock is a restoredBlock on its way through the socket.
type sentBlock struct {
	Total, Dim int // of the whole export
	IDs        []string
	Outcomes   []embed.Outcome
	Vectors    []byte
}

// receivedVectors gathers the blocks of an export. Vectors that would take over half of the memory go to a file.
type receivedVectors struct {
	db       *DB
	area     *spill.Area
	dim      int
	ids      []string
	outcomes []embed.Outcome
	vectors  []float32
}

func (r *receivedVectors) add(decode func(question any) error) (_ any, err error) {
	var block sentBlock
	if err := decode(&block); err != nil {
		return nil, err
	}
	if r.area == nil {
		env := r.db.options.env(r.db.dir)
		r.area, r.dim = spill.New(env.Spill), block.Dim
		if limit := env.Budget.Limit(); limit > 0 && 4*block.Total*block.Dim > limit/2 {
			r.area.Start(env.Budget.Bytes > 0)
		}
		if r.vectors, err = spill.Make[float32](r.area, block.Total*block.Dim); err != nil {
			return nil, err
		}
	}
	_, err = binary.Decode(block.Vectors, binary.LittleEndian, r.vectors[len(r.ids)*r.dim:][:len(block.IDs)*r.dim])
	r.ids, r.outcomes = append(r.ids, block.IDs...), append(r.outcomes, block.Outcomes...)
	return none{}, err
}

func (r *receivedVectors) restore(node uint32, vector []float32) embed.Outcome {
	defer runtime.KeepAlive(r.area)
	copy(vector, r.vectors[int(node)*r.dim:][:r.dim])
	return r.outcomes[node]
}
