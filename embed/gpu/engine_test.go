package gpu

import (
	"testing"

	"github.com/gelsumm/gelsumm/internal/tensor/enginetest"
)

func TestKernelsConform(t *testing.T) { enginetest.Run(t, testSession(t)) }

// These shapes have slabs and sparse rows in pieces, several tiles each way, and two levels of folding.
func TestKernelsConformWhereWorkIsCutUp(t *testing.T) {
	s := testSession(t)
	enginetest.RunShape(t, s, 21, 3, max(minSlab, pieceSize)+45)
	if testing.Short() {
		return
	}
	enginetest.RunShape(t, s, 131, 163, 19)
	enginetest.RunShape(t, s, foldRows*foldRows+7, 2, 3)
	enginetest.RunShape(t, s, 3, 2, minSlab*foldRows+9)
}
