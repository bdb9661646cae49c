package main

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
)

// addOutputFlag adds the required -o.
func addOutputFlag(command *cobra.Command, path *string) {
	command.Flags().StringVarP(path, "output", "o", "", "the `file` to write, or - for standard output (required)")
}

// writeOutput calls fill on a file that appears whole or not at all, gzipped if its name says so,
// or on standard output for "-".
func (a *app) writeOutput(path string, fill func(io.Writer) error) error {
	return a.writeOutputWith(atomicfile.Write, path, fill)
}

func (a *app) writeOutputWith(write func(string, func(io.Writer) error) error, path string, fill func(io.Writer) error) error {
	if path == "-" {
		if err := fill(a.stdout); err != nil {
			return err
		}
		return a.stdout.Flush()
	}
	return write(path, func(w io.Writer) error {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			w = a.streamTo(w)
		}
		if !isGzipName(path) {
			return fill(w)
		}
		zipped := gzip.NewWriter(w)
		return cmp.Or(fill(zipped), zipped.Close())
	})
}

func isGzipName(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".gz") }

func requireOutput(path string) error {
	if path == "" {
		return wrongCallf("name the output with -o FILE, or -o - for standard output")
	}
	return nil
}

// requireOutputOutside also refuses a file in the database's folder, where it could replace data.
func requireOutputOutside(dir, path string) error {
	if path == "" || path == "-" {
		return requireOutput(path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	folder, folderErr := os.Stat(filepath.Dir(path))
	database, databaseErr := os.Stat(dir)
	if folderErr == nil && databaseErr == nil && os.SameFile(folder, database) {
		return wrongCallf("the output %s is in the database's own folder; write it elsewhere", path)
	}
	return nil
}

func addJSONFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print JSON, one object per line")
}

// printJSON prints a value on one line.
func (a *app) printJSON(value any) error {
	a.stderr.clear()
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printRow prints cells separated by tabs.
func (a *app) printRow(cells ...string) error {
	a.stderr.clear()
	for _, cell := range cells {
		if err := checkCell(cell); err != nil {
			return err
		}
	}
	_, err := a.stdout.WriteString(strings.Join(cells, "\t") + "\n")
	return err
}

func checkCell(cell string) error {
	if strings.ContainsAny(cell, "\t\r\n") {
		return fmt.Errorf("%.60q has a tab or a line break, which would split its row; use --json", cell)
	}
	return nil
}

// count spells a number of things, such as "1 edge" or "2 edges".
func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
