// A stand-in for NVIDIA's driver. It is compiled against the real cuda.h, enforces the reference's
// rules on contexts, threads and memory, reads each kernel's parameters from the PTX, and runs the
// kernel's source on the first OpenCL device. It does not run the PTX.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cuda.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

struct CUfunc_st {
	cl_kernel kernel;
	std::vector<size_t> sizes; // of the parameters
	unsigned maxThreads;
};

struct CUmod_st {
	std::string ptx;
	std::map<std::string, CUfunc_st> functions;
};

struct CUctx_st {
	CUmod_st module;
	std::map<CUdeviceptr, size_t> buffers;
};

namespace {
std::mutex mutex;
thread_local std::vector<CUcontext> stack;
std::set<CUcontext> contexts;
int version, devices, capability, calls, failAt, failWith, misuses, pushed;
bool started;
cl_context opencl;
cl_command_queue queue;
cl_program program;

CUresult misuse(const char *call, const char *rule) {
	fprintf(stderr, "%s breaks the rule: %s\n", call, rule);
	misuses++;
	return CUDA_ERROR_INVALID_VALUE;
}

CUresult outcome() { return ++calls == failAt ? CUresult(failWith) : CUDA_SUCCESS; }

bool holds(CUdeviceptr buffer, size_t bytes) {
	auto found = stack.back()->buffers.find(buffer);
	return found != stack.back()->buffers.end() && bytes <= found->second;
}
} // namespace

#define LOCK std::lock_guard<std::mutex> lock(mutex)
#define REQUIRE(rule) if (!(rule)) return misuse(__func__, #rule)
#define CALL LOCK; if (CUresult injected = outcome()) return injected
#define CALL_AFTER_INIT CALL; REQUIRE(started)
#define CALL_IN_CONTEXT CALL; REQUIRE(!stack.empty() && contexts.count(stack.back()))

extern "C" {

int mockBuild(const char *source) {
	cl_platform_id platform;
	cl_device_id device;
	if (clGetPlatformIDs(1, &platform, nullptr) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr)) return -1;
	opencl = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
	queue = clCreateCommandQueue(opencl, device, 0, nullptr);
	program = clCreateProgramWithSource(opencl, 1, &source, nullptr, nullptr);
	return clBuildProgram(program, 1, &device, "-w", nullptr, nullptr);
}

void mockMachine(int v, int d, int c) { LOCK; version = v, devices = d, capability = c, started = false; }
void mockFail(int call, int result) { LOCK; calls = 0, failAt = call, failWith = result; }
int mockCalls() { LOCK; return calls; }
int mockWrongs() { LOCK; return misuses + pushed + contexts.size(); }

CUresult cuGetErrorName(CUresult error, const char **name) {
	*name = error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : nullptr;
	return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *v) { CALL; *v = version; return CUDA_SUCCESS; }

CUresult cuInit(unsigned flags) {
	CALL;
	REQUIRE(flags == 0);
	started = devices > 0;
	return started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count) { CALL_AFTER_INIT; *count = devices; return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { CALL_AFTER_INIT; REQUIRE(ordinal < devices); *device = ordinal; return CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { CALL_AFTER_INIT; snprintf(name, size, "Mock %d", device); return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { CALL_AFTER_INIT; *bytes = size_t(80) << 30; return CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
	CALL_AFTER_INIT;
	if (attribute == CU_DEVICE_ATTRIBUTE_INTEGRATED) return *value = 0, CUDA_SUCCESS;
	REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
	*value = attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 1 + device : capability;
	return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext *context, unsigned, CUdevice device) {
	CALL_AFTER_INIT;
	REQUIRE(device < devices);
	contexts.insert(*context = new CUctx_st);
	stack.push_back(*context), pushed++;
	return CUDA_SUCCESS;
}

// Destroying and popping take effect even when they report a failure, as with one left by an earlier launch.
CUresult cuCtxDestroy(CUcontext context) {
	LOCK;
	REQUIRE(contexts.erase(context));
	clFinish(queue);
	for (auto &buffer : context->buffers) clReleaseMemObject(cl_mem(buffer.first));
	for (auto &function : context->module.functions) clReleaseKernel(function.second.kernel);
	delete context;
	return outcome();
}

CUresult cuCtxPopCurrent(CUcontext *context) {
	LOCK;
	REQUIRE(!stack.empty());
	*context = stack.back();
	stack.pop_back(), pushed--;
	return outcome();
}

CUresult cuCtxPushCurrent(CUcontext context) {
	CALL;
	REQUIRE(contexts.count(context) && stack.empty());
	stack.push_back(context), pushed++;
	return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() { CALL_IN_CONTEXT; REQUIRE(clFinish(queue) == CL_SUCCESS); return CUDA_SUCCESS; }

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
	LOCK;
	REQUIRE(!stack.empty() && count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
	if (CUresult injected = outcome()) {
		snprintf((char *)values[0], uintptr_t(values[1]), "the compiler's words");
		return injected;
	}
	*module = &stack.back()->module;
	(*module)->ptx = (const char *)image;
	return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
	CALL_IN_CONTEXT;
	REQUIRE(module == &stack.back()->module);
	const std::string &ptx = module->ptx;
	size_t at = ptx.find(".entry " + std::string(name) + "(");
	REQUIRE(at != ptx.npos);
	CUfunc_st found{clCreateKernel(program, name, nullptr), {}, unsigned(atoi(&ptx[ptx.find(".maxntid", at) + 8]))};
	for (size_t end = ptx.find(')', at); (at = ptx.find(".param .", at + 1)) < end;) found.sizes.push_back(atoi(&ptx[at + 9]) / 8);
	*function = &(module->functions[name] = found);
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *buffer, size_t bytes) {
	CALL_IN_CONTEXT;
	REQUIRE(bytes > 0);
	std::vector<char> garbage(bytes, char(0xff));
	*buffer = CUdeviceptr(clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, bytes, garbage.data(), nullptr));
	stack.back()->buffers[*buffer] = bytes;
	return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr buffer) {
	CALL_IN_CONTEXT;
	REQUIRE(stack.back()->buffers.erase(buffer));
	clReleaseMemObject(cl_mem(buffer));
	return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr dst, const void *src, size_t bytes) {
	CALL_IN_CONTEXT;
	REQUIRE(holds(dst, bytes) && clEnqueueWriteBuffer(queue, cl_mem(dst), CL_TRUE, 0, bytes, src, 0, nullptr, nullptr) == CL_SUCCESS);
	return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *dst, CUdeviceptr src, size_t bytes) {
	CALL_IN_CONTEXT;
	REQUIRE(holds(src, bytes) && clEnqueueReadBuffer(queue, cl_mem(src), CL_TRUE, 0, bytes, dst, 0, nullptr, nullptr) == CL_SUCCESS);
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
		unsigned sharedBytes, CUstream stream, void **args, void **extra) {
	CALL_IN_CONTEXT;
	REQUIRE(gridX > 0 && blockX == f->maxThreads && gridY * gridZ * blockY * blockZ == 1 && !sharedBytes && !stream && !extra);
	for (size_t i = 0; i < f->sizes.size(); i++) REQUIRE(clSetKernelArg(f->kernel, i, f->sizes[i], args[i]) == CL_SUCCESS);
	size_t local = blockX, global = local * gridX;
	REQUIRE(clEnqueueNDRangeKernel(queue, f->kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr) == CL_SUCCESS);
	return CUDA_SUCCESS;
}
}
