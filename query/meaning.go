package query

import "github.com/gelsumm/gelsumm/query/internal/edit"

// DeclareMeaning says what the edges of a type mean, in the same commit as its first edges. It returns ErrInvalid
// if the type means something else, and has edges or was set to mean that. DB.SetMeaning changes a meaning.
func (tx *Tx) DeclareMeaning(edgeType string, meaning Meaning) error {
	return tx.make(edit.Edit{Kind: edit.DeclareMeaning, Type: edgeType, Text: string(meaning)})
}
