package query

import (
	"runtime"
	"testing"
	"weak"
)

func TestHandlesThatNobodyHoldsAreLetGo(t *testing.T) {
	db := open(t, "", Options{})
	held, err := db.Graph("held")
	must(t, err)
	var asked []weak.Pointer[DB]
	for i := range uint32(5000) {
		other, err := db.Graph(name(i))
		must(t, err)
		asked = append(asked, weak.Make(other))
	}
	runtime.GC()
	kept := 0
	for _, handle := range asked {
		if handle.Value() != nil {
			kept++
		}
	}
	if again, err := db.Graph("held"); err != nil || again != held || kept > 100 {
		t.Errorf("%d handles are kept; the held one is %p, and now %p, %v", kept, held, again, err)
	}
}
