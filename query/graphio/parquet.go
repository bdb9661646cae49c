package graphio

import (
	"context"
	"io"
	"iter"

	"github.com/parquet-go/parquet-go"

	"github.com/gelsumm/gelsumm/query"
)

// rowGroupBytes bounds what the Parquet writer holds in memory.
const rowGroupBytes = 64 << 20

func writeParquetVectors(ctx context.Context, w io.Writer, vectors Vectors) error {
	type row struct {
		ID     string    `parquet:"id"`
		Vector []float32 `parquet:"vector,list"`
	}
	writer := parquet.NewGenericWriter[row](w, parquet.MaxRowsPerRowGroup(int64(rowGroupBytes/(16+4*vectors.Dim()))))
	one := make([]row, 1)
	err := eachVector(ctx, vectors, func(id string, vector []float32) error {
		one[0] = row{id, vector}
		_, err := writer.Write(one)
		return err
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

func writeParquetEdges(ctx context.Context, w io.Writer, edges iter.Seq[query.Edge]) error {
	type row struct {
		Source string  `parquet:"source"`
		Target string  `parquet:"target"`
		Weight float64 `parquet:"weight"`
	}
	writer := parquet.NewGenericWriter[row](w, parquet.MaxRowsPerRowGroup(rowGroupBytes/32), parquet.Compression(&parquet.Snappy))
	one := make([]row, 1)
	err := eachEdge(ctx, edges, func(edge query.Edge) error {
		one[0] = row{edge.A, edge.B, edge.Weight}
		_, err := writer.Write(one)
		return err
	})
	if err != nil {
		return err
	}
	return writer.Close()
}
