package driver

import (
	"cmp"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const increment = `__kernel void add(__global uchar *x, uint n) { x[get_global_id(0)] += n; }`

// faults stands between an API and its driver. It fails one call, and counts the objects alive.
type faults struct {
	calls, failAt, alive int
	failed               string
}

func faultyOpenCL(t *testing.T, f *faults) *openCLAPI {
	if !strings.HasPrefix(os.Getenv("GELSUMM_TEST_DEVICE"), "opencl:") {
		t.Skip("set GELSUMM_TEST_DEVICE to an OpenCL device, such as opencl:0")
	}
	cl, err := loadOpenCL()
	if err != nil {
		t.Fatal(err)
	}
	failure := reflect.ValueOf(clStatus(clNoHostMemory))
	for field, value := range reflect.ValueOf(cl).Elem().Fields() {
		name, call := field.Tag.Get("c"), reflect.ValueOf(value.Interface())
		creates, releases := strings.HasPrefix(name, "clCreate"), strings.HasPrefix(name, "clRelease")
		value.Set(reflect.MakeFunc(field.Type, func(args []reflect.Value) []reflect.Value {
			if releases {
				f.alive--
			}
			f.calls++
			if f.calls != f.failAt {
				if creates {
					f.alive++
				}
				return call.Call(args)
			}
			f.failed = name
			if creates {
				args[len(args)-1].Elem().Set(failure)
				return []reflect.Value{reflect.ValueOf(uintptr(0))}
			}
			return []reflect.Value{failure}
		}))
	}
	return cl
}

// use runs a program on the test's device, through every method of a Context.
func use(cl *openCLAPI, source string, data []byte) (err error) {
	devices, err := cl.list()
	at := slices.IndexFunc(devices, func(d Device) bool { return d.ID == os.Getenv("GELSUMM_TEST_DEVICE") })
	if err != nil || at < 0 {
		return cmp.Or(err, errors.New("the device is missing"))
	}
	c, err := devices[at].Open(Program{Source: source})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.Close()) }()
	var buffers [2]Buffer // Close frees the second
	for i := range buffers {
		buffers[i], err = c.Alloc(len(data))
		if err != nil {
			return err
		}
	}
	x := buffers[0]
	return cmp.Or(c.Write(x, data), c.Launch("add", len(data), 1, x, uint32(2)), c.Wait(), c.Read(data, x), c.Free(x))
}

func TestEachFailedOpenCLCallIsReportedAndLeaksNothing(t *testing.T) {
	f, data := new(faults), []byte{1, 2, 3}
	cl := faultyOpenCL(t, f)
	if err := use(cl, increment, data); err != nil || !slices.Equal(data, []byte{3, 4, 5}) || f.alive != 0 {
		t.Fatalf("got %v and %v, with %d objects left", data, err, f.alive)
	}
	untried := map[string]bool{}
	for field := range reflect.TypeFor[openCLAPI]().Fields() {
		untried[field.Tag.Get("c")] = true
	}
	delete(untried, "clGetProgramBuildInfo") // it only adds to another call's error
	for n := range f.calls {
		*f = faults{failAt: n + 1}
		if err := use(cl, increment, data); !errors.Is(err, ErrOutOfMemory) || !strings.Contains(err.Error(), f.failed) || f.alive != 0 {
			t.Errorf("after %s failed: got %v, with %d objects left", f.failed, err, f.alive)
		}
		delete(untried, f.failed)
	}
	if len(untried) > 0 {
		t.Errorf("never failed: %v", untried)
	}
}

func TestABuildErrorHasTheCompilersWords(t *testing.T) {
	f := new(faults)
	err := use(faultyOpenCL(t, f), "__kernel void add() { misspelt = 1; }", []byte{1})
	if err == nil || !strings.Contains(err.Error(), "misspelt") || f.alive != 0 {
		t.Errorf("got %v, with %d objects left", err, f.alive)
	}
}
