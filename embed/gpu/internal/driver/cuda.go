package driver

import (
	"cmp"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/dynamic"
)

const (
	cuOutOfMemory     = 2   // CUDA_ERROR_OUT_OF_MEMORY
	cuNoDevice        = 100 // CUDA_ERROR_NO_DEVICE
	cuMultiprocessors = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	cuIntegrated      = 18  // CU_DEVICE_ATTRIBUTE_INTEGRATED
	cuCapabilityMajor = 75  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	cuErrorLog        = 5   // CU_JIT_ERROR_LOG_BUFFER
	cuErrorLogSize    = 6   // CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
)

// What the committed PTX needs.
const (
	minCUDAVersion = 12000
	minCapability  = 6
)

type cuResult uint32

type cudaAPI struct {
	Init          func(flags uint32) cuResult                                   `c:"cuInit"`
	Version       func(version *int32) cuResult                                 `c:"cuDriverGetVersion"`
	ErrorName     func(result cuResult, name **byte) cuResult                   `c:"cuGetErrorName"`
	DeviceCount   func(count *int32) cuResult                                   `c:"cuDeviceGetCount"`
	Device        func(device *int32, ordinal int32) cuResult                   `c:"cuDeviceGet"`
	DeviceName    func(name []byte, size, device int32) cuResult                `c:"cuDeviceGetName"`
	DeviceMemory  func(bytes *uint, device int32) cuResult                      `c:"cuDeviceTotalMem_v2"`
	Attribute     func(value *int32, attribute uint32, device int32) cuResult   `c:"cuDeviceGetAttribute"`
	CreateContext func(context *uintptr, flags uint32, device int32) cuResult   `c:"cuCtxCreate_v2"`
	Destroy       func(context uintptr) cuResult                                `c:"cuCtxDestroy_v2"`
	Push          func(context uintptr) cuResult                                `c:"cuCtxPushCurrent_v2"`
	Pop           func(context *uintptr) cuResult                               `c:"cuCtxPopCurrent_v2"`
	Synchronize   func() cuResult                                               `c:"cuCtxSynchronize"`
	Function      func(function *uintptr, module uintptr, name string) cuResult `c:"cuModuleGetFunction"`
	Alloc         func(buffer *Buffer, bytes uint) cuResult                     `c:"cuMemAlloc_v2"`
	Free          func(buffer Buffer) cuResult                                  `c:"cuMemFree_v2"`
	Write         func(dst Buffer, src unsafe.Pointer, bytes uint) cuResult     `c:"cuMemcpyHtoD_v2"`
	Read          func(dst unsafe.Pointer, src Buffer, bytes uint) cuResult     `c:"cuMemcpyDtoH_v2"`

	Load func(module *uintptr, ptx unsafe.Pointer, count uint32, options []uint32, values []uintptr) cuResult `c:"cuModuleLoadDataEx"`

	Launch func(function uintptr, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes uint32,
		stream uintptr, args, extra []unsafe.Pointer) cuResult `c:"cuLaunchKernel"`
}

// CUDA lists NVIDIA's devices. Its error says why any, or all, are left out.
func CUDA() ([]Device, error) {
	library := "libcuda.so.1"
	if runtime.GOOS == "windows" {
		library = "nvcuda.dll"
	}
	cu := new(cudaAPI)
	if err := dynamic.Bind(cu, library); err != nil {
		return nil, err
	}
	var version, count int32
	if err := cu.check("cuDriverGetVersion", cu.Version(&version)); err != nil {
		return nil, err
	}
	if version < minCUDAVersion {
		return nil, fmt.Errorf("the driver is too old: it has CUDA %d.%d, and %d.0 is needed",
			version/1000, version%1000/10, minCUDAVersion/1000)
	}
	result := cu.Init(0)
	if result == cuNoDevice {
		return nil, nil
	}
	if err := cu.check("cuInit", result); err != nil {
		return nil, err
	}
	problem := cu.check("cuDeviceGetCount", cu.DeviceCount(&count))
	var devices []Device
	for ordinal := range count {
		device, err := cu.describe(ordinal)
		if err == nil {
			devices = append(devices, device)
		}
		problem = cmp.Or(problem, err)
	}
	return devices, problem
}

func (cu *cudaAPI) describe(ordinal int32) (Device, error) {
	var device, units, integrated, capability int32
	var memory uint
	name := make([]byte, 256)
	err := cmp.Or(
		cu.check("cuDeviceGet", cu.Device(&device, ordinal)),
		cu.check("cuDeviceGetName", cu.DeviceName(name, int32(len(name)), device)),
		cu.check("cuDeviceTotalMem", cu.DeviceMemory(&memory, device)),
		cu.check("cuDeviceGetAttribute", cu.Attribute(&units, cuMultiprocessors, device)),
		cu.check("cuDeviceGetAttribute", cu.Attribute(&integrated, cuIntegrated, device)),
		cu.check("cuDeviceGetAttribute", cu.Attribute(&capability, cuCapabilityMajor, device)),
	)
	if err == nil && capability < minCapability {
		err = fmt.Errorf("%s is too old: it has compute capability %d, and %d is needed", text(name), capability, minCapability)
	}
	return Device{
		ID: fmt.Sprint("cuda:", ordinal), Name: text(name), GPU: true, Memory: int64(memory), Units: int(units), Integrated: integrated != 0,
		Open: func(program Program) (Context, error) { return cu.open(device, program.PTX) },
	}, err
}

