package write

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
)

// A Point is a graphio.Point.
type Point struct {
	ID      string  `json:"id" parquet:"id"`
	X       float64 `json:"x" parquet:"x"`
	Y       float64 `json:"y" parquet:"y"`
	Kind    string  `json:"kind" parquet:"kind"`
	Label   string  `json:"label" parquet:"label"`
	Cluster int     `json:"cluster" parquet:"cluster"`
}

// Points writes a table with a row for each point.
func Points(ctx context.Context, w io.Writer, format formats.Format, points iter.Seq[Point]) error {
	if err := formats.Check("points", format, formats.Nodes); err != nil {
		return err
	}
	if format == formats.Parquet {
		writer := rowWriter[Point]{GenericWriter: parquet.NewGenericWriter[Point](w, parquet.Compression(&parquet.Snappy))}
		const numberBytes = 3 * 8
		if err := each(ctx, points, func(p Point) error { return writer.add(p, len(p.ID)+len(p.Kind)+len(p.Label)+numberBytes) }); err != nil {
			return err
		}
		return writer.Close()
	}
	buffered, gap := bufio.NewWriterSize(w, 64<<10), separator(format)
	if format != formats.JSONLines {
		_, _ = buffered.WriteString(strings.Join(formats.PointColumns, string(gap)) + "\n") // a failure stays, and Flush reports it
	}
	encoder := json.NewEncoder(buffered)
	err := each(ctx, points, func(p Point) error {
		if format == formats.JSONLines {
			return encoder.Encode(p)
		}
		line, idErr := appendID(buffered.AvailableBuffer(), format, p.ID)
		line = strconv.AppendFloat(append(line, gap), p.X, 'f', -1, 64)
		line = strconv.AppendFloat(append(line, gap), p.Y, 'f', -1, 64)
		line, kindErr := appendText(append(line, gap), format, "kind", p.Kind)
		line, labelErr := appendText(append(line, gap), format, "label", p.Label)
		if err := cmp.Or(idErr, kindErr, labelErr); err != nil {
			return err
		}
		_, err := buffered.Write(append(strconv.AppendInt(append(line, gap), int64(p.Cluster), 10), '\n'))
		return err
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}
