// Typecheck checks that the module and all that it imports have no type error on other systems. It takes a
// small part of the time of a cross-build, but does not assemble or link.
//
//	go run ./internal/architecture/typecheck darwin/arm64 windows/amd64
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	for _, target := range os.Args[1:] {
		system, processor, _ := strings.Cut(target, "/")
		loaded, err := packages.Load(&packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax,
			Env:  append(os.Environ(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0"),
		}, "./...")
		if err != nil {
			log.Fatalf("%s: %v", target, err)
		}
		if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("%s: does not build", target)
		}
	}
}
