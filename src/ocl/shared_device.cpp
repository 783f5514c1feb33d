#include "ocl/shared_device.h"

#include <unistd.h>

#include "common/error.h"
#include "ocl/kernel_source.h"

namespace ramet::ocl {

void check(cl_int status, const DeviceInfo& device, std::string_view step) {
  if (status == CL_SUCCESS) return;
  const bool is_full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES;
  fail(ErrorKind::kDevice, "{}: {} failed: {} (OpenCL status {}){}", device.name, step,
       compute::opencl_error::to_string(status), status,
       is_full ? ". If the device is out of memory, lower histogram_pool_size or max_bin" : "");
}

SharedDevice& SharedDevice::of(const DeviceInfo& info) {
  static std::mutex mutex;
  static auto* const devices = new std::map<void*, SharedDevice*>();
  static const pid_t owner = getpid();
  if (getpid() != owner) {
    fail(ErrorKind::kDevice, "OpenCL cannot be used in a process forked after its parent used it");
  }
  const std::lock_guard lock(mutex);
  SharedDevice*& shared = (*devices)[info.handle];
  try {
    if (shared == nullptr) shared = new SharedDevice(info);
  } catch (const compute::opencl_error& error) {
    check(error.error_code(), info, "making a context");
  }
  return *shared;
}

SharedDevice::SharedDevice(const DeviceInfo& info)
    : info_(info),
      device_(static_cast<cl_device_id>(info.handle)),
      context_(device_),
      mapping_queue_(context_, device_) {}

compute::program SharedDevice::program(std::string_view file, const std::string& options) {
  const std::string key = fmt::format("{} {}", file, options);
  {
    const std::lock_guard lock(programs_mutex_);
    if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  }
  compute::program program = compute::program::create_with_source(kernel_source(file), context_);
  // Not through Boost.Compute, which prints the log instead of handing it over.
  const cl_int status =
      clBuildProgram(program.get(), 0, nullptr, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail(ErrorKind::kDevice, "{}: the driver cannot compile {}:\n{}", info_.name, key,
         program.build_log());
  }
  check(status, info_, "compiling " + key);
  const std::lock_guard lock(programs_mutex_);
  return programs_.emplace(key, program).first->second;
}

PinnedMemory SharedDevice::pin(size_t bytes) {
  const compute::buffer buffer(context_, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
  void* data = mapping_queue_.enqueue_map_buffer(buffer, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
  const auto unmap = [buffer, queue = mapping_queue_](void* mapped) {
    clEnqueueUnmapMemObject(queue.get(), buffer.get(), mapped, 0, nullptr, nullptr);
    clFinish(queue.get());
  };
  return {std::shared_ptr<void>(data, unmap), static_cast<std::byte*>(data), bytes};
}

}  // namespace ramet::ocl
