package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// sparseMatrix is what scipy.sparse.save_npz writes, in the layout csr, csc or coo.
type sparseMatrix struct {
	layout        string
	rows, columns int
	stored        int
	// major holds the row of each entry (coo), or where each row (csr) or column (csc) starts.
	// minor holds each entry's other index.
	major, minor, data *npyArray
}

type matrixEntry struct {
	row, column uint32
	value       float64
}

var errSparseDamaged = errors.New("the sparse matrix is damaged")

func (in *input) isSparse() bool {
	return in.archive != nil && in.Part == "" && in.archive.has("shape.npy") && in.archive.has("data.npy")
}

// array opens a member of an npz file.
func (a *archive) array(name string) (*npyArray, error) {
	member, err := a.open(name + ".npy")
	if err != nil {
		return nil, err
	}
	return openNPY(member)
}

// texts spells the elements of a list of at most so many, or of a single value.
func (a *archive) texts(name string, most int) (texts []string, err error) {
	array, err := a.array(name)
	if err != nil {
		return nil, err
	}
	length := append(array.shape, 1)[0]
	if len(array.shape) > 1 || length > most {
		return nil, fmt.Errorf("the array %q has the shape %v, and not at most %d values in a row", name, array.shape, most)
	}
	for range length {
		element, err := array.next()
		if err != nil {
			return nil, err
		}
		texts = append(texts, array.text(element))
	}
	return texts, array.end()
}

func (in *input) openSparse() (*sparseMatrix, error) {
	a := in.archive
	if !a.has("format.npy") {
		return nil, errors.New("the arrays do not say whether they run by rows or by columns; save the matrix with scipy.sparse.save_npz")
	}
	layout, layoutErr := a.texts("format", 1)
	shape, shapeErr := a.texts("shape", 2)
	if err := cmp.Or(layoutErr, shapeErr); err != nil {
		return nil, err
	} else if len(layout) != 1 || len(shape) != 2 {
		return nil, errors.New("the sparse array does not have two dimensions")
	}
	m := &sparseMatrix{layout: layout[0]}
	rows, rowsErr := strconv.ParseUint(shape[0], 10, 64)
	columns, columnsErr := strconv.ParseUint(shape[1], 10, 64)
	if rowsErr != nil || columnsErr != nil || max(rows, columns) > limits.MaxMatrixSize {
		return nil, fmt.Errorf("the declared size %.40s by %.40s is not within the limit of %d", shape[0], shape[1], limits.MaxMatrixSize)
	}
	m.rows, m.columns = int(rows), int(columns)
	if err := m.openArrays(a); err != nil {
		return nil, err
	}
	in.describe("SciPy %s, %d by %d, %s", m.layout, m.rows, m.columns, m.data.dtype)
	return m, nil
}

func (m *sparseMatrix) openArrays(a *archive) error {
	major, minor := "indptr", "indices"
	if m.layout == "coo" {
		major, minor = "row", "col"
	} else if !among(m.layout, "csr csc") {
		return fmt.Errorf("a SciPy matrix in the layout %.10q; save it after tocsr()", m.layout)
	}
	var majorErr, minorErr, dataErr error
	m.major, majorErr = a.array(major)
	m.minor, minorErr = a.array(minor)
	m.data, dataErr = a.array("data")
	if err := cmp.Or(majorErr, minorErr, dataErr); err != nil {
		return err
	}
	if len(m.data.shape) != 1 || m.data.number == nil || !m.major.isInteger() || !m.minor.isInteger() {
		return fmt.Errorf("%w: its arrays are not lists of numbers", errSparseDamaged)
	}
	m.stored = m.data.shape[0]
	majors := map[string]int{"coo": m.stored, "csr": m.rows + 1, "csc": m.columns + 1}[m.layout]
	if uint64(m.stored) > a.members["data.npy"].UncompressedSize64 || !slices.Equal(m.minor.shape, m.data.shape) || !slices.Equal(m.major.shape, []int{majors}) {
		return fmt.Errorf("%w: the lengths of its arrays disagree", errSparseDamaged)
	}
	return nil
}

// checkIsolated refuses a small file that declares a great many nodes.
func checkIsolated(nodes, entries int) error {
	if nodes-2*min(entries, nodes) > limits.MaxIsolated {
		return fmt.Errorf("the declared size %d with %d entries is over the limit of %d isolated nodes", nodes, entries, limits.MaxIsolated)
	}
	return nil
}

// nextIndex reads a whole number that must lie from least to most.
func (a *npyArray) nextIndex(least, most int) (int, error) {
	element, err := a.next()
	if err != nil {
		return 0, err
	}
	index := a.number(element)
	if index < float64(least) || index > float64(most) {
		return 0, fmt.Errorf("%w: the index %s is not from %d to %d", errSparseDamaged, a.text(element), least, most)
	}
	return int(index), nil
}

// each gives the entries by row and then by column. Those stored at one place are added up, as SciPy
// adds them. It holds one row of a csr matrix, and all of any other.
func (m *sparseMatrix) each(use func(matrixEntry) error) error {
	var held []matrixEntry
	err := m.eachStored(func(e matrixEntry) (err error) {
		if m.layout == "csr" && len(held) > 0 && held[0].row != e.row {
			err, held = m.addUp(held, use), held[:0]
		}
		held = append(held, e)
		return err
	})
	if err != nil {
		return err
	}
	return m.addUp(held, use)
}

func (m *sparseMatrix) addUp(entries []matrixEntry, use func(matrixEntry) error) error {
	byPlace := func(a, b matrixEntry) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) }
	slices.SortFunc(entries, byPlace)
	for len(entries) > 0 {
		sum := entries[0]
		for entries = entries[1:]; len(entries) > 0 && byPlace(sum, entries[0]) == 0; entries = entries[1:] {
			sum.value += entries[0].value
		}
		if m.data.dtype[1] == 'b' { // true and true make true
			sum.value = min(sum.value, 1)
		}
		if err := use(sum); err != nil {
			return err
		}
	}
	return nil
}

func (m *sparseMatrix) eachStored(use func(matrixEntry) error) error {
	nextMajor := m.majorIndices()
	minors := m.columns
	if m.layout == "csc" {
		minors = m.rows
	}
	for range m.stored {
		i, majorErr := nextMajor()
		j, minorErr := m.minor.nextIndex(0, minors-1)
		element, dataErr := m.data.next()
		if err := cmp.Or(majorErr, minorErr, dataErr); err != nil {
			return err
		}
		if m.layout == "csc" {
			i, j = j, i
		}
		if err := use(matrixEntry{uint32(i), uint32(j), m.data.number(element)}); err != nil {
			return err
		}
	}
	_, majorErr := m.major.source.WriteTo(io.Discard) // the starts of the empty rows at the end
	return cmp.Or(majorErr, m.minor.end(), m.data.end())
}

// majorIndices returns a function that gives each entry's row in turn, or in a csc matrix its column.
func (m *sparseMatrix) majorIndices() func() (int, error) {
	if m.layout == "coo" {
		return func() (int, error) { return m.major.nextIndex(0, m.rows-1) }
	}
	var given, starts, end int // starts have been read, and the last was end
	return func() (index int, err error) {
		for given == end && err == nil {
			switch starts++; {
			case starts > m.major.shape[0]:
				err = fmt.Errorf("%w: some entries are in no row or column", errSparseDamaged)
			case starts == 1:
				end, err = m.major.nextIndex(0, 0)
			default:
				end, err = m.major.nextIndex(end, m.stored)
			}
		}
		given++
		return starts - 2, err
	}
}
