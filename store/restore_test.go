package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"
	"testing/iotest"

	"github.com/gelsumm/gelsumm/store/internal/backup"
)

func TestRestoreTellsDamageFromOtherFailures(t *testing.T) {
	s, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), addStar(9)))
	var file, zipped bytes.Buffer
	must(t, s.Backup(t.Context(), &file))
	whole, dir := file.Bytes(), filepath.Join(t.TempDir(), "copy")
	const gzipHeaderBytes, edge = 10, 24
	for at := range whole {
		if at > edge && at < len(whole)-edge/2 && at%23 != 0 {
			continue
		}
		if at > 0 {
			wantError(t, Restore(t.Context(), dir, bytes.NewReader(whole[:at])), ErrDamaged)
		}
		if at < 3 || at >= gzipHeaderBytes { // the rest of gzip's header means nothing
			flipped := bytes.Clone(whole)
			flipped[at] ^= 1
			wantError(t, Restore(t.Context(), dir, bytes.NewReader(flipped)), ErrDamaged)
		}
	}

	packed := gzip.NewWriter(&zipped)
	_, err := io.WriteString(packed, "source,target\nada,book\n")
	must(t, errors.Join(err, packed.Close()))
	for _, other := range []string{"", "a,b", "source,target\nada,book\n", zipped.String()} {
		wantError(t, Restore(t.Context(), dir, bytes.NewBufferString(other)), backup.ErrNoBackup)
	}

	failure := errors.New("the network is down")
	err = Restore(t.Context(), dir, io.MultiReader(bytes.NewReader(whole[:50]), iotest.ErrReader(failure)))
	if !errors.Is(err, failure) || errors.Is(err, ErrDamaged) {
		t.Errorf("a failing reader gave %v", err)
	}
}

func TestACancelledBackupLetsTheStoreClose(t *testing.T) {
	s, _ := openTest(t, "", Options{InMemory: true})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, s.Backup(ctx, io.Discard), context.Canceled)
	must(t, s.Close())
}
