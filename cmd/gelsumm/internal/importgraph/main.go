// Importgraph writes the import graph of Go's standard library, which gelsumm demo embeds.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: importgraph FILE")
	}
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "std")
	list.Env, list.Stderr = append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0"), os.Stderr
	listing, err := list.Output()
	if err != nil {
		log.Fatal(err)
	}
	graph := bytes.NewBufferString("# Each public package of Go's standard library, then those that it imports. Written by go generate.\n")
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		if !isPrivate(packages[0]) {
			fmt.Fprintln(graph, strings.Join(slices.DeleteFunc(packages, isPrivate), " "))
		}
	}
	if err := os.WriteFile(os.Args[1], graph.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}

func isPrivate(path string) bool {
	parts := strings.Split(path, "/")
	return slices.Contains(parts, "internal") || parts[0] == "vendor"
}
