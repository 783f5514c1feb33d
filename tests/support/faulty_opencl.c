/* Stands in for libOpenCL.so.1, forwards to the real one, and misbehaves as the environment says:
 *   FAULT_CALL, FAULT_AT   that function fails from its call with that number, counted from 1
 *   FAULT_EVENT            every event has failed
 *   FAULT_MISCOMPILE       each `>> 32` of a program becomes `>> 31`
 *   FAULT_SOURCES          a folder that gets each program's source, below its options
 *   FAULT_GPU              each device poses as a GPU: a "card", or "integrated" in the processor
 *   FAULT_WORK_ITEMS       no kernel can have more work-items than this
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No function here has more than ten arguments, and all are integers or pointers. */
typedef intptr_t Word;
#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j
#define FORWARD(name) real(#name)(a, b, c, d, e, f, g, h, i, j)
typedef Word (*Function)(PARAMETERS);
enum { kOutOfResources = -5, kExecutionStatus = 0x11D3, kKernelGroupSize = 0x11B0 };
enum { kInvalidGroupSize = -54, kDeviceType = 0x1000, kGpuType = 4, kUnifiedMemory = 0x1035 };

static Function real(const char* name) {
  return (Function)dlsym(dlopen(REAL_LOADER, RTLD_NOW), name);
}

static int fails(const char* name) {
  static _Atomic long calls;
  const char* chosen = getenv("FAULT_CALL");
  if (!chosen || strcmp(chosen, name) != 0 || ++calls < atol(getenv("FAULT_AT"))) return 0;
  fprintf(stderr, "injected a fault\n");
  return 1;
}

#define GIVES_STATUS(name) \
  Word name(PARAMETERS) { return fails(#name) ? kOutOfResources : FORWARD(name); }
#define GIVES_OBJECT(name, status)                 \
  Word name(PARAMETERS) {                          \
    if (!fails(#name)) return FORWARD(name);       \
    if (status) *(int*)(status) = kOutOfResources; \
    return 0;                                      \
  }
#define ONLY_FORWARDS(name) \
  Word name(PARAMETERS) { return FORWARD(name); }
#define COUNTED(kind) ONLY_FORWARDS(clRetain##kind) ONLY_FORWARDS(clRelease##kind)

/* clang-format off */
COUNTED(Device) COUNTED(Context) COUNTED(CommandQueue) COUNTED(MemObject) COUNTED(Program)
COUNTED(Kernel) COUNTED(Event)
GIVES_STATUS(clGetPlatformIDs) GIVES_STATUS(clGetDeviceIDs) GIVES_STATUS(clGetPlatformInfo)
GIVES_STATUS(clGetContextInfo) GIVES_STATUS(clGetCommandQueueInfo)
GIVES_STATUS(clGetMemObjectInfo) GIVES_STATUS(clGetProgramInfo) GIVES_STATUS(clGetProgramBuildInfo)
GIVES_STATUS(clGetEventProfilingInfo) GIVES_STATUS(clSetKernelArg)
GIVES_STATUS(clEnqueueReadBuffer)
GIVES_STATUS(clEnqueueWriteBuffer) GIVES_STATUS(clEnqueueUnmapMemObject)
GIVES_STATUS(clWaitForEvents) GIVES_STATUS(clFlush) GIVES_STATUS(clFinish)
GIVES_OBJECT(clCreateContext, f) GIVES_OBJECT(clCreateCommandQueue, d)
GIVES_OBJECT(clCreateBuffer, e) GIVES_OBJECT(clCreateKernel, c) GIVES_OBJECT(clEnqueueMapBuffer, j)
GIVES_OBJECT(clCreateProgramWithBinary, g)
    /* clang-format on */

    Word clGetEventInfo(PARAMETERS) {
  const Word status = FORWARD(clGetEventInfo);
  if (getenv("FAULT_EVENT") && (int)b == kExecutionStatus && d) *(int*)d = kOutOfResources;
  return status;
}

Word clGetDeviceInfo(PARAMETERS) {
  if (fails("clGetDeviceInfo")) return kOutOfResources;
  const Word status = FORWARD(clGetDeviceInfo);
  const char* pose = getenv("FAULT_GPU");
  if (pose && d && (int)b == kDeviceType) *(uint64_t*)d = kGpuType;
  if (pose && d && (int)b == kUnifiedMemory) *(uint32_t*)d = strcmp(pose, "integrated") == 0;
  return status;
}

Word clGetKernelWorkGroupInfo(PARAMETERS) {
  if (fails("clGetKernelWorkGroupInfo")) return kOutOfResources;
  const Word status = FORWARD(clGetKernelWorkGroupInfo);
  const char* most = getenv("FAULT_WORK_ITEMS");
  if (most && e && (int)c == kKernelGroupSize) *(size_t*)e = atol(most);
  return status;
}

Word clEnqueueNDRangeKernel(PARAMETERS) {
  const char* most = getenv("FAULT_WORK_ITEMS");
  if (most && *(const size_t*)f > (size_t)atol(most)) return kInvalidGroupSize;
  return fails("clEnqueueNDRangeKernel") ? kOutOfResources : FORWARD(clEnqueueNDRangeKernel);
}

static _Thread_local char* source; /* of the last program */

Word clBuildProgram(PARAMETERS) {
  static _Atomic int saved;
  if (getenv("FAULT_SOURCES") && source) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.cl", getenv("FAULT_SOURCES"), ++saved);
    FILE* file = fopen(path, "w");
    fprintf(file, "// %s\n%s", (const char*)d, source);
    fclose(file);
  }
  return fails("clBuildProgram") ? kOutOfResources : FORWARD(clBuildProgram);
}

Word clCreateProgramWithSource(PARAMETERS) {
  if (fails("clCreateProgramWithSource")) {
    *(int*)e = kOutOfResources;
    return 0;
  }
  free(source);
  source = strdup(*(const char**)c);
  for (char* at = source; getenv("FAULT_MISCOMPILE") && (at = strstr(at, ">> 32"));) at[4] = '1';
  c = (Word)&source;
  return FORWARD(clCreateProgramWithSource);
}
