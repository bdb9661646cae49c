package graphio_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func applyLines(t *testing.T, db *query.DB, lines ...string) (graphio.ChangeReport, error) {
	t.Helper()
	changes := graphio.NewChangeStream(strings.NewReader(strings.Join(lines, "\n")), "events")
	defer changes.Close()
	err := changes.Apply(t.Context(), db)
	return changes.Report(), err
}

func inSnapshot(t *testing.T, db *query.DB, look func(*query.Snapshot)) {
	t.Helper()
	if err := db.View(t.Context(), func(s *query.Snapshot) error { look(s); return nil }); err != nil {
		t.Fatal(err)
	}
}

// directAndConnected runs a test on a database of its own, and on another through the socket.
func directAndConnected(t *testing.T, test func(*testing.T, *query.DB)) {
	t.Run("direct", func(t *testing.T) { test(t, openDB(t, t.TempDir(), nil)) })
	t.Run("connected", func(t *testing.T) {
		dir := t.TempDir()
		openDB(t, dir, &query.Options{Serve: true})
		test(t, openDB(t, dir, &query.Options{Connect: true}))
	})
}

func TestJSONChangesDoAllThatATxCan(t *testing.T) {
	directAndConnected(t, func(t *testing.T, db *query.DB) {
		if _, err := applyLines(t, db, `{"source":"a","target":"b","type":"follows","directed":true}`); err != nil {
			t.Fatal(err)
		}
		report, err := applyLines(t, db,
			`{"source":"b","target":"a","type":"follows","weight":2.5,"directed":null}`,
			`{"source":"a","target":"b","type":"follows","remove":true}`,
			`{"source":7,"target":7,"kinds":["user","item"],"type":"viewed","directed":true,"add":2,"time":1706693400}`,
			`{"source":7,"target":7,"kinds":["user","item"],"type":"viewed","add":-0.5,"time":"2020-01-01"}`,
			`{"source":"a","target":12345678901234567890}`,
			`+ a gone`,
			`[{"node":"gone","remove":true},{"values":{"stale":"x","topic":"clicks"}}]`,
			`{"node":"a","kind":"user","labels":["x",3],"split":"val","features":{"10":2,"9":1},"properties":{"age":41,"old":1,"name":"Ada"}}`,
			`{"node":"a","properties":{"old":null,"height":1.0,"admin":false}}`,
			`{"node":"b","labels":"y","features":[0.5,2]}`,
			`{"source":"b","target":"b","values":{"offset":9007199254740993,"stale":null}}`,
		)
		if want := (graphio.ChangeReport{Committed: 11, LastLine: 11, SelfLoops: 1}); err != nil || report != want {
			t.Fatalf("%+v, %v", report, err)
		}
		inSnapshot(t, db, func(s *query.Snapshot) {
			a, _ := s.Node("a")
			b, _ := s.Node("b")
			item, _ := s.Node("item:7")
			_, hasGone := s.Node("gone")
			slices.Sort(a.Labels)
			edges := slices.SortedFunc(s.TypedEdges(), func(x, y query.TypedEdge) int { return strings.Compare(x.Type, y.Type) })
			for _, c := range []struct{ got, want any }{
				{edges, []query.TypedEdge{
					{Source: "a", Target: "12345678901234567890", Weight: 1},
					{Source: "b", Target: "a", Type: "follows", Directed: true, Weight: 2.5},
					{Source: "user:7", Target: "item:7", Type: "viewed", Directed: true, Weight: 1.5, Time: time.Unix(1706693400, 0).UTC()},
				}},
				{a, query.Node{ID: "a", Kind: "user", Labels: []string{"3", "x"}, Split: "val"}},
				{b.Labels, []string{"y"}},
				{item.Kind, "item"},
				{hasGone, false},
				{s.Properties("a"), query.Properties{"age": int64(41), "name": "Ada", "height": 1.0, "admin": false}},
				{fmt.Sprint(s.Features("a")), "[9 10] [1 2]"},
				{fmt.Sprint(s.Features("b")), "[0 1] [0.5 2]"},
				{maps.Collect(s.Values()), map[string]string{"offset": "9007199254740993", "topic": "clicks"}},
			} {
				if !reflect.DeepEqual(c.got, c.want) {
					t.Errorf("got %#v, want %#v", c.got, c.want)
				}
			}
		})
	})
}

func TestAllBeforeALineThatTheTransactionRefusesIsCommittedOnce(t *testing.T) {
	directAndConnected(t, func(t *testing.T, db *query.DB) {
		const bad = 38
		var lines []string
		for line := 1; line <= 100; line++ {
			lines = append(lines, fmt.Sprintf(`{"values":{"offset":%d},"source":"a","target":"b","type":"viewed","add":1,"directed":%t}`, line, line != bad))
		}
		report, err := applyLines(t, db, lines...)
		if fault := new(graphio.Error); !errors.As(err, &fault) || fault.Line != bad || !errors.Is(err, query.ErrInvalid) || report.LastLine != bad-1 {
			t.Errorf("%v, after %+v", err, report)
		}
		inSnapshot(t, db, func(s *query.Snapshot) {
			if edge, _ := s.TypedEdge("a", "b", "viewed"); edge.Weight != bad-1 || s.Value("offset") != fmt.Sprint(bad-1) {
				t.Errorf("the weight is %v and the offset %s", edge.Weight, s.Value("offset"))
			}
		})
	})
}

