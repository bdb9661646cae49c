package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// The names under which PyTorch Geometric keeps a graph's arrays.
const (
	edgeIndex  = "edge_index"
	edgeWeight = "edge_weight"
)

// readArrayEdges reads a SciPy matrix, or a NumPy array whose shape leaves one reading.
func (in *input) readArrayEdges() error {
	if in.isSparse() {
		return in.readSparseEdges()
	}
	a, name, err := in.chosenArray(edgeIndex)
	if err != nil {
		return err
	}
	if in.describe("%s", a); len(a.shape) != 2 {
		return fmt.Errorf("the array's shape is %v; edges need two rows, two columns or a square matrix", a.shape)
	}
	rows, columns := a.shape[0], a.shape[1]
	const asColumns = "if each row is an edge, name its columns, as in --source 1 --target 2"
	isBool := a.dtype[1] == 'b'
	switch {
	case in.Source != "" || in.Target != "":
		if rows == 2 && columns > 2 && strings.Contains(name, edgeIndex) {
			a.transpose()
		}
		return in.readArrayRows(a, false)
	case rows == 2 && !isBool && (columns != 2 || strings.Contains(name, edgeIndex)):
		a.transpose()
		return in.readArrayRows(a, name == edgeIndex && in.archive != nil && in.archive.has(edgeWeight+".npy"))
	case columns == 2 && rows != 2 && !isBool:
		return in.readArrayRows(a, false)
	case rows == columns && (rows > 3 || isBool) && a.number != nil, len(in.Kinds) > 0 && isBool:
		return in.readDenseEdges(a)
	case rows == 2 && columns == 2:
		return fmt.Errorf("a 2 by 2 array can be read either way; %s, and if each column is, name the file %s.npy", asColumns, edgeIndex)
	case columns == 3 && rows >= 3:
		return fmt.Errorf("cannot tell the ends of an edge among 3 columns (%s); if a row is source, target and weight, "+
			"use --source 1 --target 2 --weight 3, and if subject, relation and object, --source 1 --target 3; "+
			"save an adjacency matrix of three nodes as SciPy's sparse npz", firstArrayRow(a))
	case rows > columns:
		return fmt.Errorf("a %d by %d array is neither pairs nor a square matrix (%s); %s; features go to --features, "+
			"and a matrix between two kinds of node is read from SciPy's sparse npz", rows, columns, firstArrayRow(a), asColumns)
	}
	return fmt.Errorf("a %d by %d array is neither pairs nor a square matrix; save a row for each edge, or a matrix as SciPy's sparse npz; "+
		"features go to --features", rows, columns)
}

// firstArrayRow shows the start of an array in a refusal.
func firstArrayRow(a *npyArray) string {
	const most = 6
	rows := npyRows{npyArray: a}
	if err := rows.advance(); err != nil {
		return err.Error()
	}
	var cells []string
	for j := range min(a.shape[1], most) {
		cells = append(cells, fmt.Sprintf("%.20s", a.text(rows.at(j))))
	}
	return fmt.Sprintf("the first row starts %q", strings.Join(cells, " "))
}

// readArrayRows reads an edge from each row, as from any other table.
func (in *input) readArrayRows(a *npyArray, weighted bool) (err error) {
	if a.shape[1] > limits.MaxColumns {
		return fmt.Errorf("the array has more than the limit of %d columns", limits.MaxColumns)
	}
	t := &table.Table{}
	for j := range a.shape[1] {
		t.Names = append(t.Names, "field "+strconv.Itoa(j+1))
	}
	if in.Source == "" && in.Target == "" {
		t.Names = []string{"source", "target"}
	}
	var weights *npyArray
	if weighted {
		if weights, err = in.archive.array(edgeWeight); err != nil {
			return err
		} else if !slices.Equal(weights.shape, a.shape[:1]) {
			return fmt.Errorf("%s has the shape %v, but there are %d edges", edgeWeight, weights.shape, a.shape[0])
		}
		t.Names = append(t.Names, "weight")
	}
	t.Width = len(t.Names)
	source, _ := chosenColumn(t, "--source", cmp.Or(in.Source, "1")) // the reader of tables reports a bad choice
	target, _ := chosenColumn(t, "--target", cmp.Or(in.Target, "2"))
	rows := arrayEdges{npyRows: npyRows{npyArray: a}, weights: weights, ends: [2]int{source, target}, names: in.namesOfNumbers()}
	if err := t.Prefetch(rows.nextRow, &in.row); err != nil {
		return err
	}
	in.array = t
	return in.readEdgeTable()
}

// namesOfNumbers returns the ids that the node numbers in an array stand for: those of RowIDs, unless they are numbers too.
func (in *input) namesOfNumbers() []string {
	if len(in.Kinds) > 0 || len(in.RowIDs) == 0 {
		return nil
	}
	if !table.All(in.RowIDs, table.IsInteger) {
		return in.RowIDs
	}
	for i, id := range in.RowIDs {
		if id != strconv.Itoa(i) {
			in.note("took the array's numbers as the ids of nodes, not as rows of --nodes, whose ids are numbers too")
			break
		}
	}
	return nil
}

