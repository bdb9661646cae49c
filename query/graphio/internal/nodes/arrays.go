package nodes

import (
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
)

// readArrayFeatures reads a matrix with a row per node: dense, sparse, or an export's with its ids.
func (in *reader) readArrayFeatures() error {
	switch a := in.File.Arrays; {
	case in.IsSparse():
		return in.readSparseFeatures()
	case a != nil && in.File.Part == "" && len(a.Names) == 2 && a.Has("IDs.npy") && a.Has("data.npy"):
		ids, err := arrays.Texts(a, "IDs", limits.MaxMatrixSize)
		if err != nil {
			return err
		}
		in.RowIDs, in.File.Part = ids, "data"
	}
	array, _, err := in.ChosenArray("x")
	if err != nil {
		return err
	}
	return in.readDenseFeatures(array)
}

// startFeatureMatrix checks a matrix's size, and says what names its rows.
func (in *reader) startFeatureMatrix(rows, columns int) error {
	switch {
	case rows > limits.MaxMatrixSize || columns > limits.MaxFeatureIndex:
		return fmt.Errorf("the declared shape [%d %d] is over the limit of %d rows and %d columns", rows, columns, limits.MaxMatrixSize, limits.MaxFeatureIndex)
	case in.RowIDs != nil && len(in.RowIDs) != rows:
		return fmt.Errorf("the matrix has %d rows, but --nodes names %d nodes", rows, len(in.RowIDs))
	case in.RowIDs == nil:
		in.Note("the rows are the nodes 0 to %d; --nodes would name them", rows-1)
	}
	return nil
}

func (in *reader) setRowFeatures(i int, features *featureRow) error {
	in.Row = i + 1
	id, err := in.rowID(i)
	if err != nil {
		return err
	}
	in.Report.Records++
	return in.graph.SetFeatures(id, features.indices, features.values)
}

func (in *reader) readDenseFeatures(a *arrays.Array) error {
	if len(a.Shape) == 1 {
		a.Shape = append(a.Shape, 1)
	}
	switch {
	case a.Number == nil:
		return fmt.Errorf("the array's type %.40q is not a plain number; save it with astype('float32')", a.Type)
	case len(a.Shape) != 2 || a.Shape[1] < 1:
		return fmt.Errorf("the array's shape is %v; features need a row a node and a column a feature", a.Shape)
	}
	in.Describe("%s", a)
	if err := in.startFeatureMatrix(a.Shape[0], a.Shape[1]); err != nil {
		return err
	}
	rows := arrays.Rows{Array: a}
	var features featureRow
	for i := range a.Shape[0] {
		in.Row = i + 1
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
		in.Note("%v; it was ignored", err)
		return nil
	}
	return err
}

func (in *reader) readSparseFeatures() error {
	m, err := in.OpenSparse()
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
			if err = in.Ctx.Err(); err == nil {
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
