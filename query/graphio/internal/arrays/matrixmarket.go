package arrays

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// MatrixMarket reads a Matrix Market file.
type MatrixMarket struct {
	// The banner says these.
	Banner                 string // its words after the first, or empty without one
	Dense, Symmetric, Skew bool   // a skew-symmetric matrix counts as symmetric too
	pattern, complex       bool

	// Each sets these.
	Rows, Columns int64
	Read          int64 // entries so far
	Asymmetry     Asymmetry

	lines                      *table.Lines
	use                        func(row, column string, weight float64) error
	hasBanner, sized, weighted bool
	entries                    int64 // as declared
	i, j                       int64 // the position of a dense matrix's next value
}

// OpenMatrixMarket takes the file's banner, which is empty if it has none. Unless weighted is set, every entry has the weight 1.
func OpenMatrixMarket(lines *table.Lines, banner string, weighted bool) *MatrixMarket {
	m := &MatrixMarket{lines: lines, weighted: weighted, i: 1, j: 1}
	if banner != "" {
		words := strings.Fields(strings.ToLower(banner))
		has := func(word string) bool { return slices.Contains(words, word) }
		m.hasBanner, m.Banner = true, strings.Join(words[1:], " ")
		m.Dense, m.pattern, m.complex, m.Skew = has("array"), has("pattern"), has("complex"), has("skew-symmetric")
		m.Symmetric = has("symmetric") || has("hermitian") || m.Skew
	}
	return m
}

// Each gives the entries that the file holds, which are half of a symmetric matrix's. Rows and columns count from 1, in digits.
func (m *MatrixMarket) Each(use func(row, column string, weight float64) error) error {
	m.use = use
	splitter := table.Splitter{Delimiter: table.Spaces, Most: 8}
	err := m.lines.Each(table.DefaultMarks, func(line string) error {
		row, err := splitter.Split(line)
		switch {
		case err != nil:
			return err
		case !m.sized:
			return m.readSize(row)
		case m.Read == m.entries:
			return fmt.Errorf("more entries than the %d that the size line declares", m.entries)
		}
		m.Read++
		if m.Dense {
			return m.readValue(row)
		}
		return m.readEntry(row)
	})
	switch {
	case err != nil:
		return err
	case !m.sized:
		return errors.New("no size line")
	case m.Read < m.entries:
		return fmt.Errorf("the file is cut short: it has %d of the %d entries that its size line declares", m.Read, m.entries)
	}
	return nil
}

// HasValues reports whether the entries' values are read as weights.
func (m *MatrixMarket) HasValues() bool { return m.weighted && !m.pattern }

func (m *MatrixMarket) readSize(row []string) error {
	sizes := []*int64{&m.Rows, &m.Columns, &m.entries}
	if m.Dense {
		sizes = sizes[:2]
	}
	if len(row) != len(sizes) || !table.All(row, table.IsInteger) {
		return fmt.Errorf("expected a size line of %d whole numbers; for an edge list use --format edgelist", len(sizes))
	}
	for i, size := range sizes {
		*size, _ = strconv.ParseInt(row[i], 10, 64) // one out of range comes back as the largest
	}
	size := max(m.Rows, m.Columns)
	switch {
	case size > limits.MaxMatrixSize:
		return fmt.Errorf("the declared size %s by %s is over the limit of %d", row[0], row[1], limits.MaxMatrixSize)
	case !m.Dense:
	case !m.Symmetric:
		m.entries = m.Rows * m.Columns
	case m.Rows != m.Columns:
		return errors.New("the matrix is declared symmetric, but is not square")
	case m.Skew: // the diagonal is left out
		m.entries, m.i = m.Rows*(m.Rows-1)/2, 2
	default:
		m.entries = m.Rows * (m.Rows + 1) / 2
	}
	m.sized = true
	return CheckIsolated(int(size), int(min(m.entries, math.MaxInt32)))
}

func (m *MatrixMarket) readEntry(row []string) error {
	if len(row) < 2 {
		return fmt.Errorf("%s, but an entry needs a row and a column", table.Fields(len(row)))
	}
	a, i, err := parseIndex("row", row[0], m.Rows)
	if err != nil {
		return err
	}
	b, j, err := parseIndex("col", row[1], m.Columns)
	if err != nil {
		return err
	}
	weight := 1.0
	if m.HasValues() && (len(row) > 2 || m.hasBanner) {
		weight, err = table.ParseWeight(table.Cell(row, 2), '.')
		if err != nil {
			return fmt.Errorf("%w; --weight none ignores the values", err)
		}
	}
	if m.complex && m.weighted && !isZero(table.Cell(row, 3)) {
		return errors.New("a complex value is no weight; --weight none takes the pattern of the matrix")
	}
	m.Asymmetry.Add(i, j, weight)
	return m.use(a, b, weight)
}

func isZero(cell string) bool {
	value, err := strconv.ParseFloat(cell, 64)
	return err == nil && value == 0
}

// readValue reads the next value of a dense matrix, which runs down each column in turn.
func (m *MatrixMarket) readValue(row []string) error {
	if len(row) != 1 && !m.complex || len(row) != 2 && m.complex {
		return fmt.Errorf("%s, but an array has one value a line", table.Fields(len(row)))
	}
	i, j := m.i, m.j
	m.i++
	if m.i > m.Rows {
		m.i, m.j = 1, m.j+1
		if m.Symmetric {
			m.i = m.j
		}
		if m.Skew {
			m.i++
		}
	}
	if table.All(row, isZero) {
		return nil
	}
	return m.readEntry(append([]string{strconv.FormatInt(i, 10), strconv.FormatInt(j, 10)}, row...))
}

// parseIndex returns the index in a cell, in plain digits and as a number.
func parseIndex(side, cell string, size int64) (string, uint32, error) {
	index, err := strconv.ParseInt(cell, 10, 64)
	if err != nil || index < 1 || index > size {
		return "", 0, fmt.Errorf("%s index %.40q is not a whole number from 1 to %d", side, cell, size)
	}
	return strings.TrimLeft(cell, "+0"), uint32(index), nil
}
