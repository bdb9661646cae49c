package edges

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// The names under which PyTorch Geometric keeps a graph's arrays.
const (
	edgeIndex  = "edge_index"
	edgeWeight = "edge_weight"
)

// readArrayEdges reads a SciPy matrix, or a NumPy array whose shape leaves one way to read it.
func (in *reader) readArrayEdges() error {
	if in.IsSparse() {
		return in.readSparseEdges()
	}
	a, name, err := in.ChosenArray(edgeIndex)
	if err != nil {
		return err
	}
	in.Describe("%s", a)
	if len(a.Shape) != 2 {
		return fmt.Errorf("the array's shape is %v; edges need two rows, two columns or a square matrix", a.Shape)
	}
	rows, columns := a.Shape[0], a.Shape[1]
	const asColumns = "if each row is an edge, name its columns, as in --source 1 --target 2"
	isBool := a.IsBool()
	switch {
	case in.Source != "" || in.Target != "":
		if rows == 2 && columns > 2 && strings.Contains(name, edgeIndex) {
			a.Transpose()
		}
		return in.readArrayRows(a, false)
	case rows == 2 && !isBool && (columns != 2 || strings.Contains(name, edgeIndex)):
		a.Transpose()
		return in.readArrayRows(a, name == edgeIndex && in.File.Arrays != nil && in.File.Arrays.Has(edgeWeight+".npy"))
	case columns == 2 && rows != 2 && !isBool:
		return in.readArrayRows(a, false)
	case rows == columns && (rows > 3 || isBool) && a.Number != nil, len(in.Kinds) > 0 && isBool:
		return in.readDenseEdges(a)
	case rows == 2 && columns == 2:
		return fmt.Errorf("a 2 by 2 array can be read either way; %s, and if each column is, name the file %s.npy", asColumns, edgeIndex)
	case columns == 3 && rows >= 3:
		return fmt.Errorf("cannot tell the ends of an edge among 3 columns (%s); if a row is source, target and weight, "+
			"use --source 1 --target 2 --weight 3, and if subject, relation and object, --source 1 --target 3; "+
			"save an adjacency matrix of three nodes as SciPy's sparse npz", a.FirstRow())
	case rows > columns:
		return fmt.Errorf("a %d by %d array is neither pairs nor a square matrix (%s); %s; features go to --features, "+
			"and a matrix between two kinds of node is read from SciPy's sparse npz", rows, columns, a.FirstRow(), asColumns)
	}
	return fmt.Errorf("a %d by %d array is neither pairs nor a square matrix; save a row for each edge, or a matrix as SciPy's sparse npz; "+
		"features go to --features", rows, columns)
}

// readArrayRows reads an edge from each row, as from any other table.
func (in *reader) readArrayRows(a *arrays.Array, weighted bool) (err error) {
	if a.Shape[1] > limits.MaxColumns {
		return fmt.Errorf("the array has more than the limit of %d columns", limits.MaxColumns)
	}
	t := &table.Table{}
	for j := range a.Shape[1] {
		t.Names = append(t.Names, "field "+strconv.Itoa(j+1))
	}
	if in.Source == "" && in.Target == "" {
		t.Names = []string{"source", "target"}
	}
	var weights *arrays.Array
	if weighted {
		weights, err = arrays.OpenMember(in.File.Arrays, edgeWeight)
		if err != nil {
			return err
		} else if !slices.Equal(weights.Shape, a.Shape[:1]) {
			return fmt.Errorf("%s has the shape %v, but there are %d edges", edgeWeight, weights.Shape, a.Shape[0])
		}
		t.Names = append(t.Names, "weight")
	}
	t.Width = len(t.Names)
	source, _ := infer.ChosenColumn(&t.Head, "--source", cmp.Or(in.Source, "1")) // the reader of tables reports a bad choice
	target, _ := infer.ChosenColumn(&t.Head, "--target", cmp.Or(in.Target, "2"))
	if err := t.Prefetch(a.EdgeRows([2]int{source, target}, in.namesOfNumbers(), weights), &in.Row); err != nil {
		return err
	}
	in.Array = t
	return in.readEdgeTable()
}

