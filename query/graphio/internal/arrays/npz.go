package arrays

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"time"
	"unicode/utf8"
)

// An NPZWriter writes vectors as the arrays data (float32) and IDs (fixed-width text, which needs no pickle).
// It streams them, where npyio would need the whole matrix in memory.
type NPZWriter struct {
	buffered *bufio.Writer
	archive  *zip.Writer
	data     io.Writer
	ids      []string
	width    int // of the longest id
	scratch  []byte
}

// NewNPZWriter starts a file of count vectors with dim numbers each.
func NewNPZWriter(w io.Writer, count, dim int) (n *NPZWriter, err error) {
	n = &NPZWriter{buffered: bufio.NewWriterSize(w, 64<<10), width: 1}
	n.archive = zip.NewWriter(n.buffered)
	n.data, err = startArray(n.archive, "data", "<f4", fmt.Sprintf("%d, %d", count, dim))
	return n, err
}

// Add writes a vector. NumPy drops any zero bytes at the end of its id.
func (n *NPZWriter) Add(id string, vector []float32) error {
	n.ids, n.width = append(n.ids, id), max(n.width, utf8.RuneCountInString(id))
	n.scratch = AppendFloats(n.scratch[:0], vector)
	_, err := n.data.Write(n.scratch)
	return err
}

// Close writes the ids and ends the file.
func (n *NPZWriter) Close() error {
	array, err := startArray(n.archive, "IDs", fmt.Sprintf("<U%d", n.width), fmt.Sprintf("%d,", len(n.ids)))
	if err != nil {
		return err
	}
	element := make([]byte, 4*n.width)
	for _, id := range n.ids {
		clear(element)
		for i, r := range []rune(id) {
			binary.LittleEndian.PutUint32(element[4*i:], uint32(r))
		}
		if _, err := array.Write(element); err != nil {
			return err
		}
	}
	if err := n.archive.Close(); err != nil {
		return err
	}
	return n.buffered.Flush()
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

// AppendFloats appends numbers as the type <f4 stores them.
func AppendFloats(data []byte, vector []float32) []byte {
	for _, x := range vector {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	return data
}
