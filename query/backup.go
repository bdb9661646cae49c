package query

import (
	"context"
	"io"

	"github.com/gelsumm/gelsumm/store"
)

// Backup writes all graphs of the database, with their models, as they are at one moment.
// Reads and writes go on meanwhile.
func (db *DB) Backup(ctx context.Context, w io.Writer) error { return db.store.Backup(ctx, w) }

// Restore makes a database from a backup, in a folder that is absent or empty. If it fails, the folder is left so.
// A backup that is altered or cut short gives ErrDamaged.
func Restore(ctx context.Context, dir string, backup io.Reader) error {
	return store.Restore(ctx, dir, backup)
}