// namesOfNumbers returns the ids that the node numbers in an array stand for: those of RowIDs, unless they are numbers too.
func (in *reader) namesOfNumbers() []string {
	if len(in.Kinds) > 0 || len(in.RowIDs) == 0 {
		return nil
	}
	if !table.All(in.RowIDs, table.IsInteger) {
		return in.RowIDs
	}
	for i, id := range in.RowIDs {
		if id != strconv.Itoa(i) {
			in.Note("took the array's numbers as the ids of nodes, not as rows of --nodes, whose ids are numbers too")
			break
		}
	}
	return nil
}

// adjacencyMatrix takes the entries of a matrix. Row and column i are the node "i", counted from 0;
// if the matrix is not square they are the nodes "row:i" and "col:i".
type adjacencyMatrix struct {
	*reader
	names     []string
	prefixes  [2]string
	asymmetry arrays.Asymmetry
}

// startAdjacency adds every node, in the matrix's order.
func (in *reader) startAdjacency(rows, columns, entries int) (*adjacencyMatrix, error) {
	m, size := &adjacencyMatrix{reader: in}, max(rows, columns)
	switch {
	case in.Source != "" || in.Target != "" || in.TypeColumn != "" || in.TimeColumn != "" || in.Weight != "" && in.Weight != "none":
		return nil, errors.New("a matrix has no columns of ends, weights, types or times to choose from")
	case size > limits.MaxMatrixSize:
		return nil, fmt.Errorf("the declared size %d is over the limit of %d", size, limits.MaxMatrixSize)
	case len(in.Kinds) > 0:
	case rows != columns:
		m.prefixes = [2]string{"row:", "col:"}
		in.Note("the matrix is not square, so its nodes are row:0 to row:%d and col:0 to col:%d; --kinds names the two sides", rows-1, columns-1)
	default:
		m.names = in.namesOfNumbers()
		if m.names != nil && len(m.names) != rows {
			return nil, fmt.Errorf("the matrix has %d rows, but --nodes names %d nodes", rows, len(m.names))
		}
	}
	if err := arrays.CheckIsolated(size, entries); err != nil {
		return nil, err
	}
	counts := []int{rows, columns}
	if rows == columns && len(in.Kinds) == 0 {
		counts = counts[:1]
	}
	for s, count := range counts {
		for i := range count {
			if _, err := in.graph.AddEnd(mapping.Side(s), m.node(mapping.Side(s), uint32(i))); err != nil || in.Ctx.Err() != nil {
				return nil, cmp.Or(err, in.Ctx.Err())
			}
		}
	}
	return m, nil
}

func (m *adjacencyMatrix) node(s mapping.Side, index uint32) string {
	if m.names != nil {
		return m.names[index]
	}
	return m.prefixes[s] + strconv.Itoa(int(index))
}

func (m *adjacencyMatrix) add(e arrays.Entry) error {
	if m.Weight == "none" && e.Value != 0 {
		e.Value = 1
	}
	if e.Value != 0 {
		if err := cmp.Or(m.Ctx.Err(), limits.Weight(e.Value)); err != nil {
			return fmt.Errorf("entry (%d, %d): %w; --weight none ignores the values", e.Row, e.Column, err)
		}
		m.asymmetry.Add(e.Row, e.Column, e.Value)
	}
	m.Report.Records++
	return m.addEntry(m.node(mapping.Source, e.Row), m.node(mapping.Target, e.Column), e.Value, true, false)
}

// read takes the entries that each gives.
func (m *adjacencyMatrix) read(each func(func(arrays.Entry) error) error) error {
	if m.prefixes[0] != "" {
		return each(m.add)
	}
	m.directIfAsymmetric()
	if err := each(m.add); err != nil {
		return err
	}
	return m.checkSymmetry(m.asymmetry)
}

func (in *reader) readSparseEdges() error {
	sparse, err := in.OpenSparse()
	if err != nil {
		return err
	}
	m, err := in.startAdjacency(sparse.Rows, sparse.Columns, sparse.Stored)
	if err != nil {
		return err
	}
	return m.read(sparse.Each)
}

func (in *reader) readDenseEdges(a *arrays.Array) error {
	in.Describe("an adjacency matrix")
	m, err := in.startAdjacency(a.Shape[0], a.Shape[1], 0)
	if err != nil {
		return err
	}
	return m.read(a.Each)
}
