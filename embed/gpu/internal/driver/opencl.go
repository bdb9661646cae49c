package driver

import (
	"cmp"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/dynamic"
)

const (
	clNoDevice        = -1         // CL_DEVICE_NOT_FOUND
	clNoDeviceMemory  = -4         // CL_MEM_OBJECT_ALLOCATION_FAILURE
	clNoResources     = -5         // CL_OUT_OF_RESOURCES
	clNoHostMemory    = -6         // CL_OUT_OF_HOST_MEMORY
	clBuildFailed     = -11        // CL_BUILD_PROGRAM_FAILURE
	clBadValue        = -30        // CL_INVALID_VALUE
	clBadGroupSize    = -54        // CL_INVALID_WORK_GROUP_SIZE
	clBadBufferSize   = -61        // CL_INVALID_BUFFER_SIZE
	clNoPlatform      = -1001      // CL_PLATFORM_NOT_FOUND_KHR
	clTrue            = 1          // CL_TRUE
	clReadWrite       = 1          // CL_MEM_READ_WRITE
	clTypeCPU         = 2          // CL_DEVICE_TYPE_CPU
	clTypeGPU         = 4          // CL_DEVICE_TYPE_GPU
	clTypeAll         = 0xFFFFFFFF // CL_DEVICE_TYPE_ALL
	clDeviceType      = 0x1000     // CL_DEVICE_TYPE
	clDeviceUnits     = 0x1002     // CL_DEVICE_MAX_COMPUTE_UNITS
	clDeviceMemory    = 0x101F     // CL_DEVICE_GLOBAL_MEM_SIZE
	clDeviceName      = 0x102B     // CL_DEVICE_NAME
	clSharesMemory    = 0x1035     // CL_DEVICE_HOST_UNIFIED_MEMORY
	clContextPlatform = 0x1084     // CL_CONTEXT_PLATFORM
	clBuildLog        = 0x1183     // CL_PROGRAM_BUILD_LOG
)

type clStatus int32

// openCLAPI keeps to OpenCL 1.2, which is all that macOS has.
type openCLAPI struct {
	Platforms  func(room uint32, platforms []uintptr, count *uint32) clStatus                                   `c:"clGetPlatformIDs"`
	Devices    func(platform uintptr, kind uint64, room uint32, devices []uintptr, count *uint32) clStatus      `c:"clGetDeviceIDs"`
	DeviceInfo func(device uintptr, what uint32, room uint, value unsafe.Pointer, size *uint) clStatus          `c:"clGetDeviceInfo"`
	BuildInfo  func(program, device uintptr, what uint32, room uint, value unsafe.Pointer, size *uint) clStatus `c:"clGetProgramBuildInfo"`

	NewContext func(properties []int, count uint32, devices *uintptr, notify, data uintptr, status *clStatus) uintptr `c:"clCreateContext"`
	NewQueue   func(context, device uintptr, properties uint64, status *clStatus) uintptr                             `c:"clCreateCommandQueue"`
	NewProgram func(context uintptr, count uint32, sources **byte, lengths *uint, status *clStatus) uintptr           `c:"clCreateProgramWithSource"`
	NewKernel  func(program uintptr, name string, status *clStatus) uintptr                                           `c:"clCreateKernel"`
	NewBuffer  func(context uintptr, flags uint64, bytes uint, host unsafe.Pointer, status *clStatus) uintptr         `c:"clCreateBuffer"`

	Build  func(program uintptr, count uint32, devices *uintptr, options string, notify, data uintptr) clStatus `c:"clBuildProgram"`
	SetArg func(kernel uintptr, index uint32, size uint, value unsafe.Pointer) clStatus                         `c:"clSetKernelArg"`
	Finish func(queue uintptr) clStatus                                                                         `c:"clFinish"`

	Write  func(queue, dst uintptr, blocking uint32, offset, bytes uint, src unsafe.Pointer, waits uint32, events, event *uintptr) clStatus `c:"clEnqueueWriteBuffer"`
	Read   func(queue, src uintptr, blocking uint32, offset, bytes uint, dst unsafe.Pointer, waits uint32, events, event *uintptr) clStatus `c:"clEnqueueReadBuffer"`
	Launch func(queue, kernel uintptr, dimensions uint32, offset, global, local *uint, waits uint32, events, event *uintptr) clStatus       `c:"clEnqueueNDRangeKernel"`

	ReleaseBuffer  func(uintptr) clStatus `c:"clReleaseMemObject"`
	ReleaseKernel  func(uintptr) clStatus `c:"clReleaseKernel"`
	ReleaseProgram func(uintptr) clStatus `c:"clReleaseProgram"`
	ReleaseQueue   func(uintptr) clStatus `c:"clReleaseCommandQueue"`
	ReleaseContext func(uintptr) clStatus `c:"clReleaseContext"`
}

