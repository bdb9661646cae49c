// Apicheck fails if a program that compiles against a released commit might not compile against the working
// tree. Run it at the top of the repository; with -list it prints the internal types that the release exposes.
//
//	go run ./internal/architecture/apicheck d603527
package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/types"
	"log"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/tools/go/packages"
)

const (
	// The working tree's types come from the build cache.
	compiled = packages.NeedName | packages.NeedTypes
	// A release is checked from source, which is quicker than compiling it and its versions of the dependencies.
	fromSource = compiled | packages.NeedImports | packages.NeedDeps | packages.NeedSyntax
)

func main() {
	log.SetFlags(0)
	list := flag.Bool("list", false, "print the internal types that each release exposes, and check nothing")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: apicheck [-list] COMMIT...")
	}
	for _, commit := range flag.Args() {
		released, err := loadCommit(commit)
		if err != nil {
			log.Fatal(err)
		}
		if *list {
			for _, name := range exposedInternals(released) {
				fmt.Println(name.Pkg().Path() + "." + name.Name())
			}
			continue
		}
		current, err := load(".", compiled)
		if err != nil {
			log.Fatal(err)
		}
		if found := breaks(released, current); len(found) > 0 {
			log.Fatalf("These changes break programs written against %s (see docs/compatibility.md):\n  %s", commit, strings.Join(found, "\n  "))
		}
		fmt.Println("The API of", commit, "is kept.")
	}
}

func loadCommit(commit string) (module, error) {
	git := exec.Command("git", "archive", "--format=zip", "-0", commit)
	git.Stderr = os.Stderr
	archive, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot read the released commit %s: %w\nThis check needs a clone with its history; in a shallow one, run git fetch --unshallow", commit, err)
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "apicheck")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, files); err != nil {
		return nil, err
	}
	return load(dir, fromSource)
}

func load(dir string, mode packages.LoadMode) (module, error) {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: mode, Env: append(os.Environ(), "GOWORK=off")}, "./...")
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 || len(loaded) == 0 {
		return nil, errors.New("the packages in " + dir + " do not build")
	}
	libraries := map[string]*types.Package{}
	for _, pkg := range loaded {
		if pkg.Name != "main" {
			libraries[pkg.PkgPath] = pkg.Types
		}
	}
	return libraries, nil
}
