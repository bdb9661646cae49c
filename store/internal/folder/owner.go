package folder

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Our options would harm an application's own Badger folder, so whose a folder is must be told
// without opening it. Our lock file does not settle it: a copy can lose that empty file, and the
// release of format 1 left one in any folder that it tried.
//
// A folder with a key that is not ours, an encrypted table, or a log larger than ours is an
// application's. One without the lock file is ours only if it also holds keys of ours and shows no
// other options: no compressed table, and no value in a value log.

var errForeign = errors.New("an application's own Badger folder")

const howToReach = "have that application pass its handle in query.Options.Badger with query.Options.Serve, " +
	"and the command and query.Options.Connect then go through its socket while it runs"

func foreignFolder(dir string) error {
	return fmt.Errorf("%w of gelsumm's own at %s: it is %w, which opening directly could harm; %s", ErrNoDatabase, dir, errForeign, howToReach)
}

func isOurKey(key []byte) bool { return bytes.HasPrefix(key, []byte(codec.Prefix)) }

// foundValueLog judges a value log in use, which shows that the folder was written with other options than ours.
func (in *inspection) foundValueLog() error {
	in.usesValueLog = true
	if in.claimed {
		return nil
	}
	return errForeign
}

// holdsOurKeys reports whether a folder in which no foreign key was found holds any at all.
func (in *inspection) holdsOurKeys() bool {
	for _, wal := range in.wals {
		if wal.first != 0 {
			return true
		}
	}
	return len(in.tables) > 0
}
