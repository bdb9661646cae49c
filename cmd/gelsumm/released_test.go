package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var newRelease = flag.String("new-release", "", "record the command line as that of this released commit")

// spellings lists every way to name the command, those below it and their flags, inherited ones included.
// A flag's line ends with its type, and with the value that it takes when given none, if it can be.
func spellings(prefix string, command *cobra.Command) (lines []string) {
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	for _, name := range append([]string{command.Name()}, command.Aliases...) {
		path := prefix + name
		lines = append(lines, path)
		add := func(f *pflag.Flag) {
			kind := f.Value.Type()
			if f.NoOptDefVal != "" {
				kind += "=" + f.NoOptDefVal
			}
			lines = append(lines, fmt.Sprintf("%s --%s %s", path, f.Name, kind))
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", path, f.Shorthand, f.Name))
			}
		}
		command.LocalFlags().VisitAll(add)
		command.InheritedFlags().VisitAll(add)
		for _, child := range command.Commands() {
			lines = append(lines, spellings(path+" ", child)...)
		}
	}
	return lines
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	records, err := filepath.Glob("testdata/released-*.record")
	if err != nil || len(records) == 0 {
		t.Fatalf("no record of a release: %v", err)
	}
	current := spellings("", newRoot(new(app)))
	for _, record := range records {
		text, err := os.ReadFile(record)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); !slices.Contains(current, line) {
				t.Errorf("%s: gone or changed: %s", record, line)
			}
		}
	}
}

// TestNewRelease is run once, on a released commit. Its record never changes afterwards.
func TestNewRelease(t *testing.T) {
	if *newRelease == "" {
		t.Skip("needs -new-release")
	}
	text := strings.Join(spellings("", newRoot(new(app))), "\n") + "\n"
	if err := os.WriteFile("testdata/released-"+*newRelease+".record", []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}
