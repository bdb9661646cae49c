package ranker

import (
	"bytes"
	"testing"

	"github.com/gelsumm/gelsumm/internal/spill"
)

func TestTemporaryFilesGiveTheSameModel(t *testing.T) {
	t.Parallel()
	w := shop(Outgoing, true)
	want, _ := trained(t, w, 1).Encode()
	w.Area = spill.New(spill.Place{Folders: []string{t.TempDir()}})
	w.Area.Start(true)
	m := trained(t, w, 1)
	w.Area.Close()
	if got, _ := m.Encode(); !bytes.Equal(got, want) {
		t.Error("the models differ")
	}
}
