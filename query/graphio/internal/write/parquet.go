package write

import (
	"context"
	"io"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes bounds what the Parquet writer holds in memory.
const rowGroupBytes = 16 << 20

// rowWriter ends a row group by the bytes in it, since ids have any length.
type rowWriter[Row any] struct {
	*parquet.GenericWriter[Row]
	one  [1]Row
	held int
}

func (w *rowWriter[Row]) add(row Row, bytes int) error {
	const overhead = 16 // lengths and levels
	w.one[0] = row
	_, err := w.Write(w.one[:])
	w.held += bytes + overhead
	if err != nil || w.held < rowGroupBytes {
		return err
	}
	w.held = 0
	return w.Flush()
}

func writeParquetVectors(ctx context.Context, w io.Writer, vectors Embedding) error {
	type row struct {
		ID     string    `parquet:"id"`
		Vector []float32 `parquet:"vector,list"`
	}
	writer := rowWriter[row]{GenericWriter: parquet.NewGenericWriter[row](w)}
	err := eachVector(ctx, vectors, func(id string, vector []float32) error {
		return writer.add(row{id, vector}, len(id)+4*len(vector))
	})
	if err != nil {
		return err
	}
	return writer.Close()
}
