package recommend

import "github.com/gelsumm/gelsumm/store"

// Kinds returns the names of the kinds that the stored recommender holds, if there is one.
// It reports false for one that this release cannot read.
func Kinds(v *store.View) (names []string, readable bool) {
	if modelGroup(v) == 0 {
		return nil, true
	}
	stored := readModel(v)
	if stored == nil {
		return nil, false
	}
	return stored.trained.Stats.Kinds, true
}