func (s clStatus) check(call string) error {
	switch s {
	case 0:
		return nil
	case clNoDeviceMemory, clNoHostMemory, clBadBufferSize:
		return fmt.Errorf("%s: %w", call, ErrOutOfMemory)
	case clNoResources:
		return fmt.Errorf("%s: the device is out of resources", call)
	case clBuildFailed:
		return fmt.Errorf("%s: the kernels do not compile", call)
	case clBadGroupSize:
		return fmt.Errorf("%s: the device's work groups are too small", call)
	}
	return fmt.Errorf("%s: OpenCL error %d", call, s)
}

// OpenCL lists the devices of every platform. Its error says why any, or all, are left out.
func OpenCL() ([]Device, error) {
	cl, err := loadOpenCL()
	if err != nil {
		return nil, err
	}
	return cl.list()
}

func loadOpenCL() (*openCLAPI, error) {
	library := "libOpenCL.so.1"
	switch runtime.GOOS {
	case "darwin":
		library = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	case "windows":
		library = "OpenCL.dll"
	}
	cl := new(openCLAPI)
	return cl, dynamic.Bind(cl, library)
}

// handles returns what a listing call finds. none is the status with which it finds nothing.
func handles(name string, none clStatus, call func(room uint32, found []uintptr, count *uint32) clStatus) ([]uintptr, error) {
	const room = 64
	found, count := make([]uintptr, room), uint32(0)
	switch status := call(room, found, &count); status {
	case 0:
		return found[:min(count, room)], nil
	case none:
		return nil, nil
	default:
		return nil, status.check(name)
	}
}

func (cl *openCLAPI) list() (devices []Device, problem error) {
	platforms, problem := handles("clGetPlatformIDs", clNoPlatform, cl.Platforms)
	for _, platform := range platforms {
		found, err := handles("clGetDeviceIDs", clNoDevice, func(room uint32, found []uintptr, count *uint32) clStatus {
			return cl.Devices(platform, clTypeAll, room, found, count)
		})
		problem = cmp.Or(problem, err)
		for _, handle := range found {
			device, err := cl.describe(platform, handle)
			if err == nil {
				device.ID = fmt.Sprint("opencl:", len(devices))
				devices = append(devices, device)
			}
			problem = cmp.Or(problem, err)
		}
	}
	return devices, problem
}

func (cl *openCLAPI) describe(platform, device uintptr) (Device, error) {
	var kind, memory uint64
	var units uint32
	name := make([]byte, 1024)
	var shares uint32
	sharing := cl.DeviceInfo(device, clSharesMemory, 4, unsafe.Pointer(&shares), nil)
	if sharing == clBadValue { // OpenCL 2.0 deprecated the question
		shares, sharing = clTrue, 0
	}
	err := cmp.Or(
		sharing,
		cl.DeviceInfo(device, clDeviceType, 8, unsafe.Pointer(&kind), nil),
		cl.DeviceInfo(device, clDeviceMemory, 8, unsafe.Pointer(&memory), nil),
		cl.DeviceInfo(device, clDeviceUnits, 4, unsafe.Pointer(&units), nil),
		cl.DeviceInfo(device, clDeviceName, uint(len(name)), unsafe.Pointer(&name[0]), nil),
	).check("clGetDeviceInfo")
	return Device{
		Name: text(name), Memory: int64(memory), Units: int(units), Integrated: shares != 0,
		GPU:  kind&(clTypeGPU|clTypeCPU) == clTypeGPU, // a simulator claims to be both
		Open: func(program Program) (Context, error) { return cl.open(platform, device, program.Source) },
	}, err
}

