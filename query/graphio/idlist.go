package graphio

import (
	"io"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// ReadIDs reads node ids, one a line. It trims each line and skips those that are blank.
func ReadIDs(r io.Reader) ([]string, error) {
	var ids []string
	err := table.NewLines(r).Each("", func(id string) error {
		ids = append(ids, strings.Clone(id))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}
