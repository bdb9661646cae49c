package graphio

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/limits"
)

// readArrayFeatures reads a matrix with a row per node: dense, sparse, or an export's with its ids.
func (in *input) readArrayFeatures() error {
	switch a := in.archive; {
	case in.isSparse():
		return in.readSparseFeatures()
	case a != nil && in.Part == "" && len(a.names) == 2 && a.has("IDs.npy") && a.has("data.npy"):
		ids, err := a.texts("IDs", limits.MaxMatrixSize)
		if err != nil {
			return err
		}
		in.RowIDs, in.Part = ids, "data"
	}
	array, _, err := in.chosenArray("x")
	if err != nil {
		return err
	}
	return in.readDenseFeatures(array)
}

// chosenArray opens an npy file, or the array in an npz file that Part names, or else its only one, or else the usual one.
func (in *input) chosenArray(usual string) (array *npyArray, name string, err error) {
	if in.archive == nil {
		array, err = openNPY(in.bytes)
		return array, in.Name, err
	}
	names := make([]string, len(in.archive.names))
	for i, name := range in.archive.names {
		names[i] = name[:len(name)-len(".npy")]
	}
	if in.Part = strings.TrimSuffix(in.Part, ".npy"); in.Part == "" && len(names) > 1 && slices.Contains(names, usual) {
		in.Part = usual
	}
	chosen, err := in.choosePart("arrays", names)
	if err != nil {
		return nil, "", err
	} else if in.Part != "" {
		return nil, "", fmt.Errorf("there is no array named %.60q in it", in.Part)
	}
	if len(names) > 1 {
		in.describe("%.40q among %s", names[chosen], quotedList(names))
	}
	member, err := in.archive.open(in.archive.names[chosen])
	if err == nil {
		array, err = openNPY(member)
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

func (in *input) readDenseFeatures(a *npyArray) error {
	if len(a.shape) == 1 {
		a.shape = append(a.shape, 1)
	}
	switch {
	case a.number == nil:
		return fmt.Errorf("the array's type %.40q is not a plain number; save it with astype('float32')", a.dtype)
	case len(a.shape) != 2 || a.shape[1] < 1:
		return fmt.Errorf("the array's shape is %v; features need a row a node and a column a feature", a.shape)
	}
	in.describe("%s", a)
	if err := in.startFeatureMatrix(a.shape[0], a.shape[1]); err != nil {
		return err
	}
	rows := npyRows{npyArray: a}
	var features featureRow
	for i := range a.shape[0] {
		in.row = i + 1
		if err := rows.advance(); err != nil {
			return err
		}
		features.reset()
		for j := range a.shape[1] {
			features.add(j, a.number(rows.at(j)))
		}
		if err := in.setRowFeatures(i, &features); err != nil {
			return err
		}
	}
	err := a.end()
	if errors.Is(err, errAfterArray) {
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
	if err := in.startFeatureMatrix(m.rows, m.columns); err != nil {
		return err
	}
	if err := checkIsolated(m.rows, m.stored); err != nil {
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
	err = m.each(func(e matrixEntry) error {
		err := finishRowsBefore(int(e.row))
		features.add(int(e.column), e.value)
		return err
	})
	if err != nil {
		return err
	}
	return finishRowsBefore(m.rows)
}
