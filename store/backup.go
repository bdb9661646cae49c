package store

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/vmihailenco/msgpack/v5"
)

// A backup is a gzip stream, whose checksum and length guard it. Inside are backupMagic, the
// format version, and then each key less the reserved prefix and its value, all as msgpack bytes.
const backupMagic = "gelsumm backup\n"

// Backup writes every graph as it is at one moment. It leaves out an application's own keys.
func (s *Store) Backup(ctx context.Context, w io.Writer) error {
	if s.options.Dial != nil {
		return s.backupRemotely(ctx, w)
	}
	if err := s.Verify(ctx); err != nil { // Badger's iterators pass over a damaged block in silence
		return err
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	packed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(packed)
	out := msgpack.NewEncoder(buffered)
	if _, err := buffered.Write(append([]byte(backupMagic), encodeVersion(formatVersion)...)); err != nil {
		return err
	}
	err = s.eachItem([]byte(reservedPrefix), func(item *badger.Item) error {
		if string(item.Key()) == formatKey {
			return nil
		}
		return errors.Join(ctx.Err(), out.EncodeBytes(item.Key()[len(reservedPrefix):]), item.Value(out.EncodeBytes))
	})
	if err != nil {
		return err
	}
	return errors.Join(buffered.Flush(), packed.Close())
}

// Restore loads a backup into dir, which must be absent or empty. If it fails, dir is left so.
func Restore(ctx context.Context, dir string, r io.Reader) error {
	entries, err := os.ReadDir(dir)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return err
	}
	foreign := map[string]bool{}
	for _, entry := range entries {
		if foreign[entry.Name()] = true; !ignorable(entry.Name()) {
			return fmt.Errorf("%s is not empty; restore into a new folder", dir)
		}
	}
	in, err := openBackup(r)
	if err != nil {
		return err
	}
	s, err := Open(dir, Options{})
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

// ignorable reports whether a folder that holds only this file counts as empty.
func ignorable(name string) bool { return name == "lost+found" || strings.HasPrefix(name, ".") }

func openBackup(r io.Reader) (*bufio.Reader, error) {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("not a gelsumm backup: %w", err)
	}
	in, header := bufio.NewReader(unpacked), make([]byte, len(backupMagic)+4)
	if _, err := io.ReadFull(in, header); err != nil || string(header[:len(backupMagic)]) != backupMagic {
		return nil, errors.New("not a gelsumm backup, or a damaged one")
	}
	return in, checkVersion(header[len(backupMagic):])
}

func (s *Store) load(ctx context.Context, in *bufio.Reader) error {
	out, values := stream{store: s}, msgpack.NewDecoder(in)
	out.put([]byte(formatKey), encodeVersion(unfinishedRestore))
	for out.err == nil {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			out.put([]byte(formatKey), encodeVersion(formatVersion))
			break
		}
		key, keyErr := readBytes(values, in)
		value, valueErr := readBytes(values, in)
		if keyErr != nil || valueErr != nil {
			out.err = fmt.Errorf("the backup is damaged or cut short: %w", errors.Join(keyErr, valueErr))
			break
		}
		out.put(append([]byte(reservedPrefix), key...), value)
		out.err = errors.Join(out.err, ctx.Err())
	}
	return out.flush()
}

// readBytes reads msgpack bytes, without trusting their length.
func readBytes(values *msgpack.Decoder, in io.Reader) ([]byte, error) {
	length, err := values.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	if length < 0 || length > 2*maxValue {
		return nil, errMalformed
	}
	bytes := make([]byte, length)
	_, err = io.ReadFull(in, bytes)
	return bytes, err
}
