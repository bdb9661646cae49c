package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// readArrayFeatures reads a matrix with a row per node: dense, sparse, or an export's with its ids.
func (in *input) readArrayFeatures() error {
	switch a := in.file.Arrays; {
	case in.isSparse():
		return in.readSparseFeatures()
	case a != nil && in.file.Part == "" && len(a.Names) == 2 && a.Has("IDs.npy") && a.Has("data.npy"):
		ids, err := arrays.Texts(a, "IDs", limits.MaxMatrixSize)
		if err != nil {
			return err
		}
		in.RowIDs, in.file.Part = ids, "data"
	}
	array, _, err := in.chosenArray("x")
	if err != nil {
		return err
	}
	return in.readDenseFeatures(array)
}

func (in *input) isSparse() bool {
	return in.file.Arrays != nil && in.file.Part == "" && arrays.IsSparse(in.file.Arrays)
}

func (in *input) openSparse() (*arrays.Sparse, error) {
	m, err := arrays.OpenSparse(in.file.Arrays)
	if err == nil {
		in.describe("%s", m)
	}
	return m, err
}

// chosenArray opens an npy file, or the array in an npz file that Part names, or else its only one, or else the usual one.
func (in *input) chosenArray(usual string) (array *arrays.Array, name string, err error) {
	if in.file.Arrays == nil {
		array, err = arrays.Open(in.file.Bytes)
		return array, in.file.Name, err
	}
	names := make([]string, len(in.file.Arrays.Names))
	for i, name := range in.file.Arrays.Names {
		names[i] = name[:len(name)-len(".npy")]
	}
	in.file.Part = strings.TrimSuffix(in.file.Part, ".npy")
	if in.file.Part == "" && len(names) > 1 && slices.Contains(names, usual) {
		in.file.Part = usual
	}
	chosen, err := in.file.ChoosePart("arrays", names)
	if err != nil {
		return nil, "", err
	} else if in.file.Part != "" {
		return nil, "", fmt.Errorf("there is no array named %.60q in it", in.file.Part)
	}
	if len(names) > 1 {
		in.describe("%.40q among %s", names[chosen], source.QuotedList(names))
	}
	member, err := in.file.Arrays.Open(in.file.Arrays.Names[chosen])
	if err == nil {
		array, err = arrays.Open(member)
	}
	return array, names[chosen], err
}

// startFeatureMatrix checks a matrix's size, and says what names its rows.
func (in *input) startFeatureMatrix(rows, columns int) error {
	switch {
	case rows > limits.MaxMatrixSize || columns > limits.MaxFeatureIndex:
		return fmt.Errorf("the declared shape [%d %d] is over the limit of %d rows and %d columns", rows, columns, limits.MaxMatrixSize, limits.MaxFeatureIndex)
	case in.RowIDs != nil && len(in.RowIDs) != rows:
		return fmt.Errorf("the matrix has %d rows, but --nodes names %d nodes", rows, len(in.RowIDs))
	case in.RowIDs == nil:
		in.note("the rows are the nodes 0 to %d; --nodes would name them", rows-1)
	}
	return nil
}

func (in *input) setRowFeatures(i int, features *featureRow) error {
	in.row = i + 1
	id, err := in.rowID(i)
	if err != nil {
		return err
	}
	in.report.Records++
	return in.sink.SetFeatures(id, features.indices, features.values)
}

func (in *input) readDenseFeatures(a *arrays.Array) error {
	if len(a.Shape) == 1 {
		a.Shape = append(a.Shape, 1)
	}
	switch {
	case a.Number == nil:
		return fmt.Errorf("the array's type %.40q is not a plain number; save it with astype('float32')", a.Type)
	case len(a.Shape) != 2 || a.Shape[1] < 1:
		return fmt.Errorf("the array's shape is %v; features need a row a node and a column a feature", a.Shape)
	}
	in.describe("%s", a)
	if err := in.startFeatureMatrix(a.Shape[0], a.Shape[1]); err != nil {
		return err
	}
	rows := arrays.Rows{Array: a}
	var features featureRow
	for i := range a.Shape[0] {
		in.row = i + 1
		if err := rows.Advance(); err != nil {
			return err
		}
		features.reset()
		for j := range a.Shape[1] {
			features.add(j, a.Number(rows.At(j)))
		}
		if err := in.setRowFeatures(i, &features); err != nil {
			return err
		}
	}
	err := a.End()
	if errors.Is(err, arrays.ErrMoreData) {
		in.note("%v; it was ignored", err)
		return nil
	}
	return err
}

func (in *input) readSparseFeatures() error {
	m, err := in.openSparse()
	if err != nil {
		return err
	}
	if err := in.startFeatureMatrix(m.Rows, m.Columns); err != nil {
		return err
	}
	if err := arrays.CheckIsolated(m.Rows, m.Stored); err != nil {
		return err
	}
	var features featureRow
	done := 0
	finishRowsBefore := func(row int) (err error) {
		for ; done < row && err == nil; done++ {
			if err = in.ctx.Err(); err == nil {
				err = in.setRowFeatures(done, &features)
			}
			features.reset()
		}
		return err
	}
	err = m.Each(func(e arrays.Entry) error {
		err := finishRowsBefore(int(e.Row))
		features.add(int(e.Column), e.Value)
		return err
	})
	if err != nil {
		return err
	}
	return finishRowsBefore(m.Rows)
}
