package main

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/gelsumm/gelsumm/query"
)

// newLabel marks the items of the flag only.
const newLabel = "new"

// rowsOf returns the fields of each line of a file, or nothing if the path is empty.
func rowsOf(path string) (rows [][]string) {
	if path == "" {
		return nil
	}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

// describeItems loads the files of the flags features and only.
func describeItems(l *query.Loader) {
	for _, row := range rowsOf(*features) {
		var indices []uint32
		var values []float32
		for _, entry := range row[1:] {
			index, value, _ := strings.Cut(entry, ":")
			indices, values = append(indices, uint32(must(strconv.Atoi(index)))), append(values, float32(must(strconv.ParseFloat(value, 32))))
		}
		check(errors.Join(l.SetKind("item:"+row[0], "item"), l.SetFeatures("item:"+row[0], indices, values)))
	}
	for _, row := range rowsOf(*labels) {
		check(errors.Join(l.SetKind("item:"+row[0], "item"), l.AddLabel("item:"+row[0], newLabel)))
	}
}

// readSessions returns the sessions of the flag, by the id that test edges give them. It returns nil if there are none.
func readSessions() (all map[string][]query.BasketItem) {
	for i, row := range rowsOf(*sessions) {
		if all == nil {
			all = map[string][]query.BasketItem{}
		}
		id := "user:" + strconv.Itoa(i+1)
		for _, item := range row {
			all[id] = append(all[id], query.BasketItem{ID: item})
		}
	}
	return all
}

// next recommends for a session. One whose items are all unknown gets nothing.
func next(db *query.DB, session []query.BasketItem, options []query.ReadOption) []string {
	results, err := db.RecommendForBasket(ctx, session, k, append(options, query.Ordered())...)
	if !errors.Is(err, query.ErrUnknownNode) && !errors.Is(err, query.ErrNoSignal) {
		check(err)
	}
	return idsOf(results)
}
