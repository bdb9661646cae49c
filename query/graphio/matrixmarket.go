package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// matrixReader reads a Matrix Market file. Row and column i are the node "i", counted from 1; in a
// matrix that is not square they are the nodes "row:i" and "col:i".
type matrixReader struct {
	*input
	array, pattern, symmetric bool
	banner, complex, skew     bool // a skew-symmetric matrix counts as symmetric too
	sized                     bool
	rows, columns, entries    int64
	i, j                      int64 // the position of an array's next value
	asymmetry                 asymmetry
}

func isMatrixBanner(line string) bool {
	return strings.HasPrefix(line, "%") && strings.HasPrefix(strings.TrimLeft(strings.ToLower(line), "% "), "matrixmarket")
}

func (in *input) readMatrixMarket() error {
	in.sink.onlyEnds = true
	m := &matrixReader{input: in, i: 1, j: 1}
	banner := in.firstLine("")
	if isMatrixBanner(banner) {
		words := strings.Fields(strings.ToLower(banner))
		has := func(word string) bool { return slices.Contains(words, word) }
		m.banner, m.array, m.pattern, m.complex, m.skew = true, has("array"), has("pattern"), has("complex"), has("skew-symmetric")
		m.symmetric = has("symmetric") || has("hermitian") || m.skew
		if m.skew && in.Weight != "none" && (m.array || m.mirrors()) {
			return errors.New("half of a skew-symmetric matrix is negative, and so no weights; --weight none takes its pattern")
		}
		in.describe("%s", strings.Join(words[1:], " "))
	}
	splitter := table.Splitter{Delimiter: table.Spaces, Most: 8}
	err := in.lines.Each(table.DefaultMarks, func(line string) error {
		row, err := splitter.Split(line)
		switch {
		case err != nil:
			return err
		case !m.sized:
			return m.readSize(row)
		case int64(in.report.Records) == m.entries:
			return fmt.Errorf("more entries than the %d that the size line declares", m.entries)
		}
		in.report.Records++
		if m.array {
			return m.readValue(row)
		}
		return m.readEntry(row)
	})
	switch {
	case err != nil:
		return err
	case !m.sized:
		return errors.New("no size line")
	case int64(in.report.Records) < m.entries:
		return fmt.Errorf("the file is cut short: it has %d of the %d entries that its size line declares", in.report.Records, m.entries)
	}
	if m.rows == m.columns && !m.symmetric {
		in.noteAsymmetry(m.asymmetry)
	}
	return m.addNodes()
}

func (m *matrixReader) readSize(row []string) error {
	sizes := []*int64{&m.rows, &m.columns, &m.entries}
	if m.array {
		sizes = sizes[:2]
	}
	if len(row) != len(sizes) || !table.All(row, table.IsInteger) {
		return fmt.Errorf("expected a size line of %d whole numbers; for an edge list use --format edgelist", len(sizes))
	}
	for i, size := range sizes {
		*size, _ = strconv.ParseInt(row[i], 10, 64) // one out of range comes back as the largest
	}
	size := max(m.rows, m.columns)
	if size > limits.MaxMatrixSize {
		return fmt.Errorf("the declared size %s by %s is over the limit of %d", row[0], row[1], limits.MaxMatrixSize)
	}
	if m.symmetric && m.array && m.rows != m.columns {
		return errors.New("the matrix is declared symmetric, but is not square")
	}
	if m.array {
		if m.entries = m.rows * m.columns; m.symmetric {
			m.entries = m.rows * (m.rows + 1) / 2
		}
		if m.skew { // the diagonal is left out
			m.entries, m.i = m.entries-m.rows, 2
		}
	}
	if size-2*min(m.entries, size) > limits.MaxIsolated {
		return fmt.Errorf("the declared size %d with %d entries is over the limit of %d isolated nodes", size, m.entries, limits.MaxIsolated)
	}
	if m.sized = true; m.rows != m.columns && len(m.Kinds) == 0 {
		m.note("the matrix is not square, so its nodes are row:1 to row:%d and col:1 to col:%d; --kinds names the two sides", m.rows, m.columns)
	}
	return nil
}

func (m *matrixReader) readEntry(row []string) error {
	if len(row) < 2 {
		return fmt.Errorf("%s, but an entry needs a row and a column", fields(len(row)))
	}
	a, i, err := m.node("row", row[0], m.rows)
	if err != nil {
		return err
	}
	b, j, err := m.node("col", row[1], m.columns)
	if err != nil {
		return err
	}
	weight := 1.0
	if m.Weight != "none" && !m.pattern && (len(row) > 2 || m.banner) {
		if weight, err = parseWeight(table.Cell(row, 2), '.'); err != nil {
			return fmt.Errorf("%w; --weight none ignores the values", err)
		}
	}
	if m.complex && m.Weight != "none" && !isZero(table.Cell(row, 3)) {
		return errors.New("a complex value is no weight; --weight none takes the pattern of the matrix")
	}
	if m.symmetric && a != b && m.mirrors() {
		if err := m.sink.AddEdge(b, a, weight); err != nil {
			return err
		}
	}
	m.asymmetry.add(i, j, weight)
	return m.sink.AddEdge(a, b, weight)
}

// mirrors reports whether the half that a symmetric matrix leaves out holds other edges.
func (m *matrixReader) mirrors() bool {
	return m.Directed || len(m.Kinds) > 0 && m.Kinds[0] != m.Kinds[1]
}

func isZero(cell string) bool {
	value, err := strconv.ParseFloat(cell, 64)
	return err == nil && value == 0
}

// readValue reads the next value of an array, which runs down each column in turn.
func (m *matrixReader) readValue(row []string) error {
	if len(row) != 1 && !m.complex || len(row) != 2 && m.complex {
		return fmt.Errorf("%s, but an array has one value a line", fields(len(row)))
	}
	i, j := m.i, m.j
	if m.i++; m.i > m.rows {
		if m.i, m.j = 1, m.j+1; m.symmetric {
			m.i = m.j
		}
		if m.skew {
			m.i++
		}
	}
	if table.All(row, isZero) {
		return nil
	}
	return m.readEntry(append([]string{strconv.FormatInt(i, 10), strconv.FormatInt(j, 10)}, row...))
}

// node returns the id and the index in a cell.
func (m *matrixReader) node(side, cell string, size int64) (string, uint32, error) {
	index, err := strconv.ParseInt(cell, 10, 64)
	if err != nil || index < 1 || index > size {
		return "", 0, fmt.Errorf("%s index %.40q is not a whole number from 1 to %d", side, cell, size)
	}
	return m.name(side, strings.TrimLeft(cell, "+0")), uint32(index), nil
}

func (m *matrixReader) name(side, index string) string {
	if m.rows == m.columns || len(m.Kinds) > 0 {
		return index
	}
	return side + ":" + index
}

// addNodes adds the nodes that no entry named.
func (m *matrixReader) addNodes() error {
	for i := int64(1); i <= max(m.rows, m.columns); i++ {
		index := strconv.FormatInt(i, 10)
		err := m.ctx.Err()
		if err == nil && i <= m.rows {
			_, err = m.sink.addEnd(sourceSide, m.name("row", index))
		}
		if err == nil && i <= m.columns && (m.rows != m.columns || len(m.Kinds) > 0) {
			_, err = m.sink.addEnd(targetSide, m.name("col", index))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
