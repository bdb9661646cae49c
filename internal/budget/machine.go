package budget

import (
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Machine returns the memory of this machine, or of the container if that has less, or 0 if neither is known.
var Machine = sync.OnceValue(func() (bytes int) {
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := source(); err == nil && limit > 0 && limit < math.MaxInt && (bytes == 0 || int(limit) < bytes) {
			bytes = int(limit)
		}
	}
	return bytes
})