func (cu *cudaAPI) check(call string, result cuResult) error {
	switch result {
	case 0:
		return nil
	case cuOutOfMemory:
		return fmt.Errorf("%s: %w", call, ErrOutOfMemory)
	}
	var name *byte
	if cu.ErrorName(result, &name) != 0 {
		return fmt.Errorf("%s: error %d", call, result)
	}
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(name), length)) != 0 {
		length++
	}
	return fmt.Errorf("%s: %s", call, unsafe.Slice(name, length))
}

// cudaContext is a context of our own, so that destroying it frees all that we hold and nothing of
// the application's. Between calls it is current on no thread.
type cudaContext struct {
	cu             *cudaAPI
	handle, module uintptr
	functions      map[string]uintptr
}

func (cu *cudaAPI) open(device int32, ptx string) (Context, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c := &cudaContext{cu: cu, functions: map[string]uintptr{}}
	if err := cu.check("cuCtxCreate", cu.CreateContext(&c.handle, 0, device)); err != nil {
		return nil, err
	}
	image, log := append([]byte(ptx), 0), make([]byte, 4096)
	var pinner runtime.Pinner
	pinner.Pin(&log[0]) // the driver gets its address as a number
	defer pinner.Unpin()
	options, values := []uint32{cuErrorLog, cuErrorLogSize}, []uintptr{uintptr(unsafe.Pointer(&log[0])), uintptr(len(log))}
	err := cu.check("cuModuleLoadDataEx", cu.Load(&c.module, unsafe.Pointer(&image[0]), uint32(len(options)), options, values))
	if err = cmp.Or(err, cu.check("cuCtxPopCurrent", cu.Pop(new(uintptr)))); err != nil {
		_ = c.Close()
		return nil, withLog(err, log)
	}
	return c, nil
}

// do makes a call with the context current. CUDA ties that to a thread, which a goroutine may leave at any time.
func (c *cudaContext) do(name string, call func() cuResult) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.cu.check("cuCtxPushCurrent", c.cu.Push(c.handle)); err != nil {
		return err
	}
	return cmp.Or(c.cu.check(name, call()), c.cu.check("cuCtxPopCurrent", c.cu.Pop(new(uintptr))))
}

func (c *cudaContext) Alloc(bytes int) (buffer Buffer, err error) {
	err = c.do("cuMemAlloc", func() cuResult { return c.cu.Alloc(&buffer, uint(bytes)) })
	return buffer, err
}

// Free waits first: the reference does not promise that cuMemFree waits for kernels that use the buffer.
func (c *cudaContext) Free(buffer Buffer) error {
	if err := c.Wait(); err != nil {
		return err
	}
	return c.do("cuMemFree", func() cuResult { return c.cu.Free(buffer) })
}

func (c *cudaContext) Write(dst Buffer, src []byte) error {
	return c.do("cuMemcpyHtoD", func() cuResult { return c.cu.Write(dst, unsafe.Pointer(&src[0]), uint(len(src))) })
}

func (c *cudaContext) Read(dst []byte, src Buffer) error {
	return c.do("cuMemcpyDtoH", func() cuResult { return c.cu.Read(unsafe.Pointer(&dst[0]), src, uint(len(dst))) })
}

func (c *cudaContext) Launch(kernel string, groups, size int, args ...any) error {
	function, known := c.functions[kernel]
	if !known {
		if err := c.do("cuModuleGetFunction", func() cuResult { return c.cu.Function(&function, c.module, kernel) }); err != nil {
			return err
		}
		c.functions[kernel] = function
	}
	words, pointers := make([]uint64, len(args)), make([]unsafe.Pointer, len(args))
	for i, arg := range args {
		words[i], _ = encode(arg)
		pointers[i] = unsafe.Pointer(&words[i])
	}
	return c.do("cuLaunchKernel", func() cuResult {
		return c.cu.Launch(function, uint32(groups), 1, 1, uint32(size), 1, 1, 0, 0, pointers, nil)
	})
}

func (c *cudaContext) Wait() error { return c.do("cuCtxSynchronize", c.cu.Synchronize) }

func (c *cudaContext) Close() error {
	return cmp.Or(c.Wait(), c.cu.check("cuCtxDestroy", c.cu.Destroy(c.handle)))
}
