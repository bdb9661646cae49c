package driver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// pattern matches the C types that a Go type may stand for.
func pattern(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Uintptr:
		return `(handle|void\*)`
	case reflect.UnsafePointer:
		return `void\*`
	case reflect.String:
		return `char\*`
	case reflect.Uint8:
		return "char"
	case reflect.Pointer, reflect.Slice:
		return pattern(t.Elem()) + `\*`
	}
	return fmt.Sprint(strings.TrimRight(t.Kind().String(), "0123456789"), t.Bits())
}

var constantLine = regexp.MustCompile(`(?m)^\t(?:cu|cl)\w+ += (\S+) *(?:// (\w+))?$`)

func TestCallsAndConstantsMatchTheHeaders(t *testing.T) {
	include := os.Getenv("GELSUMM_TEST_CUDA_INCLUDE")
	if include == "" {
		t.Skip("set GELSUMM_TEST_CUDA_INCLUDE to the folder of cuda.h")
	}
	var statements, want []string
	for _, api := range []reflect.Type{reflect.TypeFor[cudaAPI](), reflect.TypeFor[openCLAPI]()} {
		for field := range api.Fields() {
			symbol := field.Tag.Get("c")
			line := symbol + " " + pattern(field.Type.Out(0))
			for arg := range field.Type.Ins() {
				line += " " + pattern(arg)
			}
			statements, want = append(statements, "FUNCTION("+strings.TrimSuffix(symbol, "_v2")+")"), append(want, line)
		}
	}
	functions := len(want)
	for _, file := range []string{"cuda.go", "opencl.go"} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range constantLine.FindAllStringSubmatch(string(source), -1) {
			value, err := strconv.ParseInt(match[1], 0, 64)
			if err != nil || match[2] == "" {
				t.Fatalf("%q needs a number and its C name", match[0])
			}
			statements, want = append(statements, "CONSTANT("+match[2]+")"), append(want, fmt.Sprint(match[2], " ", value))
		}
	}

	program := filepath.Join(t.TempDir(), "describe")
	compile := exec.Command("g++", "-std=c++17", "-I", include, "-I", "testdata", "-o", program, "-x", "c++", "-")
	compile.Stdin = strings.NewReader("#include <describe.h>\nint main() {\n" + strings.Join(statements, "\n") + "\n}\n")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	output, err := exec.Command(program).Output()
	got := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(got) != len(want) || len(want) == functions {
		t.Fatalf("got %v and %d lines, for %d functions and %d constants", err, len(got), functions, len(want)-functions)
	}
	for i, line := range got {
		if !regexp.MustCompile("^" + want[i] + "$").MatchString(line) {
			t.Errorf("the header has\n\t%s\nbut we have\n\t%s", line, want[i])
		}
	}
	t.Logf("%d functions and %d constants", functions, len(want)-functions)
}
