package model

import "github.com/gelsumm/gelsumm/store"

// Labels returns the names of the classes that the model stores, which the caller must not change.
func (m *Model) Labels(v *store.View) []string {
	if m.Neural == nil {
		return nil
	}
	return m.network(v).classes
}
