package query

import (
	"bytes"
	"compress/gzip"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestAPurgeWaitsForATrainingThatReadTheRemovedNode(t *testing.T) {
	t.Parallel()
	var armed atomic.Bool
	begun, resume := make(chan struct{}), make(chan struct{})
	db := open(t, t.TempDir(), Options{NoSync: true, Refresh: RefreshOnRequest, Progress: func(string, int, int) {
		if armed.Swap(false) {
			close(begun)
			<-resume
		}
	}})
	planted(t, db, 200)
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.SetKind("7", "secret") }))
	must(t, db.Train(t.Context(), quick))
	armed.Store(true)
	var training sync.WaitGroup
	var trainingErr error
	training.Go(func() { trainingErr = db.PrepareRecommender(t.Context()) })
	<-begun
	removeNode(t, db, "7")
	time.AfterFunc(time.Second, func() { close(resume) })
	must(t, db.Purge(t.Context()))
	training.Wait()
	must(t, trainingErr)

	var backup bytes.Buffer
	must(t, db.Backup(t.Context(), &backup))
	unpacked, err := gzip.NewReader(&backup)
	must(t, err)
	stored, err := io.ReadAll(unpacked)
	must(t, err)
	if bytes.Contains(stored, []byte("secret")) {
		t.Error("the recommender has stored the removed node's kind")
	}
}
