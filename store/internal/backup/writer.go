// Package backup writes and reads the file format of a backup. It does not choose what goes in one.
//
// A backup is a gzip stream, so gzip's checksum and length guard it. Inside are a magic text, the format
// version, and then pairs of a key (without codec.Prefix) and its value, each as msgpack bytes.
package backup

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

const magic = "gelsumm backup\n"

// A Writer writes one backup.
type Writer struct {
	packed   *gzip.Writer
	buffered *bufio.Writer
	encoder  *msgpack.Encoder
}

// NewWriter starts a backup of a database with this format version.
func NewWriter(w io.Writer, version uint32) (*Writer, error) {
	packed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriter(packed)
	_, err = buffered.Write(append([]byte(magic), commit.EncodeVersion(version)...))
	return &Writer{packed, buffered, msgpack.NewEncoder(buffered)}, err
}

// Put adds a key, which starts with codec.Prefix, and its value.
func (w *Writer) Put(key, value []byte) error {
	return errors.Join(w.encoder.EncodeBytes(key[len(codec.Prefix):]), w.encoder.EncodeBytes(value))
}

// Finish ends the backup. Without it, a reader finds the backup cut short.
func (w *Writer) Finish() error { return errors.Join(w.buffered.Flush(), w.packed.Close()) }