// arrayEdges spells the rows of an array of edges.
type arrayEdges struct {
	npyRows
	weights *npyArray
	ends    [2]int
	names   []string
	row     []string
}

func (e *arrayEdges) nextRow() ([]string, error) {
	if e.read == e.shape[0] {
		if e.weights != nil {
			return nil, cmp.Or(e.end(), e.weights.end(), io.EOF)
		}
		return nil, cmp.Or(e.end(), io.EOF)
	}
	if err := e.advance(); err != nil {
		return nil, err
	}
	e.row = e.row[:0]
	for j := range e.shape[1] {
		cell := e.text(e.at(j))
		if e.number != nil && (j == e.ends[0] || j == e.ends[1]) {
			switch n := e.number(e.at(j)); {
			case n != math.Trunc(n) || math.IsInf(n, 0):
				return nil, fmt.Errorf("%.40s is no whole number, and so no node; features go to --features", cell)
			case e.names == nil:
			case n < 0 || n >= float64(len(e.names)):
				return nil, fmt.Errorf("node %s is not among the %d rows of --nodes, counted from 0", cell, len(e.names))
			default:
				cell = e.names[int(n)]
			}
		}
		e.row = append(e.row, cell)
	}
	if e.weights == nil {
		return e.row, nil
	}
	weight, err := e.weights.next()
	if err != nil {
		return nil, err
	}
	e.row = append(e.row, e.weights.text(weight))
	return e.row, nil
}

// adjacencyMatrix takes the entries of a matrix. Row and column i are the node "i", counted from 0;
// if the matrix is not square they are the nodes "row:i" and "col:i".
type adjacencyMatrix struct {
	*input
	names     []string
	prefixes  [2]string
	asymmetry asymmetry
}

// startAdjacency adds every node, in the matrix's order.
func (in *input) startAdjacency(rows, columns, entries int) (*adjacencyMatrix, error) {
	m, size := &adjacencyMatrix{input: in}, max(rows, columns)
	switch {
	case in.Source != "" || in.Target != "" || in.TypeColumn != "" || in.TimeColumn != "" || in.Weight != "" && in.Weight != "none":
		return nil, errors.New("a matrix has no columns of ends, weights, types or times to choose from")
	case size > limits.MaxMatrixSize:
		return nil, fmt.Errorf("the declared size %d is over the limit of %d", size, limits.MaxMatrixSize)
	case len(in.Kinds) > 0:
	case rows != columns:
		m.prefixes = [2]string{"row:", "col:"}
		in.note("the matrix is not square, so its nodes are row:0 to row:%d and col:0 to col:%d; --kinds names the two sides", rows-1, columns-1)
	default:
		if m.names = in.namesOfNumbers(); m.names != nil && len(m.names) != rows {
			return nil, fmt.Errorf("the matrix has %d rows, but --nodes names %d nodes", rows, len(m.names))
		}
	}
	if err := checkIsolated(size, entries); err != nil {
		return nil, err
	}
	counts := []int{rows, columns}
	if rows == columns && len(in.Kinds) == 0 {
		counts = counts[:1]
	}
	for s, count := range counts {
		for i := range count {
			if _, err := in.sink.addEnd(side(s), m.node(side(s), uint32(i))); err != nil || in.ctx.Err() != nil {
				return nil, cmp.Or(err, in.ctx.Err())
			}
		}
	}
	return m, nil
}

func (m *adjacencyMatrix) node(s side, index uint32) string {
	if m.names != nil {
		return m.names[index]
	}
	return m.prefixes[s] + strconv.Itoa(int(index))
}

func (m *adjacencyMatrix) add(e matrixEntry) error {
	if m.Weight == "none" && e.value != 0 {
		e.value = 1
	}
	if e.value != 0 {
		if err := cmp.Or(m.ctx.Err(), limits.Weight(e.value)); err != nil {
			return fmt.Errorf("entry (%d, %d): %w; --weight none ignores the values", e.row, e.column, err)
		}
		m.asymmetry.add(e.row, e.column, e.value)
	}
	m.report.Records++
	return m.sink.AddEdge(m.node(sourceSide, e.row), m.node(targetSide, e.column), e.value)
}

func (m *adjacencyMatrix) finish() {
	if m.prefixes[0] == "" {
		m.noteAsymmetry(m.asymmetry)
	}
}

func (in *input) readSparseEdges() error {
	sparse, err := in.openSparse()
	if err != nil {
		return err
	}
	m, err := in.startAdjacency(sparse.rows, sparse.columns, sparse.stored)
	if err != nil {
		return err
	}
	defer m.finish()
	return sparse.each(m.add)
}

func (in *input) readDenseEdges(a *npyArray) error {
	in.describe("an adjacency matrix")
	m, err := in.startAdjacency(a.shape[0], a.shape[1], 0)
	if err != nil {
		return err
	}
	defer m.finish()
	rows := npyRows{npyArray: a}
	for i := range a.shape[0] {
		if err := rows.advance(); err != nil {
			return err
		}
		for j := range a.shape[1] {
			if value := a.number(rows.at(j)); value != 0 {
				if err := m.add(matrixEntry{uint32(i), uint32(j), value}); err != nil {
					return err
				}
			}
		}
	}
	return a.end()
}
