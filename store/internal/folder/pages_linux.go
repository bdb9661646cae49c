package folder

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// cacheInSmallPages puts Badger's newest log in the page cache. Left to itself, Linux reads ahead in large
// pages, and each sync then writes all of the page that a commit has touched. It is only a hint, so it cannot fail.
func cacheInSmallPages(dir string) {
	const step = 128 << 10 // Linux may ignore the rest of a longer request
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		if filepath.Ext(entry.Name()) != ".mem" {
			continue
		}
		log, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return
		}
		defer log.Close()
		for offset := int64(0); offset < memTableBytes; offset += step {
			_ = unix.Fadvise(int(log.Fd()), offset, step, unix.FADV_WILLNEED)
		}
		return
	}
}
