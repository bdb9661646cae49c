package graphio

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// writeNPZ writes the arrays data (float32) and IDs (fixed-width text, which needs no pickle).
// It streams them, where npyio would need the whole matrix in memory.
func writeNPZ(ctx context.Context, w io.Writer, vectors Vectors) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	archive := zip.NewWriter(buffered)
	array, err := startArray(archive, "data", "<f4", fmt.Sprintf("%d, %d", vectors.Len(), vectors.Dim()))
	if err != nil {
		return err
	}
	var ids []string
	var data []byte
	width := 1
	err = eachVector(ctx, vectors, func(id string, vector []float32) error {
		if strings.HasSuffix(id, "\x00") {
			return cannotHold(NPZ, id, "a zero byte at its end")
		}
		ids, width = append(ids, id), max(width, utf8.RuneCountInString(id))
		data = appendFloats(data[:0], vector)
		_, err := array.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	if array, err = startArray(archive, "IDs", fmt.Sprintf("<U%d", width), fmt.Sprintf("%d,", len(ids))); err != nil {
		return err
	}
	data = make([]byte, 4*width)
	for _, id := range ids {
		clear(data)
		for i, r := range []rune(id) {
			binary.LittleEndian.PutUint32(data[4*i:], uint32(r))
		}
		if _, err := array.Write(data); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// startArray begins a .npy member of the archive. Its date is fixed so that exports are repeatable.
func startArray(archive *zip.Writer, name, dtype, shape string) (io.Writer, error) {
	member, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err != nil {
		return nil, err
	}
	const headerSize = 118 // with the ten bytes before it, a multiple of 64
	description := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", dtype, shape)
	_, err = fmt.Fprintf(member, "\x93NUMPY\x01\x00%c\x00%-*s\n", headerSize, headerSize-1, description)
	return member, err
}
