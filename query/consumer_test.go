package query

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

// The consumer reads an endless stream in which an event's offset says all about it. Views add up and
// stay, so one that is lost or counted twice shows for good. Likes expire.
const keepLikes = 200 * time.Second

func streamEvent(offset int) TypedEdge {
	random := rand.New(rand.NewPCG(uint64(offset), 1))
	e := TypedEdge{
		Source: fmt.Sprint("user", random.IntN(300)), Target: fmt.Sprint("item", random.IntN(1+random.IntN(20))),
		Type: "viewed", Directed: true, Weight: 1, Time: monday.Add(time.Duration(offset) * time.Second),
	}
	if offset%3 == 0 {
		e.Type, e.Directed = "liked", false
	}
	return e
}

func storedOffset(l *lookups) int {
	offset, _ := strconv.Atoi(l.Value("offset")) // 0 at first
	return offset
}

// consume is the victim that prints each offset once it is acknowledged.
func consume(t *testing.T, dir string) {
	db, err := Open(dir, nil)
	must(t, err)
	offset := 0
	must(t, db.View(t.Context(), func(s *Snapshot) error { offset = storedOffset(&s.lookups); return nil }))
	must(t, db.SetKeep(t.Context(), "liked", keepLikes))
	fmt.Println(0)
	for {
		end := offset + 1 + offset%37
		must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
			for ; offset < end; offset++ {
				e, write := streamEvent(offset), tx.AddWeight
				if e.Type == "liked" {
					write = tx.SetTypedEdge
				}
				err = errors.Join(err, write(e), tx.SetProperty(e.Source, "last", offset), tx.SetDenseFeatures(e.Target, []float32{float32(offset), 1}))
			}
			return errors.Join(err, tx.SetValue("offset", strconv.Itoa(end)))
		}))
		if fmt.Println(offset); offset%8 == 0 {
			must(t, db.SetFactor(t.Context(), "viewed", float64(offset%3)))
		}
	}
}

func TestAKilledConsumerCountsEveryEventOnce(t *testing.T) {
	t.Parallel()
	s := &simulation{
		T: t, random: rand.New(rand.NewPCG(1, 0)), dir: t.TempDir(), ids: 1, want: newPlainGraph(),
		weight: func() float64 { return 1 }, directed: map[string]bool{"viewed": true, "liked": false},
	}
	s.want.keeps["liked"] = keepLikes
	offset := 0
	for kill := range *kills {
		acknowledged := runAndKill(t, "consume:"+s.dir, time.Duration((20+s.random.Float64()*100)*float64(time.Millisecond)))
		db, err := Open(s.dir, nil)
		must(t, err)
		must(t, db.View(t.Context(), func(snapshot *Snapshot) error {
			for stored := storedOffset(&snapshot.lookups); offset < stored; offset++ {
				e := streamEvent(offset)
				if e.Type == "viewed" {
					e.Weight += s.want.edges[keyOf(e)].Weight
				}
				s.want.setEdge(e)
				s.want.setProperty(e.Source, "last", int64(offset))
				s.want.setDenseFeatures(e.Target, []float32{float32(offset), 1})
				s.want.values = map[string]string{"offset": strconv.Itoa(stored)}
			}
			for _, stored := range snapshot.Types() { // the kill may come before or after a change of factor
				s.want.factors[stored.Name] = stored.Factor
			}
			return nil
		}))
		if offset < acknowledged {
			t.Fatalf("kill %d: offset %d was acknowledged, and %d is stored", kill, acknowledged, offset)
		}
		s.db = db
		s.expire()
		s.compare(db)
		must(t, db.Close())
	}
	t.Logf("%d events in %d runs", offset, *kills)
}
