package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// ErrNoBackup is the error for a file that is something else.
var ErrNoBackup = errors.New("not a gelsumm backup")

// A source is the compressed bytes of a backup. It keeps a failure to read them apart from damage in them.
type source struct {
	ctx    context.Context
	reader io.Reader
	err    error
}

func (s *source) Read(p []byte) (n int, err error) {
	err = s.ctx.Err()
	if err == nil {
		n, err = s.reader.Read(p)
	}
	// The caller may be unpacking a second layer of gzip, whose damage is the backup's.
	damage := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) ||
		errors.Is(err, gzip.ErrHeader) || errors.As(err, new(flate.CorruptInputError))
	if !damage && !errors.Is(err, io.EOF) {
		s.err = cmp.Or(s.err, err)
	}
	return n, err
}

// explain returns the cause of a failure to decode the backup.
func (s *source) explain(err error) error {
	return cmp.Or(s.err, fmt.Errorf("%w: the backup is altered or cut short: %w", folder.ErrDamaged, err))
}

// A Reader reads one backup.
type Reader struct {
	Version uint32 // of the format

	source   *source
	buffered *bufio.Reader
	decoder  *msgpack.Decoder
}

// NewReader reads a backup's header. It refuses a format that this release cannot read.
func NewReader(ctx context.Context, r io.Reader) (*Reader, error) {
	source := &source{ctx: ctx, reader: r}
	packed := bufio.NewReader(source)
	start, startErr := packed.Peek(packed.Size())
	if startErr != nil && !errors.Is(startErr, io.EOF) {
		return nil, source.explain(startErr)
	}
	start = bytes.Clone(start)
	unpacked, err := gzip.NewReader(packed)
	if err != nil && !resemblesBackup(start) {
		return nil, ErrNoBackup
	}
	if err != nil {
		return nil, source.explain(err)
	}
	buffered, header := bufio.NewReader(unpacked), make([]byte, len(magic)+4)
	in := &Reader{source: source, buffered: buffered, decoder: msgpack.NewDecoder(buffered)}
	_, err = io.ReadFull(buffered, header)
	if err == nil && string(header[:len(magic)]) == magic {
		in.Version, err = commit.DecodeVersion(header[len(magic):])
	} else {
		err = ErrNoBackup
	}
	if err != nil { // only the checksum at the end shows whether the header is as it was written
		if _, damage := io.Copy(io.Discard, unpacked); damage != nil {
			return nil, source.explain(damage)
		}
	}
	return in, err
}

// resemblesBackup reports whether a file with a broken gzip header starts as a backup does, in that header or after it.
func resemblesBackup(start []byte) bool {
	const gzipMagic, gzipHeaderBytes = "\x1f\x8b", 10
	if len(start) <= gzipHeaderBytes {
		return len(start) > 0 && strings.HasPrefix(gzipMagic, string(start[:min(len(start), len(gzipMagic))]))
	}
	text := make([]byte, len(magic))
	_, err := io.ReadFull(flate.NewReader(bytes.NewReader(start[gzipHeaderBytes:])), text)
	return err == nil && string(text) == magic
}

// Next returns the next key and its value. After the last, once the checksum has passed, it returns a nil key.
func (r *Reader) Next() (key, value []byte, err error) {
	const maxKey = 32 << 10 // far over a graph's name and a node's id, and under Badger's limit
	if _, err := r.buffered.Peek(1); errors.Is(err, io.EOF) {
		return nil, nil, nil
	}
	key, keyErr := r.readBytes(maxKey)
	value, valueErr := r.readBytes(folder.LargestValue)
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return nil, nil, r.source.explain(err)
	}
	return append([]byte(codec.Prefix), key...), value, nil
}

// readBytes reads msgpack bytes, and does not trust their length.
func (r *Reader) readBytes(limit int) ([]byte, error) {
	length, err := r.decoder.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	if length < 0 || length > limit {
		return nil, codec.ErrMalformed
	}
	read := make([]byte, length)
	_, err = io.ReadFull(r.buffered, read)
	return read, err
}
