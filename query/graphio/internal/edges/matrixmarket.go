package edges

import (
	"errors"
	"strconv"

	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/infer"
	"github.com/gelsumm/gelsumm/query/graphio/internal/mapping"
)

// readMatrixMarket reads a Matrix Market file. Row and column i are the node "i", counted from 1; in a
// matrix that is not square they are the nodes "row:i" and "col:i".
func (in *reader) readMatrixMarket() error {
	in.graph.OnlyEnds = true
	m := arrays.OpenMatrixMarket(in.Lines, infer.MatrixMarketBanner(in.Lines.Ahead()), in.Weight != "none")
	// The half that a symmetric matrix leaves out holds other edges if they are directed or join two kinds.
	mirrors := in.Directed || len(in.Kinds) > 0 && in.Kinds[0] != in.Kinds[1]
	if m.Skew && in.Weight != "none" && (m.Dense || mirrors) {
		return errors.New("half of a skew-symmetric matrix is negative, and so no weights; --weight none takes its pattern")
	}
	if m.Banner != "" {
		in.Describe("%s", m.Banner)
	}
	if !m.Symmetric {
		in.directIfAsymmetric()
	}
	name := func(prefix, index string) string {
		if m.Rows == m.Columns || len(in.Kinds) > 0 {
			return index
		}
		return prefix + index
	}
	err := m.Each(func(row, column string, weight float64) error {
		a, b := name("row:", row), name("col:", column)
		if m.Symmetric && mirrors && a != b {
			if err := in.addEntry(b, a, weight, m.HasValues(), false); err != nil {
				return err
			}
		}
		return in.addEntry(a, b, weight, m.HasValues(), m.Symmetric && !mirrors)
	})
	in.Report.Records = int(m.Read)
	switch {
	case err != nil:
		return err
	case m.Rows != m.Columns && len(in.Kinds) == 0:
		in.Note("the matrix is not square, so its nodes are row:1 to row:%d and col:1 to col:%d; --kinds names the two sides", m.Rows, m.Columns)
	case !m.Symmetric:
		err = in.checkSymmetry(m.Asymmetry)
	}
	for i := int64(1); i <= max(m.Rows, m.Columns) && err == nil; i++ { // the nodes that no entry named
		index := strconv.FormatInt(i, 10)
		err = in.Ctx.Err()
		if err == nil && i <= m.Rows {
			_, err = in.graph.AddEnd(mapping.Source, name("row:", index))
		}
		if err == nil && i <= m.Columns && (m.Rows != m.Columns || len(in.Kinds) > 0) {
			_, err = in.graph.AddEnd(mapping.Target, name("col:", index))
		}
	}
	return err
}
