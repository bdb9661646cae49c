package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// unhurried is a deadline that only a hang can pass.
const unhurried = time.Minute

func TestMain(m *testing.M) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func emptyShop(t *testing.T) *shop {
	t.Helper()
	db, err := openShop(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(db.Check(context.Background()), db.Close())) })
	return &shop{db: db, deadline: unhurried}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// sampleShop has the sample events, and a recommender that has caught up with them.
func sampleShop(t *testing.T) *shop {
	t.Helper()
	s := emptyShop(t)
	s.expect(t, "POST /events", readFile(t, "events.jsonl"), http.StatusOK, `{"stored":24,"next":25}`)
	must(t, s.db.Refresh(t.Context()))
	return s
}

// expect makes a request such as "GET /metrics", and returns the answer, which must contain want.
func (s *shop) expect(t *testing.T, request, body string, status int, want string) string {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	w := httptest.NewRecorder()
	s.routes().ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
	if w.Code != status || !strings.Contains(w.Body.String(), want) {
		t.Errorf("%.80s gives %d %.300s; want %d %s", request, w.Code, w.Body, status, want)
	}
	return w.Body.String()
}

func (s *shop) items(t *testing.T, path string) (items []string) {
	t.Helper()
	var p page
	must(t, json.Unmarshal([]byte(s.expect(t, "GET "+path, "", http.StatusOK, "")), &p))
	for _, suggested := range p.Items {
		items = append(items, suggested.Item)
	}
	return items
}

func purchase(offset int, user, item string) string {
	return fmt.Sprintf(`{"offset": %d, "user": %q, "action": "bought", "item": %q, "time": "2024-02-01T00:00:00Z"}`+"\n", offset, user, item)
}

func TestANewShopHasEmptyLists(t *testing.T) {
	s := emptyShop(t)
	for _, path := range []string{"/users/ada/for-you", "/items/dune/also-bought", "/basket", "/next", "/trending", "/users/ada/rank"} {
		s.expect(t, "GET "+path, "", http.StatusOK, `{"items":[]`)
	}
	s.expect(t, "GET /events/next", "", http.StatusOK, `{"next":1}`)
}

func TestPagesMakeUpTheList(t *testing.T) {
	s := sampleShop(t)
	whole := s.items(t, "/users/ada/for-you")
	pages := slices.Concat(s.items(t, "/users/ada/for-you?k=2"), s.items(t, "/users/ada/for-you?offset=2"))
	if len(whole) < 3 || !slices.Equal(whole, pages) || slices.Contains(whole, "dune") {
		t.Errorf("the list is %q, and its pages are %q", whole, pages)
	}
	if with, without := s.items(t, "/basket?item=pan&item=unheard-of"), s.items(t, "/items/pan/also-bought"); !slices.Equal(with, without) {
		t.Errorf("an unknown item turned %q into %q", without, with)
	}
}

func TestTheBatchHasEachUsersList(t *testing.T) {
	emptyShop(t).expect(t, "GET /everyone", "", http.StatusOK, "")
	s, users := sampleShop(t), 0
	for line := range strings.Lines(s.expect(t, "GET /everyone", "", http.StatusOK, "")) {
		var m mailing
		must(t, json.Unmarshal([]byte(line), &m))
		items, _ := json.Marshal(m.Items)
		s.expect(t, "GET /users/"+m.User+"/for-you?k=3", "", http.StatusOK, string(items))
		users++
	}
	if users != 9 {
		t.Errorf("the batch has %d users", users)
	}
}

func TestEventsThatAreSentManyTimesCountOnce(t *testing.T) {
	s := sampleShop(t)
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for offset := 25; offset < 45; offset++ {
				s.expect(t, "POST /events", purchase(offset, "jo", "pan")+purchase(offset+1, "jo", "pan"), http.StatusOK, "")
				s.expect(t, "GET /users/jo/for-you?k=1", "", http.StatusOK, `{"items":[{"item":`)
			}
		})
	}
	clients.Wait()
	must(t, s.db.View(t.Context(), func(snapshot *query.Snapshot) error {
		if edge, _ := snapshot.TypedEdge("user:jo", "item:pan", bought); edge.Weight != 21 {
			t.Errorf("21 purchases made the edge %+v", edge)
		}
		return nil
	}))
	s.expect(t, "GET /metrics", "", http.StatusOK, `"recommendations":{"count":80,"failed":0,`)
}

func TestABadRequestStoresNothing(t *testing.T) {
	s, good := sampleShop(t), purchase(30, "jo", "pan")
	for message, bad := range map[string]string{
		"event 2: the offset must be above 30": good,
		"needs a user":                         purchase(31, "", "pan"),
		"action must be":                       strings.Replace(purchase(31, "jo", "pan"), "bought", "stole", 1),
		"unknown field":                        `{"ofset": 31}`,
		"unexpected EOF":                       `{"offset": 31`,
		"offset 31: invalid input":             purchase(31, "jo", strings.Repeat("x", 5000)),
	} {
		s.expect(t, "POST /events", good+bad, http.StatusBadRequest, message)
	}
	s.expect(t, "POST /events", good+strings.Repeat(" ", mostBodyBytes), http.StatusRequestEntityTooLarge, "")
	s.expect(t, "GET /events/next", "", http.StatusOK, `{"next":25}`)
	s.expect(t, "GET /users/jo/for-you", "", http.StatusOK, `"popular":true`)

	s.expect(t, "PUT /items/pan", `{"in_stock": "no"}`, http.StatusBadRequest, "in_stock")
	for _, parameters := range []string{"k=0", "k=101", "offset=-1", "offset=two", strings.Repeat("item=pan&", mostItems+1)} {
		s.expect(t, "GET /basket?"+parameters, "", http.StatusBadRequest, "")
	}
	s.deadline = 0
	s.expect(t, "GET /users/ada/for-you", "", http.StatusServiceUnavailable, "deadline")
}

func TestAShutdownFinishesTheRunningRequest(t *testing.T) {
	listener, err := net.Listen("tcp", "localhost:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	dir, ended := t.TempDir(), make(chan error, 1)
	go func() { ended <- run(ctx, listener, dir, unhurried) }()

	// The server asks for the body once its handler reads. The body is then held back until the shutdown has begun.
	body, send := io.Pipe()
	trace := &httptrace.ClientTrace{Got100Continue: func() {
		stop()
		go func() {
			for {
				conn, err := net.Dial("tcp", listener.Addr().String())
				if err != nil {
					break
				}
				_ = conn.Close()
				time.Sleep(time.Millisecond)
			}
			_, err := io.WriteString(send, purchase(7, "ada", "dune"))
			send.CloseWithError(err)
		}()
	}}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), trace), "POST", "http://"+listener.Addr().String()+"/events", body)
	must(t, err)
	request.Header.Set("Expect", "100-continue")
	response, err := (&http.Transport{ExpectContinueTimeout: unhurried}).RoundTrip(request)
	must(t, err)
	must(t, errors.Join(response.Body.Close(), <-ended))

	db, err := openShop(t.Context(), dir)
	must(t, err)
	defer db.Close()
	(&shop{db: db}).expect(t, "GET /events/next", "", http.StatusOK, `{"next":8}`)
	if response.StatusCode != http.StatusOK {
		t.Errorf("the request ended with %s", response.Status)
	}
}
