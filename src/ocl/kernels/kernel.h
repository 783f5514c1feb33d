// Every kernel keeps to OpenCL C 1.2 with 32-bit atomics. None assumes that work-items run in
// lockstep, or that work-groups can wait for each other.
#ifndef KERNEL
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#define LOCAL_ARRAY __local
#endif

// For a function that takes a kernel's local array. If it is not inlined, PoCL gives it another
// one.
#define LOCAL_FUNCTION static inline __attribute__((always_inline))
