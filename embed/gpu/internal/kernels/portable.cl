// What OpenCL C and CUDA C++ spell differently. Every launch is one-dimensional.

#ifdef __CUDACC__
typedef unsigned int u32;
typedef unsigned long long u64;
#define KERNEL(size) extern "C" __global__ __launch_bounds__(size) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define BARRIER() __syncthreads()
#define THREAD threadIdx.x
#define GROUP blockIdx.x
#define GROUPS gridDim.x
#define MUL_HIGH(a, b) __umul64hi(a, b)
#define INCREMENT(p) atomicAdd(p, 1u)
#else
typedef uint u32;
typedef ulong u64;
#define KERNEL(size) __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD ((u32)get_local_id(0))
#define GROUP ((u32)get_group_id(0))
#define GROUPS ((u32)get_num_groups(0))
#define MUL_HIGH(a, b) mul_hi(a, b)
#define INCREMENT(p) atomic_inc(p)
#endif

// INDEX numbers the threads of a launch whose groups have GROUP_SIZE.
#define INDEX ((u64)GROUP * GROUP_SIZE + THREAD)

// In a kernel that takes lanes, a team of that many threads shares a row. lanes is a power of two.
#define TEAM ((u64)GROUP * (GROUP_SIZE / lanes) + THREAD / lanes)
#define LANE (THREAD & (lanes - 1))

FUNCTION float sigmoid(float x) { return 1.0f / (1.0f + exp(-x)); }
