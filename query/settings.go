package query

import "github.com/gelsumm/gelsumm/embed"

// Off turns off a setting, such as Dropout, whose zero would mean its default.
const Off = embed.Off

// Settings say how a model is trained and read. A zero field takes the model's default. A value that is out
// of range, or a field that the model does not have, gives ErrBadSetting.
type Settings struct {
	// Model is netmf (the default), features, blend, deepwalk, line, gcn, chebnet or sage. The last three are the
	// neural models, which need package embed/gnn imported. Under features, a node's vector is its stored features.
	// That model needs no training and has no settings.
	Model string `json:"model"`

	// Ratio is the number of supernodes per node in the summary, above 0 and at most 1. With 1 the model trains on
	// the graph itself. The default depends on the size of the graph.
	Ratio float64 `json:"ratio,omitempty"`

	// Dim is the length of a vector, at most 4,096. The default is 128, or 64 for a neural model.
	Dim int `json:"dim"`

	// Seed seeds the summary and the training.
	Seed uint64 `json:"seed"`

	// Refine says how a node's vector is computed from the supernodes' rows: mean (the weighted mean of its
	// neighbours' rows), paper (Hops steps of the normalized adjacency matrix) or none (its own supernode's row).
	// The default is mean, or paper for gcn and chebnet. sage does not have it.
	Refine string `json:"refine"`

	// Hops is the number of steps of the paper refinement. The default is 2, or 1 for gcn and chebnet.
	Hops int `json:"hops"`

	// Whiten, from 0 (the default) to 1, says how far the variances of the vectors' leading directions are
	// equalized. The neural models do not have it.
	Whiten float64 `json:"whiten,omitempty"`

	// Summarizer is greedy (the default) or graclus. Resolved gives greedy as the empty string.
	Summarizer string `json:"summarizer,omitempty"`

	// Window is the context window T of netmf, blend and deepwalk. The default is 10.
	Window int `json:"window,omitempty"`

	// Negatives is the number of negative samples b. The default is 1 for netmf and blend, and 5 for deepwalk, line
	// and sage.
	Negatives int `json:"negatives,omitempty"`

	// Samples is the number of walk steps (netmf, blend) or edges (line) that are drawn per supernode. The default
	// depends on the size of the summary.
	Samples int `json:"samples,omitempty"`

	// Walks is the number of deepwalk's walks per supernode. The default is 10.
	Walks int `json:"walks,omitempty"`

	// WalkLength is the number of steps in each of deepwalk's walks. The default is 80.
	WalkLength int `json:"walk_length,omitempty"`

	// Epochs is the number of passes over the walks or the training nodes. The default is 1 for deepwalk, 200 for
	// gcn and chebnet, and 100 for sage, or 20 if that is unsupervised.
	Epochs int `json:"epochs,omitempty"`

	// Rate is the learning rate. For deepwalk (default 0.05) and line (0.025) it falls during the training. For a
	// neural model the default is 0.01.
	Rate float64 `json:"rate,omitempty"`

	// Order is the proximity that line preserves: first, second or both (the default).
	Order string `json:"order,omitempty"`

	// Layers is the number of graph convolutions in a neural model. The default is 2.
	Layers int `json:"layers,omitempty"`

	// Patience is how many epochs without a better validation score end a neural training, or Off. The default is
	// 50, or 20 for sage.
	Patience int `json:"patience,omitempty"`

	// Decay is the weight decay of a neural model, or Off. The default is 0.005.
	Decay float64 `json:"decay,omitempty"`

	// Dropout is the share of hidden units that a neural training drops, or Off. The default is 0.5.
	Dropout float64 `json:"dropout,omitempty"`

	// InputDropout is the share of features that a neural training drops, or Off. The default is 0.5.
	InputDropout float64 `json:"input_dropout,omitempty"`

	// Scale says how blend and the neural models scale features: auto (the default), rows, columns or, for a neural
	// model only, none.
	Scale string `json:"scale,omitempty"`

	// Loss is what a neural model minimizes: labels (the default), vote (gcn and chebnet) or unsupervised (sage).
	Loss string `json:"loss,omitempty"`

	// Autodiff says what computes a neural model's gradients: fused (the default) or gorgonia.
	Autodiff string `json:"autodiff,omitempty"`

	// Restoration says how gcn and chebnet give a node its supernode's row: degree (scaled by the node's degree, the
	// default) or copy.
	Restoration string `json:"restoration,omitempty"`

	// ChebOrder is the degree K of chebnet's filters. The default is 2.
	ChebOrder int `json:"cheb_order,omitempty"`

	// Aggregator says how sage combines a node's neighbours: mean (the default), gcn, pool or lstm.
	Aggregator string `json:"aggregator,omitempty"`

	// Fanout is how many neighbours sage samples per node and layer. The default is 10.
	Fanout int `json:"fanout,omitempty"`

	// Batch is the number of nodes in each of sage's training steps. The default is 512.
	Batch int `json:"batch,omitempty"`
}

// Resolved returns s with defaults in place of its zero fields, or an error that wraps ErrBadSetting.
func (s Settings) Resolved() (Settings, error) {
	resolved, err := embed.Settings(s).Resolved()
	return Settings(resolved), err
}

// UsesFeatures reports whether the model reads features, as features, blend and the neural models do.
func (s Settings) UsesFeatures() bool { return embed.Settings(s).UsesFeatures() }

// Neural reports whether the model is gcn, chebnet or sage.
func (s Settings) Neural() bool { return embed.Settings(s).Neural() }

// Inductive reports whether the model stores weights instead of rows, and so can embed any new node. Only sage does.
func (s Settings) Inductive() bool { return embed.Settings(s).Inductive() }

// Supervised reports whether the model learns from labels, and so predicts them itself.
func (s Settings) Supervised() bool { return embed.Settings(s).Supervised() }
