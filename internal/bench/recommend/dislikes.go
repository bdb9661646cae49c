package main

import (
	"fmt"
	"slices"

	"github.com/gelsumm/gelsumm/query"
)

// dislike names the type that has that meaning.
const dislike = "dislike"

func isDislike(e query.TypedEdge) bool { return e.Type == dislike }

func likes(edges []query.TypedEdge) []query.TypedEdge {
	return slices.DeleteFunc(slices.Clone(edges), isDislike)
}

// dislikes scores the lists of likes, from a graph without the dislikes and from one with them. It counts the
// results that their user dislikes in the training edges, and in the test edges.
func dislikes(train, test []query.TypedEdge) {
	pairs := func(edges []query.TypedEdge) map[[2]string]bool {
		set := map[[2]string]bool{}
		for _, e := range edges {
			if isDislike(e) {
				set[[2]string{e.Source, e.Target}] = true
			}
		}
		return set
	}
	known, later := pairs(train), pairs(test)
	for _, graph := range []struct {
		name  string
		edges []query.TypedEdge
	}{{"left out", likes(train)}, {"declared", train}} {
		db, own, future := load("", graph.edges), 0, 0
		t := score(db, likes(train), likes(test), func(source string, list []string) {
			for _, id := range list {
				if known[[2]string{source, id}] {
					own++
				}
				if later[[2]string{source, id}] {
					future++
				}
			}
		})
		fmt.Printf("dislikes %s: %.0f lists: %v, with %d training dislikes and %d test dislikes\n", graph.name, t.lists, t, own, future)
		check(db.Close())
	}
}
