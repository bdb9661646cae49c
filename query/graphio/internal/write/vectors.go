package write

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"runtime"
	"strings"

	"github.com/gelsumm/gelsumm/internal/floattext"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/formats"
)

// An Embedding is graphio.Vectors, which describes it.
type Embedding interface {
	Len() int
	Dim() int
	All() iter.Seq2[string, []float32]
}

// Vectors writes a row for each vector.
func Vectors(ctx context.Context, w io.Writer, format formats.Format, vectors Embedding) error {
	switch format {
	case formats.Parquet:
		return writeParquetVectors(ctx, w, vectors)
	case formats.NPZ:
		return writeNPZ(ctx, w, vectors)
	}
	if err := formats.Check("vectors", format, formats.Vectors); err != nil {
		return err
	}
	if _, err := w.Write(vectorHeader(format, vectors)); err != nil {
		return err
	}
	return writeBatches(ctx, w, format, vectors)
}

func vectorHeader(format formats.Format, vectors Embedding) []byte {
	switch format {
	case formats.JSONLines:
		return nil
	case formats.TSV, formats.CSV:
		header := []byte("id")
		for i := range vectors.Dim() {
			header = fmt.Appendf(header, "%cd%d", separator(format), i)
		}
		return append(header, '\n')
	}
	return fmt.Appendf(nil, "%d %d\n", vectors.Len(), vectors.Dim())
}

func separator(format formats.Format) byte {
	switch format {
	case formats.TSV:
		return '\t'
	case formats.CSV, formats.JSONLines:
		return ','
	}
	return ' '
}

// eachVector calls use on every vector, and fails if they are not as many or as long as promised.
func eachVector(ctx context.Context, vectors Embedding, use func(id string, vector []float32) error) error {
	count, dim := 0, vectors.Dim()
	for id, vector := range vectors.All() {
		if len(vector) != dim {
			return fmt.Errorf("the vector of %q has %d numbers, not %d", id, len(vector), dim)
		}
		if err := cmp.Or(ctx.Err(), use(id, vector)); err != nil {
			return err
		}
		count++
	}
	if err := ctx.Err(); err != nil || count == vectors.Len() {
		return err
	}
	return fmt.Errorf("got %d vectors of the %d expected", count, vectors.Len())
}

// One goroutine formats about this many numbers at a time, or this many bytes of ids.
const (
	batchNumbers = 16 << 10
	batchText    = 256 << 10
)

type batch struct {
	ids     []string
	idBytes int
	numbers []float32

	formatting *parallel.Task // nil unless text and err are being made
	text       []byte
	err        error
}

// writeBatches formats a ring of batches side by side, and writes them in order.
func writeBatches(ctx context.Context, w io.Writer, format formats.Format, vectors Embedding) error {
	ring, current := make([]batch, 2*runtime.GOMAXPROCS(0)), 0
	defer func() {
		for i := range ring {
			if task := ring[i].formatting; task != nil {
				task.Abandon()
			}
		}
	}()
	advance := func() error {
		full := &ring[current]
		full.formatting = parallel.Start(func() { full.err = full.format(format) })
		current = (current + 1) % len(ring)
		return ring[current].flush(w)
	}
	err := eachVector(ctx, vectors, func(id string, vector []float32) error {
		b := &ring[current]
		b.ids, b.numbers = append(b.ids, id), append(b.numbers, vector...)
		b.idBytes += len(id)
		if len(b.numbers) < batchNumbers && b.idBytes < batchText {
			return nil
		}
		return advance()
	})
	for i := 0; i < len(ring) && err == nil; i++ {
		err = advance()
	}
	return err
}

func (b *batch) flush(w io.Writer) error {
	if b.formatting == nil {
		return nil
	}
	b.formatting.Wait()
	err := b.err
	if err == nil && len(b.text) > 0 {
		_, err = w.Write(b.text)
	}
	*b = batch{ids: b.ids[:0], numbers: b.numbers[:0], text: b.text[:0]}
	return err
}

func (b *batch) format(format formats.Format) (err error) {
	for i, id := range b.ids {
		dim := len(b.numbers) / len(b.ids)
		b.text, err = appendVector(b.text, format, id, b.numbers[i*dim:][:dim])
		if err != nil {
			return err
		}
	}
	return nil
}

func appendVector(text []byte, format formats.Format, id string, vector []float32) ([]byte, error) {
	if format == formats.JSONLines {
		text = append(text, `{"id":`...)
	}
	text, err := appendID(text, format, id)
	switch format {
	case formats.Word2VecBinary:
		text = arrays.AppendFloats(append(text, ' '), vector)
	case formats.JSONLines:
		text = append(text, `,"vector":`...)
		start := len(text)
		text = floattext.Append(text, ',', vector)
		if len(vector) == 0 {
			text = append(text, ',')
		}
		text[start] = '['
		text = append(text, "]}"...)
	default:
		text = floattext.Append(text, separator(format), vector)
	}
	return append(text, '\n'), err
}

func writeNPZ(ctx context.Context, w io.Writer, vectors Embedding) error {
	writer, err := arrays.NewNPZWriter(w, vectors.Len(), vectors.Dim())
	if err != nil {
		return err
	}
	err = eachVector(ctx, vectors, func(id string, vector []float32) error {
		if strings.HasSuffix(id, "\x00") {
			return cannotHold(formats.NPZ, id, "a zero byte at its end")
		}
		return writer.Add(id, vector)
	})
	if err != nil {
		return err
	}
	return writer.Close()
}
