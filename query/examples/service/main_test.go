package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/query"
)

func TestEventsLeadToRelatedItems(t *testing.T) {
	db, err := query.Open("", &query.Options{InMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	handler := newHandler(db)
	call := func(method, path, body string, status int, prefix string) {
		t.Helper()
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(body)))
		if w.Code != status || !strings.HasPrefix(w.Body.String(), prefix) {
			t.Errorf("%s %s gives %d %.200s", method, path, w.Code, w.Body)
		}
	}
	post := func(user string, items ...string) {
		for _, item := range items {
			call("POST", "/events", fmt.Sprintf(`{"user": %q, "item": %q}`, user, item), http.StatusOK, "[]")
		}
	}
	for i := range 5 {
		post(fmt.Sprint("reader", i), "dune", "solaris")
		post(fmt.Sprint("cook", i), "pan", "pot")
	}
	call("GET", "/items/dune/related", "", http.StatusOK, `["solaris",`)
	post("ada", "pan")
	call("GET", "/users/ada/recommended", "", http.StatusOK, `["pot",`)

	call("GET", "/items/ada/related", "", http.StatusNotFound, "")
	call("POST", "/events", `{"user": "ada"}`, http.StatusBadRequest, "an event is")
	call("POST", "/events", fmt.Sprintf(`{"user": "ada", "item": "%05000d"}`, 1), http.StatusBadRequest, "")
}
