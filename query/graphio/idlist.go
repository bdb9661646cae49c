package graphio

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// ReadIDs reads node ids, one a line. It trims each line and skips those that are blank.
func ReadIDs(r io.Reader) ([]string, error) {
	var ids []string
	err := table.NewLines(source.Decode(r)).Each("", func(id string) error {
		ids = append(ids, strings.Clone(id))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// ReadBaskets reads a basket from each line, with tabs between its ids. A blank line gives an empty one.
func ReadBaskets(r io.Reader) ([][]query.BasketItem, error) {
	var baskets [][]query.BasketItem
	for lines := table.NewLines(source.Decode(r)); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return baskets, nil
		} else if err != nil {
			return nil, fmt.Errorf("line %d: %w", lines.Number, err)
		}
		var basket []query.BasketItem
		for id := range strings.SplitSeq(line, "\t") {
			id = strings.TrimSpace(id)
			if id != "" {
				basket = append(basket, query.BasketItem{ID: strings.Clone(id)})
			}
		}
		baskets = append(baskets, basket)
	}
}
