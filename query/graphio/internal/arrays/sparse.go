package arrays

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// Sparse is what scipy.sparse.save_npz writes, in the layout csr, csc or coo.
type Sparse struct {
	layout        string
	Rows, Columns int
	Stored        int // entries
	// major holds the row of each entry (coo), or where each row (csr) or column (csc) starts.
	// minor holds each entry's other index.
	major, minor, data *Array
}

// An Entry is a number in a matrix. Rows and columns count from 0.
type Entry struct {
	Row, Column uint32
	Value       float64
}

var errSparseDamaged = errors.New("the sparse matrix is damaged")

// IsSparse reports whether an npz file holds a SciPy matrix.
func IsSparse(a *source.Archive) bool { return a.Has("shape.npy") && a.Has("data.npy") }

// OpenMember opens an array of an npz file.
func OpenMember(a *source.Archive, name string) (*Array, error) {
	member, err := a.Open(name + ".npy")
	if err != nil {
		return nil, err
	}
	return Open(member)
}

// Texts spells the elements of a list of at most so many, or of a single value.
func Texts(a *source.Archive, name string, most int) (texts []string, err error) {
	array, err := OpenMember(a, name)
	if err != nil {
		return nil, err
	}
	length := append(array.Shape, 1)[0]
	if len(array.Shape) > 1 || length > most {
		return nil, fmt.Errorf("the array %q has the shape %v, and not at most %d values in a row", name, array.Shape, most)
	}
	for range length {
		element, err := array.next()
		if err != nil {
			return nil, err
		}
		texts = append(texts, array.text(element))
	}
	return texts, array.End()
}

// OpenSparse reads the headers of a SciPy matrix.
func OpenSparse(a *source.Archive) (*Sparse, error) {
	if !a.Has("format.npy") {
		return nil, errors.New("the arrays do not say whether they run by rows or by columns; save the matrix with scipy.sparse.save_npz")
	}
	layout, layoutErr := Texts(a, "format", 1)
	shape, shapeErr := Texts(a, "shape", 2)
	if err := cmp.Or(layoutErr, shapeErr); err != nil {
		return nil, err
	} else if len(layout) != 1 || len(shape) != 2 {
		return nil, errors.New("the sparse array does not have two dimensions")
	}
	m := &Sparse{layout: layout[0]}
	rows, rowsErr := strconv.ParseUint(shape[0], 10, 64)
	columns, columnsErr := strconv.ParseUint(shape[1], 10, 64)
	if rowsErr != nil || columnsErr != nil || max(rows, columns) > limits.MaxMatrixSize {
		return nil, fmt.Errorf("the declared size %.40s by %.40s is not within the limit of %d", shape[0], shape[1], limits.MaxMatrixSize)
	}
	m.Rows, m.Columns = int(rows), int(columns)
	if err := m.openArrays(a); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Sparse) String() string {
	return fmt.Sprintf("SciPy %s, %d by %d, %s", m.layout, m.Rows, m.Columns, m.data.Type)
}

func (m *Sparse) openArrays(a *source.Archive) error {
	major, minor := "indptr", "indices"
	if m.layout == "coo" {
		major, minor = "row", "col"
	} else if m.layout != "csr" && m.layout != "csc" {
		return fmt.Errorf("a SciPy matrix in the layout %.10q; save it after tocsr()", m.layout)
	}
	var majorErr, minorErr, dataErr error
	m.major, majorErr = OpenMember(a, major)
	m.minor, minorErr = OpenMember(a, minor)
	m.data, dataErr = OpenMember(a, "data")
	if err := cmp.Or(majorErr, minorErr, dataErr); err != nil {
		return err
	}
	if len(m.data.Shape) != 1 || m.data.Number == nil || !m.major.isInteger() || !m.minor.isInteger() {
		return fmt.Errorf("%w: its arrays are not lists of numbers", errSparseDamaged)
	}
	m.Stored = m.data.Shape[0]
	majors := map[string]int{"coo": m.Stored, "csr": m.Rows + 1, "csc": m.Columns + 1}[m.layout]
	if uint64(m.Stored) > a.Size("data.npy") || !slices.Equal(m.minor.Shape, m.data.Shape) || !slices.Equal(m.major.Shape, []int{majors}) {
		return fmt.Errorf("%w: the lengths of its arrays disagree", errSparseDamaged)
	}
	return nil
}

// CheckIsolated refuses a small file that declares a great many nodes.
func CheckIsolated(nodes, entries int) error {
	if nodes-2*min(entries, nodes) > limits.MaxIsolated {
		return fmt.Errorf("the declared size %d with %d entries is over the limit of %d isolated nodes", nodes, entries, limits.MaxIsolated)
	}
	return nil
}

// nextIndex reads a whole number that must lie from least to most.
func (a *Array) nextIndex(least, most int) (int, error) {
	element, err := a.next()
	if err != nil {
		return 0, err
	}
	index := a.Number(element)
	if index < float64(least) || index > float64(most) {
		return 0, fmt.Errorf("%w: the index %s is not from %d to %d", errSparseDamaged, a.text(element), least, most)
	}
	return int(index), nil
}

// Each gives the entries by row and then by column. Those stored at one place are added up, as SciPy
// adds them. It holds one row of a csr matrix, and all of any other.
func (m *Sparse) Each(use func(Entry) error) error {
	var held []Entry
	err := m.eachStored(func(e Entry) (err error) {
		if m.layout == "csr" && len(held) > 0 && held[0].Row != e.Row {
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

func (m *Sparse) addUp(entries []Entry, use func(Entry) error) error {
	byPlace := func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.Column, b.Column)) }
	slices.SortFunc(entries, byPlace)
	for len(entries) > 0 {
		sum := entries[0]
		for entries = entries[1:]; len(entries) > 0 && byPlace(sum, entries[0]) == 0; entries = entries[1:] {
			sum.Value += entries[0].Value
		}
		if m.data.IsBool() { // true and true make true
			sum.Value = min(sum.Value, 1)
		}
		if err := use(sum); err != nil {
			return err
		}
	}
	return nil
}

func (m *Sparse) eachStored(use func(Entry) error) error {
	nextMajor := m.majorIndices()
	minors := m.Columns
	if m.layout == "csc" {
		minors = m.Rows
	}
	for range m.Stored {
		i, majorErr := nextMajor()
		j, minorErr := m.minor.nextIndex(0, minors-1)
		element, dataErr := m.data.next()
		if err := cmp.Or(majorErr, minorErr, dataErr); err != nil {
			return err
		}
		if m.layout == "csc" {
			i, j = j, i
		}
		if err := use(Entry{uint32(i), uint32(j), m.data.Number(element)}); err != nil {
			return err
		}
	}
	_, majorErr := m.major.source.WriteTo(io.Discard) // the starts of the empty rows at the end
	return cmp.Or(majorErr, m.minor.End(), m.data.End())
}

// majorIndices returns a function that gives each entry's row in turn, or in a csc matrix its column.
func (m *Sparse) majorIndices() func() (int, error) {
	if m.layout == "coo" {
		return func() (int, error) { return m.major.nextIndex(0, m.Rows-1) }
	}
	var given, starts, end int // starts have been read, and the last was end
	return func() (index int, err error) {
		for given == end && err == nil {
			starts++
			switch {
			case starts > m.major.Shape[0]:
				err = fmt.Errorf("%w: some entries are in no row or column", errSparseDamaged)
			case starts == 1:
				end, err = m.major.nextIndex(0, 0)
			default:
				end, err = m.major.nextIndex(end, m.Stored)
			}
		}
		given++
		return starts - 2, err
	}
}
