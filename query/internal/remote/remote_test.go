package remote

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/store"
)

var errKnown = errors.New("an error that both ends know")

// serving returns a client of a socket, in a temporary folder, that answers from an empty store and through carryOut.
func serving(t *testing.T, carryOut func(context.Context, Request) (int, error)) (Client, *store.Store) {
	t.Helper()
	s, err := store.Open("", store.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	client := Client{Dir: t.TempDir(), Life: t.Context(), Causes: []error{errKnown}}
	stop, err := wire.Serve(client.Dir, client.Causes, func(ctx context.Context, c *wire.Conn) {
		_ = Answer(ctx, c, s, carryOut) // the client sees any failure
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return client, s
}

func TestARequestArrivesWholeAndItsOutcomeReturns(t *testing.T) {
	arrived := make(chan Request, 1)
	client, _ := serving(t, func(_ context.Context, r Request) (int, error) {
		if arrived <- r; r.Graph == "bad" {
			return 0, fmt.Errorf("graph bad: %w", errKnown)
		}
		return 7, nil
	})
	for _, r := range []Request{
		{Verb: Import, Graph: "g", Sum: true, Edits: edit.List{{Kind: edit.SetEdge, ID: "a", Text: "b", Weight: 2}}},
		{Verb: Train, Graph: "g", Settings: embed.Settings{Model: "line", Dim: 8}},
	} {
		count, err := client.Send(t.Context(), r)
		if count != 7 || err != nil {
			t.Fatalf("%s: got %d and %v", r.Verb, count, err)
		}
		if got := <-arrived; !reflect.DeepEqual(got, r) {
			t.Errorf("%+v arrived as %+v", r, got)
		}
		r.Graph = "bad"
		if _, err := client.Send(t.Context(), r); !errors.Is(err, errKnown) || errors.Is(err, store.ErrInDoubt) {
			t.Fatalf("%s: a refusal arrived as %v", r.Verb, err)
		}
		<-arrived
	}
}

func TestAnEarlierServersRefusalIsExplained(t *testing.T) {
	client, _ := serving(t, func(context.Context, Request) (int, error) {
		return 0, errors.New(`malformed message: msgpack: unknown field "y"`)
	})
	for _, verb := range []string{Update, Train} {
		if _, err := client.Send(t.Context(), Request{Verb: verb}); err == nil || !strings.Contains(err.Error(), "an earlier gelsumm") {
			t.Errorf("%s: got %v", verb, err)
		}
	}
}

func TestACancelledWriteSaysWhatCameOfIt(t *testing.T) {
	for _, stored := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		client, _ := serving(t, func(served context.Context, _ Request) (int, error) {
			cancel()
			if <-served.Done(); stored {
				return 0, nil
			}
			return 0, served.Err()
		})
		if _, err := client.Send(ctx, Request{Verb: Update}); (err == nil) != stored || !stored && !errors.Is(err, context.Canceled) {
			t.Errorf("a write that was stored (%v) gave %v", stored, err)
		}
		cancel()
	}
}

func TestOnlyAWriteIsInDoubtWhenItsHandleCloses(t *testing.T) {
	for verb, inDoubt := range map[string]bool{Update: true, Import: true, DropModel: true, DropGraph: true, Train: false, Refresh: false} {
		life, end := context.WithCancel(t.Context())
		client, _ := serving(t, func(served context.Context, _ Request) (int, error) {
			end()
			<-t.Context().Done() // so that no reply can settle it
			return 0, served.Err()
		})
		client.Life = life
		if _, err := client.Send(t.Context(), Request{Verb: verb}); err == nil || errors.Is(err, store.ErrInDoubt) != inDoubt {
			t.Errorf("%s gave %v", verb, err)
		}
		if _, err := client.Send(t.Context(), Request{Verb: verb}); !errors.Is(err, store.ErrClosed) {
			t.Errorf("%s on a closed handle gave %v", verb, err)
		}
		end()
	}
}

func TestAConnectedStoreReadsTheServedOne(t *testing.T) {
	if dial, err := (Client{Dir: t.TempDir(), Life: t.Context()}).DialStore(); dial != nil || err != nil {
		t.Errorf("a folder that nobody serves gave a way to dial, or %v", err)
	}
	client, served := serving(t, nil)
	graph, err := served.Graph("g")
	if err != nil {
		t.Fatal(err)
	}
	err = graph.WriteAlone(t.Context(), func(w *store.Writer) error { w.Create(); return nil })
	dial, dialErr := client.DialStore()
	if err := errors.Join(err, dialErr); err != nil || dial == nil {
		t.Fatalf("no way to dial: %v", err)
	}
	connected, err := store.Open(client.Dir, store.Options{Dial: dial})
	if err != nil {
		t.Fatal(err)
	}
	defer connected.Close()
	if names, err := connected.Graphs(); err != nil || !reflect.DeepEqual(names, []string{"g"}) {
		t.Errorf("got %q and %v", names, err)
	}
}
