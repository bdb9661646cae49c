package query

import (
	"compress/gzip"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
)

var eventLog = flag.String("events", "", "for BenchmarkEventStream, a gzipped TSV file of a header and then session, item and Unix time")

const importedEvents = 700_000

func readEventLog(b *testing.B) (events []TypedEdge) {
	if *eventLog == "" {
		b.Skip("needs -events")
	}
	file, err := os.Open(*eventLog)
	must(b, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	must(b, err)
	table := csv.NewReader(text)
	table.Comma = '\t'
	rows, err := table.ReadAll()
	must(b, err)
	for _, row := range rows[1:] {
		when, err := strconv.ParseInt(row[2], 10, 64)
		must(b, err)
		events = append(events, TypedEdge{Source: "s" + row[0], Target: "i" + row[1], Type: "view", Directed: true, Weight: 1, Time: time.Unix(when, 0)})
	}
	return events
}

// BenchmarkEventStream imports the start of a log and fits the recommender. It then opens the database, adds the rest in
// synced transactions, and closes it. It compares that with SQLite and with bare Badger, which start with the same events.
func BenchmarkEventStream(b *testing.B) {
	events, start, options := readEventLog(b), b.TempDir(), Options{Refresh: RefreshOnRequest}
	db := open(b, start, options)
	_, err := db.Import(b.Context(), func(l *Loader) (err error) {
		for _, e := range events[:importedEvents] {
			err = errors.Join(err, l.AddTypedEdge(e))
		}
		return err
	}, nil)
	must(b, err)
	_, err = db.Recommend(b.Context(), events[0].Source, 1)
	must(b, errors.Join(err, db.Close()))
	for _, batch := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint("batch=", batch), func(b *testing.B) {
			dir, streamed := b.TempDir(), events[importedEvents:min(len(events), importedEvents+20_000*batch)]
			must(b, os.CopyFS(dir, os.DirFS(start)))
			ours := float64(len(streamed)) / seconds(func() { addEvents(b, open(b, dir, options), streamed, batch) })
			b.ReportMetric(ours, "events/s")
			b.ReportMetric(ours/sqliteRate(b, events[:importedEvents+len(streamed)], batch), "rate/sqlite")
			b.ReportMetric(ours/badgerRate(b, events[:importedEvents+len(streamed)], batch), "rate/badger")
		})
	}
}

func addEvents(b *testing.B, db *DB, events []TypedEdge, batch int) {
	for some := range slices.Chunk(events, batch) {
		must(b, db.Update(b.Context(), func(tx *Tx) (err error) {
			for _, e := range some {
				err = errors.Join(err, tx.AddWeight(e))
			}
			return err
		}))
	}
	must(b, db.Close())
}

func sqliteRate(b *testing.B, events []TypedEdge, batch int) float64 {
	var lines strings.Builder
	for _, e := range events {
		fmt.Fprintf(&lines, "%s\t%s\t%d\n", e.Source, e.Target, e.Time.Unix())
	}
	script := exec.CommandContext(b.Context(), "python3", "../internal/bench/sqlite_events.py",
		filepath.Join(b.TempDir(), "db"), strconv.Itoa(importedEvents), strconv.Itoa(batch))
	script.Stdin, script.Stderr = strings.NewReader(lines.String()), os.Stderr
	output, err := script.Output()
	must(b, err)
	rate, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	must(b, err)
	return rate
}

// badgerRate stores an event under two keys, one for each end, and reads nothing.
func badgerRate(b *testing.B, events []TypedEdge, batch int) float64 {
	put := func(to interface{ Set(key, value []byte) error }, events []TypedEdge) (err error) {
		for _, e := range events {
			value := binary.BigEndian.AppendUint64(make([]byte, 8), uint64(e.Time.Unix()))
			err = errors.Join(err, to.Set([]byte(e.Source+"/view/"+e.Target), value), to.Set([]byte(e.Target+"/view/"+e.Source), value))
		}
		return err
	}
	dir := b.TempDir()
	db := bareBadger(b, dir, false)
	load := db.NewWriteBatch()
	must(b, errors.Join(put(load, events[:importedEvents]), load.Flush(), db.Close()))
	return float64(len(events)-importedEvents) / seconds(func() {
		db = bareBadger(b, dir, true)
		for some := range slices.Chunk(events[importedEvents:], batch) {
			must(b, db.Update(func(txn *badger.Txn) error { return put(txn, some) }))
		}
		must(b, db.Close())
	})
}
