package generate

import (
	"reflect"
	"testing"
)

func TestAGraphRepeatsAndHasHubsAndCommunities(t *testing.T) {
	s := Default(20_000)
	g, community, err := Graph(s)
	if err != nil {
		t.Fatal(err)
	}
	if again, _, _ := Graph(s); !reflect.DeepEqual(g, again) {
		t.Error("one seed gave two graphs")
	}
	inside, least, most := 0, s.Nodes, 0
	for u := range uint32(s.Nodes) {
		targets, _ := g.Neighbors(u)
		least, most = min(least, len(targets)), max(most, len(targets))
		for _, v := range targets {
			if community[u] == community[v] {
				inside++
			}
		}
	}
	mean, share := float64(len(g.Targets))/float64(s.Nodes), float64(inside)/float64(len(g.Targets))
	if least < 1 || most < 100 || mean < 9 || mean > 10 || share < 0.75 || share > 0.85 {
		t.Errorf("degrees run from %d to %d with mean %v, and %v of the edges are inside communities", least, most, mean, share)
	}
	if _, _, err := Graph(Default(1)); err == nil {
		t.Error("a graph of one node was made")
	}
}
