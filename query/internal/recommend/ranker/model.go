package ranker

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// A Model is the result of training. It does not change, and is safe for concurrent use.
type Model struct {
	Types       []Type      `msgpack:"types"`
	Stats       Stats       `msgpack:"census"`
	SVD         SVD         `msgpack:"spectrum"`
	Regression  Regression  `msgpack:"regression"`
	Vocabulary  Vocabulary  `msgpack:"vocabulary"`
	TermIndexes []TermIndex `msgpack:"indexes"`
	Quotas      Quotas      `msgpack:"quotas"`
	Scorer      Scorer      `msgpack:"scorer"`

	factors []float32 // by type, as shares of the greatest
}

// Untrained returns a model that knows only the graph's types, and scores by the prior.
func Untrained(types []Type) *Model {
	m := &Model{Types: types, Stats: Stats{Now: NoTime}, Quotas: evenQuotas()}
	m.weighTypes()
	return m
}

// WithTypes returns the model adjusted to the graph's current types. A dislike is evidence only if the network was
// trained on it, since it would otherwise count as interest.
func (m *Model) WithTypes(types []Type) *Model {
	changed := *m
	changed.Types = append(slices.Clone(types), m.Types[min(len(types), len(m.Types)):]...)
	for i, trained := range m.Types {
		changed.Types[i].Typical, changed.Types[i].Counted = trained.Typical, trained.Counted
	}
	for i, t := range changed.Types {
		learned := func(u RoleStats) bool { return int(u.Role.Type()) == i && m.isDislike(u.Role) }
		if t.Meaning == Dislike && (m.Scorer.Network == nil || !slices.ContainsFunc(m.Stats.ByRole, learned)) {
			changed.Types[i].Factor = 0
		}
	}
	changed.weighTypes()
	return &changed
}

// Without returns the model with no knowledge of the nodes that were removed after training. New nodes reuse their
// numbers, and must not inherit their statistics.
func (m *Model) Without(removed func(node uint32) bool) *Model {
	changed := *m
	changed.Stats.removed = removed
	return &changed
}

// IsTrained reports whether the model has seen a graph.
func (m *Model) IsTrained() bool { return m.Stats.Offsets != nil }

// Degree returns the total strength of a node's links at training.
func (m *Model) Degree(node uint32) (degree float32) {
	for i, end := m.Stats.entries(node); i < end; i++ {
		degree += m.Stats.Degrees[i]
	}
	return degree
}

// Knows reports whether the graph had links of a role at training.
func (m *Model) Knows(role Role) bool { return m.Stats.ofRole(role).Links > 0 }

// KindPairs calls visit with the kinds at the two ends of a role's links at training, but not with the rarest kinds.
func (m *Model) KindPairs(role Role, visit func(from, to string)) {
	kinds := m.Stats.Kinds
	for _, p := range m.Stats.ofRole(role).KindPairs {
		if uint(p.From) < uint(len(kinds)) && p.To < len(kinds) {
			visit(kinds[p.From], kinds[p.To])
		}
	}
}

// Encode returns the model in the form that Decode reads.
func (m *Model) Encode() ([]byte, error) { return msgpack.Marshal(m) }

var errInconsistent = errors.New("its parts are inconsistent")

// Decode returns a stored model.
func Decode(stored []byte) (*Model, error) {
	m := &Model{}
	if err := msgpack.Unmarshal(stored, m); err != nil {
		return nil, err
	}
	if !m.valid() {
		return nil, errInconsistent
	}
	m.weighTypes()
	m.Stats.findSingleRoles()
	m.SVD.expand()
	return m, nil
}

// valid reports whether every index in the model is within its bounds.
func (m *Model) valid() bool {
	c, s, scorer := &m.Stats, &m.SVD, &m.Scorer
	missing := func(row uint32) bool { return row != csr.None && int(row) >= len(s.Scales) }
	switch {
	case len(c.Offsets) == 0 || !slices.IsSorted(c.Offsets) || int(c.Offsets[len(c.Offsets)-1]) != len(c.Roles),
		len(c.Degrees) != len(c.Roles) || len(c.Kinds) > maxKinds || !m.Regression.valid(len(c.Roles)),
		slices.ContainsFunc(c.Roles, func(r Role) bool { return int(r.Type()) >= len(m.Types) }),
		len(m.Vocabulary.Means) != len(m.Vocabulary.Indices) || len(m.Vocabulary.Scales) != len(m.Vocabulary.Indices),
		slices.ContainsFunc(m.TermIndexes, func(x TermIndex) bool { return !x.valid(len(c.Offsets) - 1) }),
		s.Rank < 0 || s.Rank > maxRank || len(s.Quantized) != s.Rank*len(s.Scales) || s.Rank > 0 && len(s.SourceRows) != len(c.Roles),
		slices.ContainsFunc(s.SourceRows, missing) || slices.ContainsFunc(s.TargetRows, missing),
		slices.ContainsFunc(scorer.Inputs, func(in Input) bool { return in.Feature < 0 || in.Feature >= featureCount }),
		scorer.Network != nil && !scorer.Network.Valid(1+len(scorer.Inputs), len(scorer.Contexts)),
		scorer.Dislikes != nil && !scorer.Dislikes.Valid(1+len(scorer.Inputs), len(scorer.Contexts)):
		return false
	}
	return !slices.ContainsFunc(c.ByRole, func(u RoleStats) bool {
		return slices.ContainsFunc(u.KindPairs, func(p KindPair) bool { return p.To < 0 || p.To > maxKinds }) ||
			slices.ContainsFunc(u.Popular, func(list PopularList) bool { return len(list.Nodes) != len(list.Counts) })
	})
}

func (m *Model) weighTypes() {
	greatest := math.SmallestNonzeroFloat64
	for _, t := range m.Types {
		if t.Meaning == Interest {
			greatest = max(greatest, t.Factor)
		}
	}
	m.factors, m.Stats.ignored = make([]float32, len(m.Types)), make([]bool, len(m.Types))
	for i, t := range m.Types {
		const least = 1e-3 // products of several must not underflow
		switch {
		case t.Factor == 0:
			m.Stats.ignored[i] = true
		case t.Meaning == Dislike: // the network learns its weight
			m.factors[i] = 1
		default:
			m.factors[i] = float32(max(t.Factor/greatest, least))
		}
	}
}

// factor is 0 for a type that is newer than the model.
func (m *Model) factor(role Role) float32 {
	if int(role.Type()) >= len(m.factors) {
		return 0
	}
	return m.factors[role.Type()]
}

// A column is a long list of numbers, which is stored as little-endian bytes.
type column[T ~uint32 | ~float32] []T

func (c column[T]) words() []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(c))), len(c))
}

// EncodeMsgpack implements msgpack.CustomEncoder.
func (c column[T]) EncodeMsgpack(e *msgpack.Encoder) error {
	bytes, err := binary.Append([]byte{}, binary.LittleEndian, c.words())
	return errors.Join(err, e.EncodeBytes(bytes))
}

// DecodeMsgpack implements msgpack.CustomDecoder.
func (c *column[T]) DecodeMsgpack(d *msgpack.Decoder) error {
	bytes, err := d.DecodeBytes()
	if err != nil {
		return err
	}
	*c = make(column[T], len(bytes)/4)
	_, err = binary.Decode(bytes, binary.LittleEndian, c.words())
	return err
}
