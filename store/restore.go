package store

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
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// Restore loads a backup into dir, which must be absent or empty. If it fails, dir is left so.
func Restore(ctx context.Context, dir string, r io.Reader) error {
	entries, err := os.ReadDir(dir)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return err
	}
	foreign := map[string]bool{}
	for _, entry := range entries {
		foreign[entry.Name()] = true
		if !folder.Ignorable(entry.Name()) {
			return fmt.Errorf("%s is not empty; restore into a new folder", dir)
		}
	}
	in, err := openBackup(ctx, r)
	if err != nil {
		return err
	}
	// A space may arrive before the head that lists it, so nothing may be swept. On Windows closing does the syncing.
	s, err := openUnswept(dir, Options{NoSync: runtime.GOOS == "windows"})
	if errors.Is(err, ErrInUse) {
		return err
	}
	if err == nil {
		err = errors.Join(s.load(ctx, in), s.Close())
	}
	if err == nil {
		return nil
	}
	entries, _ = os.ReadDir(dir) // what cannot be listed cannot be removed
	for _, entry := range entries {
		if !foreign[entry.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	if absent {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}

var errNoBackup = errors.New("not a gelsumm backup")

// backupSource is the packed bytes of a backup. It tells a failure to read them from damage in them.
type backupSource struct {
	ctx    context.Context
	reader io.Reader
	err    error
}

func (s *backupSource) Read(p []byte) (n int, err error) {
	if err = s.ctx.Err(); err == nil {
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
func (s *backupSource) explain(err error) error {
	return cmp.Or(s.err, fmt.Errorf("%w: the backup is altered or cut short: %w", ErrDamaged, err))
}

type backupReader struct {
	*bufio.Reader
	source  *backupSource
	version uint32
}

func openBackup(ctx context.Context, r io.Reader) (*backupReader, error) {
	source := &backupSource{ctx: ctx, reader: r}
	packed := bufio.NewReader(source)
	start, startErr := packed.Peek(packed.Size())
	if startErr != nil && !errors.Is(startErr, io.EOF) {
		return nil, source.explain(startErr)
	}
	start = bytes.Clone(start)
	unpacked, err := gzip.NewReader(packed)
	if err != nil && !resemblesBackup(start) {
		return nil, errNoBackup
	}
	if err != nil {
		return nil, source.explain(err)
	}
	in, header := &backupReader{Reader: bufio.NewReader(unpacked), source: source}, make([]byte, len(backupMagic)+4)
	if _, err = io.ReadFull(in, header); err == nil && string(header[:len(backupMagic)]) == backupMagic {
		in.version, err = commit.DecodeVersion(header[len(backupMagic):])
	} else {
		err = errNoBackup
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
	magic := make([]byte, len(backupMagic))
	_, err := io.ReadFull(flate.NewReader(bytes.NewReader(start[gzipHeaderBytes:])), magic)
	return err == nil && string(magic) == backupMagic
}

func (s *Store) load(ctx context.Context, in *backupReader) error {
	const maxKey = 32 << 10 // far over a name and an id, and under what Badger refuses
	out, values := s.db.Stream(ctx, s.db.Disk.RoomFor), msgpack.NewDecoder(in.Reader)
	out.Put([]byte(codec.FormatKey), commit.EncodeVersion(commit.UnfinishedRestore))
	for out.Err() == nil {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			out.Put([]byte(codec.FormatKey), commit.EncodeVersion(in.version))
			break
		}
		key, keyErr := readBytes(values, in, maxKey)
		value, valueErr := readBytes(values, in, folder.LargestValue)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			out.Fail(in.source.explain(err))
			break
		}
		out.Put(append([]byte(codec.Prefix), key...), value)
		out.Fail(ctx.Err())
	}
	return out.Flush()
}

// readBytes reads msgpack bytes, without trusting their length.
func readBytes(values *msgpack.Decoder, in io.Reader, most int) ([]byte, error) {
	length, err := values.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	if length < 0 || length > most {
		return nil, errMalformed
	}
	read := make([]byte, length)
	_, err = io.ReadFull(in, read)
	return read, err
}
