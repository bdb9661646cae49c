package query

import (
	"context"
	"io"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/store"
)

// Backup writes all graphs of the database, with their models, as they are at one moment.
// Reads and writes go on meanwhile.
func (db *DB) Backup(ctx context.Context, w io.Writer) error {
	return backupCall.Do(ctx, db.handle, stream{to: w})
}

var backupCall = backend.DeclareAction(calls, "Backup", backend.Reads, func(g *localGraph, ctx context.Context, s stream) error {
	return g.store.Backup(ctx, s.to)
})

// A stream is a writer that stays in the caller's program.
type stream struct{ to io.Writer }

func (s *stream) Bind(ask func(question, answer any) error) { s.to = askingWriter(ask) }

func (s *stream) Answer(decode func(question any) error) (any, error) {
	var p []byte
	if err := decode(&p); err != nil {
		return nil, err
	}
	_, err := s.to.Write(p)
	return none{}, err
}

type askingWriter func(question, answer any) error

func (ask askingWriter) Write(p []byte) (int, error) {
	if err := ask(p, &none{}); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Restore makes a database from a backup, in a folder that is absent or empty. If it fails, the folder is left so.
// A backup that is altered or cut short gives ErrDamaged.
func Restore(ctx context.Context, dir string, backup io.Reader) error {
	return store.Restore(ctx, dir, backup)
}
