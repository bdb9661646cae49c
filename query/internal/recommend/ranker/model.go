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

// A Model is the outcome of a fit. It does not change, and is safe for concurrent use.
type Model struct {
	Types      []Type     `msgpack:"types"`
	Census     Census     `msgpack:"census"`
	Spectrum   Spectrum   `msgpack:"spectrum"`
	Regression Regression `msgpack:"regression"`
	Quotas     Quotas     `msgpack:"quotas"`
	Scorer     Scorer     `msgpack:"scorer"`

	factors []float32 // by type, as shares of the greatest
}

// Unfitted returns the model of a graph of which only the types are known.
func Unfitted(types []Type) *Model {
	m := &Model{Types: types, Census: Census{Now: NoTime}, Quotas: evenQuotas()}
	m.weighTypes()
	return m
}

// WithTypes returns the same model for the graph's types as they are now. A dislike is evidence only
// if the network was trained on it, since it would otherwise count as interest.
func (m *Model) WithTypes(types []Type) *Model {
	changed := *m
	changed.Types = append(slices.Clone(types), m.Types[min(len(types), len(m.Types)):]...)
	for i, fitted := range m.Types {
		changed.Types[i].Typical = fitted.Typical
	}
	for i, t := range changed.Types {
		learnt := func(u Usage) bool { return int(u.Role.Type()) == i && m.isDislike(u.Role) }
		if t.Meaning == Dislike && (m.Scorer.Network == nil || !slices.ContainsFunc(m.Census.Usages, learnt)) {
			changed.Types[i].Factor = 0
		}
	}
	changed.weighTypes()
	return &changed
}

// Without returns the same model, but with nothing known of the numbers whose nodes have been removed since
// it was trained. A new node may have such a number.
func (m *Model) Without(removed func(node uint32) bool) *Model {
	changed := *m
	changed.Census.removed = removed
	return &changed
}

// Knows reports whether the graph had links of a role at the fit.
func (m *Model) Knows(role Role) bool { return m.Census.usage(role).Links > 0 }

// Encode returns the model in the form that Decode reads.
func (m *Model) Encode() ([]byte, error) { return msgpack.Marshal(m) }

var errUnsound = errors.New("its parts do not agree")

// Decode returns a stored model.
func Decode(stored []byte) (*Model, error) {
	m := &Model{}
	if err := msgpack.Unmarshal(stored, m); err != nil {
		return nil, err
	}
	if !m.sound() {
		return nil, errUnsound
	}
	m.weighTypes()
	m.Census.findSoleRoles()
	m.Spectrum.expand()
	return m, nil
}

// sound reports whether every index in the model is within its bounds.
func (m *Model) sound() bool {
	c, s, scorer := &m.Census, &m.Spectrum, &m.Scorer
	missing := func(row uint32) bool { return row != csr.None && int(row) >= len(s.Scales) }
	switch {
	case len(c.Offsets) == 0 || !slices.IsSorted(c.Offsets) || int(c.Offsets[len(c.Offsets)-1]) != len(c.Roles),
		len(c.Degrees) != len(c.Roles) || len(c.Kinds) > mostKinds || !m.Regression.sound(len(c.Roles)),
		slices.ContainsFunc(c.Roles, func(r Role) bool { return int(r.Type()) >= len(m.Types) }),
		s.Rank < 0 || s.Rank > mostRank || len(s.Levels) != s.Rank*len(s.Scales) || s.Rank > 0 && len(s.SourceRows) != len(c.Roles),
		slices.ContainsFunc(s.SourceRows, missing) || slices.ContainsFunc(s.TargetRows, missing),
		slices.ContainsFunc(scorer.Inputs, func(in Input) bool { return in.Term < 0 || in.Term >= termCount }),
		scorer.Network != nil && !scorer.Network.Sound(1+len(scorer.Inputs), len(scorer.Contexts)),
		scorer.Dislikes != nil && !scorer.Dislikes.Sound(1+len(scorer.Inputs), len(scorer.Contexts)):
		return false
	}
	return !slices.ContainsFunc(c.Usages, func(u Usage) bool {
		return slices.ContainsFunc(u.Pairs, func(p Pairing) bool { return p.To < 0 || p.To > mostKinds }) ||
			slices.ContainsFunc(u.Popular, func(chart Chart) bool { return len(chart.Nodes) != len(chart.Counts) })
	})
}

func (m *Model) weighTypes() {
	greatest := math.SmallestNonzeroFloat64
	for _, t := range m.Types {
		if t.Meaning == Interest {
			greatest = max(greatest, t.Factor)
		}
	}
	m.factors, m.Census.muted = make([]float32, len(m.Types)), make([]bool, len(m.Types))
	for i, t := range m.Types {
		const least = 1e-3 // products of several must not vanish
		switch {
		case t.Factor == 0:
			m.Census.muted[i] = true
		case t.Meaning == Dislike: // the network weighs it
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
