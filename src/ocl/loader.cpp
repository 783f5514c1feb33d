// Defines the cl* functions that Ramet and Boost.Compute call, as forwarders to a loader that is
// opened at run time. So nothing links libOpenCL, and the CPU path runs where there is none.
#include "ocl/loader.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>

#include "common/error.h"
#include "ocl/devices.h"

namespace ramet::ocl {
namespace {

bool inherited = false;

void* loader() {
  [[maybe_unused]] static const int hook =
      pthread_atfork(nullptr, nullptr, [] { inherited = true; });
  static void* const handle = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  return handle;
}

void* find_symbol(const char* name) {
  void* symbol = loader() == nullptr ? nullptr : dlsym(loader(), name);
  if (symbol == nullptr) fail(ErrorKind::kDevice, "the OpenCL loader lacks {}", name);
  return symbol;
}

}  // namespace

bool open_loader() { return loader() != nullptr; }

bool is_inherited() { return inherited; }

void refuse_if_inherited() {
  if (!inherited) return;
  fail(ErrorKind::kDevice,
       "OpenCL cannot be used in a process that was forked after its parent used it; spawn the "
       "process instead, or set device_type=cpu");
}

}  // namespace ramet::ocl

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
#define FORWARD_AFTER(check, result, name, parameters, arguments)                                 \
  result name parameters {                                                                        \
    check;                                                                                        \
    static const auto target = reinterpret_cast<decltype(&name)>(ramet::ocl::find_symbol(#name)); \
    return target arguments;                                                                      \
  }
#define FORWARD(...) FORWARD_AFTER(ramet::ocl::refuse_if_inherited(), __VA_ARGS__)
// Destructors call these, so in a forked child they do nothing instead of throwing.
#define FORWARD_QUIET(...) \
  FORWARD_AFTER(if (ramet::ocl::inherited) return CL_SUCCESS, cl_int, __VA_ARGS__)
#define FORWARD_COUNTED(kind, handle)            \
  FORWARD_QUIET(clRetain##kind, (handle a), (a)) \
  FORWARD_QUIET(clRelease##kind, (handle a), (a))
#define FORWARD_QUERY(name, handle) \
  FORWARD(cl_int, name, (handle a, cl_uint b, size_t c, void* d, size_t* e), (a, b, c, d, e))

FORWARD_COUNTED(Device, cl_device_id)
FORWARD_COUNTED(Context, cl_context)
FORWARD_COUNTED(CommandQueue, cl_command_queue)
FORWARD_COUNTED(MemObject, cl_mem)
FORWARD_COUNTED(Program, cl_program)
FORWARD_COUNTED(Kernel, cl_kernel)
FORWARD_COUNTED(Event, cl_event)
FORWARD_QUERY(clGetPlatformInfo, cl_platform_id)
FORWARD_QUERY(clGetDeviceInfo, cl_device_id)
FORWARD_QUERY(clGetContextInfo, cl_context)
FORWARD_QUERY(clGetCommandQueueInfo, cl_command_queue)
FORWARD_QUERY(clGetMemObjectInfo, cl_mem)
FORWARD_QUERY(clGetProgramInfo, cl_program)
FORWARD_QUERY(clGetEventInfo, cl_event)
FORWARD_QUERY(clGetEventProfilingInfo, cl_event)
FORWARD(cl_int, clGetPlatformIDs, (cl_uint a, cl_platform_id* b, cl_uint* c), (a, b, c))
FORWARD(cl_int, clGetDeviceIDs,
        (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id* d, cl_uint* e),
        (a, b, c, d, e))
FORWARD(cl_context, clCreateContext,
        (const cl_context_properties* a, cl_uint b, const cl_device_id* c,
         void(CL_CALLBACK* d)(const char*, const void*, size_t, void*), void* e, cl_int* f),
        (a, b, c, d, e, f))
FORWARD(cl_command_queue, clCreateCommandQueue,
        (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int* d), (a, b, c, d))
FORWARD(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void* d, cl_int* e),
        (a, b, c, d, e))
FORWARD(cl_program, clCreateProgramWithSource,
        (cl_context a, cl_uint b, const char** c, const size_t* d, cl_int* e), (a, b, c, d, e))
FORWARD(cl_program, clCreateProgramWithBinary,
        (cl_context a, cl_uint b, const cl_device_id* c, const size_t* d, const unsigned char** e,
         cl_int* f, cl_int* g),
        (a, b, c, d, e, f, g))
FORWARD(cl_int, clBuildProgram,
        (cl_program a, cl_uint b, const cl_device_id* c, const char* d,
         void(CL_CALLBACK* e)(cl_program, void*), void* f),
        (a, b, c, d, e, f))
FORWARD(cl_int, clGetProgramBuildInfo,
        (cl_program a, cl_device_id b, cl_program_build_info c, size_t d, void* e, size_t* f),
        (a, b, c, d, e, f))
FORWARD(cl_kernel, clCreateKernel, (cl_program a, const char* b, cl_int* c), (a, b, c))
FORWARD(cl_int, clGetKernelWorkGroupInfo,
        (cl_kernel a, cl_device_id b, cl_kernel_work_group_info c, size_t d, void* e, size_t* f),
        (a, b, c, d, e, f))
FORWARD(cl_int, clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void* d), (a, b, c, d))
FORWARD(cl_int, clEnqueueNDRangeKernel,
        (cl_command_queue a, cl_kernel b, cl_uint c, const size_t* d, const size_t* e,
         const size_t* f, cl_uint g, const cl_event* h, cl_event* i),
        (a, b, c, d, e, f, g, h, i))
FORWARD(cl_int, clEnqueueReadBuffer,
        (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void* f, cl_uint g,
         const cl_event* h, cl_event* i),
        (a, b, c, d, e, f, g, h, i))
FORWARD(cl_int, clEnqueueWriteBuffer,
        (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void* f, cl_uint g,
         const cl_event* h, cl_event* i),
        (a, b, c, d, e, f, g, h, i))
FORWARD(void*, clEnqueueMapBuffer,
        (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, cl_uint g,
         const cl_event* h, cl_event* i, cl_int* j),
        (a, b, c, d, e, f, g, h, i, j))
FORWARD_QUIET(clEnqueueUnmapMemObject,
              (cl_command_queue a, cl_mem b, void* c, cl_uint d, const cl_event* e, cl_event* f),
              (a, b, c, d, e, f))
FORWARD(cl_int, clWaitForEvents, (cl_uint a, const cl_event* b), (a, b))
FORWARD(cl_int, clFlush, (cl_command_queue a), (a))
FORWARD_QUIET(clFinish, (cl_command_queue a), (a))
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
