package query

import (
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"
)

func TestHandlesThatNobodyHoldsAreLetGo(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	held, err := db.Graph("held")
	must(t, err)
	var asked []weak.Pointer[localGraph]
	for i := range uint32(5000) {
		other, err := db.Graph(name(i))
		must(t, err)
		asked = append(asked, weak.Make(other.local()))
	}
	// A graph's lease on its snapshot holds it for a second.
	for giveUp := time.Now().Add(time.Minute); len(asked) > 100 && time.Now().Before(giveUp); time.Sleep(100 * time.Millisecond) {
		runtime.GC()
		asked = slices.DeleteFunc(asked, func(handle weak.Pointer[localGraph]) bool { return handle.Value() == nil })
	}
	kept := len(asked)
	if again, err := db.Graph("held"); err != nil || again.local() != held.local() || kept > 100 {
		t.Errorf("%d handles are kept; the held one is %p, and now %p, %v", kept, held, again, err)
	}
}