type openCLContext struct {
	cl                     *openCLAPI
	handle, queue, program uintptr
	kernels                map[string]uintptr
	buffers                map[Buffer]bool
}

func (cl *openCLAPI) open(platform, device uintptr, source string) (Context, error) {
	c := &openCLContext{cl: cl, kernels: map[string]uintptr{}, buffers: map[Buffer]bool{}}
	if err := c.start(platform, device, source); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *openCLContext) start(platform, device uintptr, source string) error {
	var status clStatus
	c.handle = c.cl.NewContext([]int{clContextPlatform, int(platform), 0}, 1, &device, 0, 0, &status)
	if status != 0 {
		return status.check("clCreateContext")
	}
	c.queue = c.cl.NewQueue(c.handle, device, 0, &status)
	if status != 0 {
		return status.check("clCreateCommandQueue")
	}
	c.program = c.cl.NewProgram(c.handle, 1, new(unsafe.StringData(source)), new(uint(len(source))), &status)
	if status != 0 {
		return status.check("clCreateProgramWithSource")
	}
	err := c.cl.Build(c.program, 1, &device, "-w", 0, 0).check("clBuildProgram") // some compilers print their warnings
	if err == nil {
		return nil
	}
	log := make([]byte, 1<<20)
	c.cl.BuildInfo(c.program, device, clBuildLog, uint(len(log)), unsafe.Pointer(&log[0]), nil) // a failure leaves it empty
	return withLog(err, log)
}

func (c *openCLContext) Alloc(bytes int) (Buffer, error) {
	var status clStatus
	buffer := Buffer(c.cl.NewBuffer(c.handle, clReadWrite, uint(bytes), nil, &status))
	if status == 0 {
		c.buffers[buffer] = true
	}
	return buffer, status.check("clCreateBuffer")
}

func (c *openCLContext) Free(buffer Buffer) error {
	delete(c.buffers, buffer)
	return c.cl.ReleaseBuffer(uintptr(buffer)).check("clReleaseMemObject")
}

func (c *openCLContext) Write(dst Buffer, src []byte) error {
	return c.cl.Write(c.queue, uintptr(dst), clTrue, 0, uint(len(src)), unsafe.Pointer(&src[0]), 0, nil, nil).check("clEnqueueWriteBuffer")
}

func (c *openCLContext) Read(dst []byte, src Buffer) error {
	return c.cl.Read(c.queue, uintptr(src), clTrue, 0, uint(len(dst)), unsafe.Pointer(&dst[0]), 0, nil, nil).check("clEnqueueReadBuffer")
}

func (c *openCLContext) Launch(name string, groups, size int, args ...any) error {
	kernel, known := c.kernels[name]
	if !known {
		var status clStatus
		kernel = c.cl.NewKernel(c.program, name, &status)
		if status != 0 {
			return status.check("clCreateKernel")
		}
		c.kernels[name] = kernel
	}
	for i, arg := range args {
		word, size := encode(arg)
		if _, isHandle := arg.(Buffer); isHandle {
			size = uint(unsafe.Sizeof(kernel))
		}
		if err := c.cl.SetArg(kernel, uint32(i), size, unsafe.Pointer(&word)).check("clSetKernelArg"); err != nil {
			return err
		}
	}
	return c.cl.Launch(c.queue, kernel, 1, nil, new(uint(groups*size)), new(uint(size)), 0, nil, nil).check("clEnqueueNDRangeKernel")
}

func (c *openCLContext) Wait() error { return c.cl.Finish(c.queue).check("clFinish") }

func (c *openCLContext) Close() (err error) {
	release := func(name string, call func(uintptr) clStatus, handle uintptr) {
		if handle != 0 {
			err = cmp.Or(err, call(handle).check(name))
		}
	}
	release("clFinish", c.cl.Finish, c.queue)
	for buffer := range c.buffers {
		err = cmp.Or(err, c.Free(buffer))
	}
	for _, kernel := range c.kernels {
		release("clReleaseKernel", c.cl.ReleaseKernel, kernel)
	}
	release("clReleaseProgram", c.cl.ReleaseProgram, c.program)
	release("clReleaseCommandQueue", c.cl.ReleaseQueue, c.queue)
	release("clReleaseContext", c.cl.ReleaseContext, c.handle)
	return err
}
