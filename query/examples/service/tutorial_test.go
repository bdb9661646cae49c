package main

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const tutorial = "../../../docs/tutorial.md"

func TestTheTutorialQuotesThisProgram(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	paths, err := filepath.Glob("*.go")
	must(t, err)
	var program string
	for _, path := range paths {
		program += squeeze(readFile(t, path))
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readFile(t, tutorial), -1)
	for _, block := range blocks {
		if !strings.Contains(program, squeeze(block[1])) {
			t.Errorf("the program does not have this code:\n%s", block[1])
		}
	}
	if len(blocks) == 0 {
		t.Error("the tutorial has no code")
	}
}

func TestTheTutorialsRequestsGetItsAnswers(t *testing.T) {
	s, text := emptyShop(t), readFile(t, tutorial)
	curl := regexp.MustCompile(`\$ curl (-X PUT )?'?localhost:8080([^' \n]+)'?(?: -d '(.*)'| --data-binary @(.*))?\n +(.*)\n`)
	requests := curl.FindAllStringSubmatch(text, -1)
	for _, r := range requests {
		method, path, body, file, answer := "GET", r[2], r[3], r[4], r[5]
		if file != "" {
			body = readFile(t, filepath.Join("../../..", file))
		}
		if r[1] != "" {
			method = "PUT"
		} else if body != "" {
			method = "POST"
		}
		s.expect(t, method+" "+path, body, http.StatusOK, answer)
		must(t, s.db.Refresh(t.Context())) // as the background does while a reader types
	}
	if shown := strings.Count(text, "$ curl"); len(requests) != shown || shown == 0 {
		t.Errorf("made %d of the tutorial's %d requests", len(requests), shown)
	}
}