func TestABadJSONLineStoresNothing(t *testing.T) {
	db := openDB(t, t.TempDir(), nil)
	const edge = `{"source":"x","target":"y",`
	for line, want := range map[string]string{
		edge + `"wieght":2}`:                         `unknown key "wieght"`,
		edge + `"time":"01/02/2024"}`:                `time "01/02/2024"`,
		edge + `"time":true}`:                        `"time" is true`,
		edge + `"add":null}`:                         `"add" is null`,
		edge + `"weight":-1}`:                        `weight -1`,
		edge + `"weight":"heavy"}`:                   `"weight" is "heavy"`,
		edge + `"weight":1,"add":1}`:                 `"weight" cannot go with "add"`,
		edge + `"remove":true,"add":1}`:              `"add" cannot go with "remove"`,
		edge + `"directed":"yes"}`:                   `true or false`,
		edge + `"directed":true}`:                    `undirected`,
		edge + `"directed":true,"remove":true}`:      `are undirected, and this one is directed`,
		edge + `"kinds":"user"}`:                     `two kinds`,
		edge + `"kind":"user"}`:                      `"kind" about a node`,
		edge + `"values":{"offset":[1]}}`:            `value "offset" is [1]`,
		edge + `"values":{"":1}}`:                    `empty`,
		edge:                                         `not JSON Lines`,
		`{"node":"x"}{"node":"y"}`:                   `follows the object`,
		"{\"node\":\"\xe9\"}":                        `not UTF-8`,
		`{"source":"x","target":null}`:               `"target" is missing`,
		`{"kind":"user"}`:                            `"node" is missing`,
		`{}`:                                         `names no edge`,
		`["x","y"]`:                                  `item 1: a change is an object`,
		`[{"node":"x"},{"node":"y","split":"dev"}]`:  `split "dev"`,
		`{"node":"x","remove":true,"kind":"user"}`:   `"kind" cannot go with "remove"`,
		`{"node":"x","features":[1e99]}`:             `32 bits`,
		`{"node":"x","features":{"first":1}}`:        `index is "first"`,
		`{"node":"x","properties":{"tags":[["a"]]}}`: `property "tags"`,
		`{"node":"x","properties":{"isbn":123456789012345678901}}`:                  `in quotes`,
		`{"node":"x","properties":{"text":"` + strings.Repeat("a", 300_000) + `"}}`: `the limit is 262144`,
	} {
		report, err := applyLines(t, db, "+ a b", line, "+ b c")
		stats, _ := db.Stats()
		if err == nil || !strings.HasPrefix(err.Error(), "events: line 2: ") || !strings.Contains(err.Error(), want) || report.Committed != 1 || stats.Nodes != 2 {
			t.Errorf("%.80s: %v, after %+v, with %d nodes", line, err, report, stats.Nodes)
		}
	}
}

func TestSignedLinesFollowTheGraphsDirection(t *testing.T) {
	db := openDB(t, t.TempDir(), nil)
	if _, err := applyLines(t, db, `{"source":"a","target":"b","directed":true}`, "+ b a 2", "- a b"); err != nil {
		t.Fatal(err)
	}
	inSnapshot(t, db, func(s *query.Snapshot) {
		if got := slices.Collect(s.TypedEdges()); !slices.Equal(got, []query.TypedEdge{{Source: "b", Target: "a", Directed: true, Weight: 2}}) {
			t.Error(got)
		}
	})
}

func TestALineChangesOnlyWhatItSays(t *testing.T) {
	t.Parallel()
	db := openDB(t, t.TempDir(), &query.Options{NoSync: true})
	_, err := applyLines(t, db,
		`{"source":"a","target":"b","type":"rated","weight":5}`,
		`{"source":"a","target":"b","type":"rated","time":"2020-01-01"}`,
		`{"source":"a","target":"b"}`,
		`{"source":"a","target":"b","type":"","remove":true}`,
		`{"source":"a","target":"c","type":"rated"}`,
		`- c a`,
		`{"source":"a","target":"d","type":"rated"}`,
		`{"source":"a","target":"d","remove":true}`,
	)
	if err != nil {
		t.Fatal(err)
	}
	inSnapshot(t, db, func(s *query.Snapshot) {
		want := query.TypedEdge{Source: "a", Target: "b", Type: "rated", Weight: 5, Time: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
		if got := slices.Collect(s.TypedEdges()); !slices.Equal(got, []query.TypedEdge{want}) {
			t.Errorf("got %v", got)
		}
	})
}
