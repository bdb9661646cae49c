package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gelsumm": main}) }

// TestScripts runs testdata/*.txtar. In them, "status N gelsumm ..." checks an exit status,
// and "ring N FILE" writes the edges of a ring of N nodes.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"ring": func(ts *testscript.TestScript, _ bool, args []string) {
				nodes, err := strconv.Atoi(args[0])
				ts.Check(err)
				var edges []byte
				for i := range nodes {
					edges = fmt.Appendf(edges, "%d %d\n", i, (i+1)%nodes)
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), edges, 0o600))
			},
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, err := new(exec.ExitError), ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
					status = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range newRoot(new(app)).Commands() {
		if command.Short == "" || !strings.Contains(command.Example, "gelsumm "+command.Name()) {
			t.Errorf("%s lacks a description or an example", command.Name())
		}
	}
}
