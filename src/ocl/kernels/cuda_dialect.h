// Put before a kernel, it lets CUDA's compiler take it: as much of OpenCL C as those use that
// read a caller's arrays.
#define __OPENCL_C_VERSION__ 120
#define KERNEL extern "C" __global__ __launch_bounds__(GROUP_SIZE) void
#define LOCAL_ARRAY __shared__
#define __global
#define __local
#define __constant __constant__ const
#define barrier(fence) __syncthreads()

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

static inline uint get_local_id(uint) { return threadIdx.x; }
static inline uint get_group_id(uint) { return blockIdx.x; }
static inline ulong get_global_id(uint) { return (ulong)blockIdx.x * GROUP_SIZE + threadIdx.x; }
static inline uint as_uint(float x) { return __float_as_uint(x); }
static inline float as_float(uint bits) { return __uint_as_float(bits); }
static inline ulong as_ulong(double x) { return __double_as_longlong(x); }
static inline double as_double(ulong bits) { return __longlong_as_double(bits); }
static inline long convert_long_rte(float x) { return __float2ll_rn(x); }
static inline int clz(ulong x) { return __clzll(x); }
static inline uint atomic_add(uint* word, uint value) { return atomicAdd(word, value); }
static inline uint atomic_max(uint* word, uint value) { return atomicMax(word, value); }
static inline uint atomic_min(uint* word, uint value) { return atomicMin(word, value); }
