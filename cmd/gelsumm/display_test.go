package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/query"
)

func TestProgressBarsNameTheModel(t *testing.T) {
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer nowhere.Close()
	a, shown := &app{stderr: &display{file: nowhere, terminal: true}}, []string(nil)
	options := &query.Options{Progress: func(stage string, done, total int) {
		a.progress(stage, done, total)
		shown = append(shown, a.stderr.stage)
	}}
	load := func(l *query.Loader) error {
		for u := range 400 {
			if err := errors.Join(l.AddEdge(fmt.Sprint(u), fmt.Sprint(u+1), 1), l.AddEdge(fmt.Sprint(u), fmt.Sprint(u+7), 1)); err != nil {
				return err
			}
		}
		return nil
	}
	if _, _, err := query.Embed(t.Context(), load, query.Settings{Ratio: 1}, nil, options); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(shown, "netmf: factorize") {
		t.Errorf("the bars were %q", slices.Compact(shown))
	}
}

func TestHelpWrapsBetweenWords(t *testing.T) {
	const text, want = "one two three\nfour\n\nfits\nwell\n\n  set out by hand", "one two\nthree four\n\nfits\nwell\n\n  set out by hand"
	if got := wrapText(text, 10); got != want {
		t.Errorf("got %q", got)
	}
}
