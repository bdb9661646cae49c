package scale

import (
	"cmp"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/dense"
)

const (
	// Zeros are not stored, so in a table this narrow a node with no features may just have all zeros.
	fewColumns = 32
	// maxBlank bounds such a node's input, in standard deviations, in case its values are missing after all.
	maxBlank = 4

	// An embedding has at least this many columns,
	minEmbeddingColumns = 16
	// and the strongest is at most this many times the median. Measurements in mixed units differ by more.
	embeddingSpread = 100
)

// A featureStats describes features as they were given.
type featureStats struct {
	dense.Sparse
	columns   []uint32 // those in use, ascending
	counts    []int32  // of values, by index
	described int      // nodes with features
}

func newFeatureStats(features dense.Sparse) *featureStats {
	c := &featureStats{Sparse: features, counts: make([]int32, features.Cols)}
	for _, j := range features.Indices {
		c.counts[j]++
	}
	for j, count := range c.counts {
		if count > 0 {
			c.columns = append(c.columns, uint32(j))
		}
	}
	for i := range features.Rows {
		c.described += min(features.Offsets[i+1]-features.Offsets[i], 1)
	}
	return c
}

func (c *featureStats) isDense() bool { return 2*len(c.Values) > c.described*len(c.columns) }

// Fit fits a scale: auto, rows, columns or none. Under auto, sparse features such as words and dense
// embeddings are scaled by rows, and other dense features, which may be measurements in any units, by columns.
func Fit(features dense.Sparse, scale string) *Scaler { return newFeatureStats(features).fit(scale) }

// FitCounts is Fit, but under auto it weighs sparse features by TF-IDF. It keeps the maxColumns commonest columns.
func FitCounts(features dense.Sparse, scale string, maxColumns int) *Scaler {
	c := newFeatureStats(features)
	if len(c.columns) > maxColumns {
		slices.SortStableFunc(c.columns, func(a, b uint32) int { return cmp.Compare(c.counts[b], c.counts[a]) })
		c.columns = c.columns[:maxColumns]
		slices.Sort(c.columns)
	}
	s := c.fit(scale)
	s.Log = scale == "auto" && !c.isDense()
	if s.Log {
		for _, j := range c.columns {
			s.Factor = append(s.Factor, 1+math.Log(float64(1+c.described)/float64(1+c.counts[j])))
		}
	}
	return s
}

func (c *featureStats) fit(scale string) *Scaler {
	s := &Scaler{Columns: c.columns, ByRow: scale == "rows" || scale == "auto" && !c.isDense()}
	if s.ByRow || scale == "none" {
		return s
	}
	moments := c.moments(s)
	s.ByRow = scale == "auto" && isEmbedding(moments)
	if s.ByRow {
		return s
	}
	s.standardize(moments, c.isDense())
	if s.Shift != nil && c.described < c.Rows && len(s.Columns) <= fewColumns {
		s.placeBlank()
	}
	return s
}

// A moment describes a column over the nodes with features.
type moment struct {
	mean, square       float64
	negative, positive bool // it has such a value
}

func (c *featureStats) moments(s *Scaler) []moment {
	moments, nodes := make([]moment, len(s.Columns)), float64(c.described)
	for at, j := range c.Indices {
		if column, seen := s.column(j); seen {
			m, x := &moments[column], float64(c.Values[at])
			m.mean += x / nodes
			m.square += x * x / nodes
			m.negative, m.positive = m.negative || x < 0, m.positive || x > 0
		}
	}
	return moments
}

// isEmbedding reports whether dense columns look like coordinates of one space, whose relative sizes
// mean something: they are many, most take both signs, and none dwarfs the rest.
func isEmbedding(moments []moment) bool {
	signed, squares := 0, make([]float64, len(moments))
	for column, m := range moments {
		squares[column] = m.square
		if m.negative && m.positive {
			signed++
		}
	}
	slices.Sort(squares)
	n := len(moments)
	return n >= minEmbeddingColumns && 4*signed >= 3*n && squares[n-1] <= embeddingSpread*embeddingSpread*squares[n/2]
}

// standardize gives each column a mean square of 1 over the nodes with features, after centring it if asked.
func (s *Scaler) standardize(moments []moment, centre bool) {
	s.Factor = make([]float64, len(moments))
	for column, m := range moments {
		spread := m.square
		if centre {
			spread -= m.mean * m.mean
			s.Shift = append(s.Shift, m.mean)
		}
		if spread > 1e-13*m.square { // else it is constant, but for rounding
			s.Factor[column] = 1 / math.Sqrt(spread)
		}
	}
}

// placeBlank puts a node with no features where one with zeros would be.
func (s *Scaler) placeBlank() {
	for column, mean := range s.Shift {
		if s.Factor[column] == 0 && mean != 0 { // a flag, which is set wherever it is stored
			s.Factor[column] = 1 / math.Abs(mean)
		}
		s.Blank = append(s.Blank, min(max(-mean*s.Factor[column], -maxBlank), maxBlank))
	}
}
