#include "ocl/shared_device.h"

#include <deque>

#include "common/embedded_source.h"
#include "common/error.h"
#include "ocl/disk_cache.h"
#include "ocl/loader.h"

namespace ramet::ocl {
namespace {

// Not through Boost.Compute, which prints the log instead of handing it over.
cl_int try_to_build(const compute::program& program, const std::string& options) {
  return clBuildProgram(program.get(), 0, nullptr, options.c_str(), nullptr, nullptr);
}

}  // namespace

void check(cl_int status, const DeviceInfo& device, std::string_view step) {
  if (status == CL_SUCCESS) return;
  const bool is_full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES;
  fail(ErrorKind::kDevice, "{}: {} failed: {} (OpenCL status {}){}", device.name, step,
       compute::opencl_error::to_string(status), status,
       is_full ? ". If other jobs share the device's memory, set gpu_memory_limit_mb" : "");
}

std::shared_ptr<SharedDevice> SharedDevice::of(const DeviceInfo& info, cl_context callers) {
  constexpr size_t kKeptOfCallers = 4;
  using Entry = std::pair<std::pair<void*, cl_context>, std::shared_ptr<SharedDevice>>;
  static std::mutex mutex;
  static auto* const lists = new std::array<std::deque<Entry>, 2>();
  refuse_if_inherited();
  const std::lock_guard lock(mutex);
  std::deque<Entry>& list = (*lists)[callers == nullptr ? 0 : 1];
  const std::pair key(info.handle, callers);
  if (const auto found = std::ranges::find(list, key, &Entry::first); found != list.end())
    return found->second;
  if (callers != nullptr && list.size() == kKeptOfCallers) list.pop_front();
  try {
    list.emplace_back(key, std::shared_ptr<SharedDevice>(new SharedDevice(info, callers)));
  } catch (const compute::opencl_error& error) {
    check(error.error_code(), info, "making a context");
  }
  return list.back().second;
}

SharedDevice::SharedDevice(const DeviceInfo& info, cl_context callers)
    : info_(info),
      device_(static_cast<cl_device_id>(info.handle)),
      context_(callers == nullptr ? compute::context(device_) : compute::context(callers)),
      mapping_queue_(context_, device_) {}

compute::program SharedDevice::build(std::string_view file, const std::string& options) {
  const std::string source = kernel_source(file);
  const std::string subject = options + '\n' + source;
  // A binary is of one device.
  const bool is_cached = context_.get_devices().size() == 1;
  if (const auto binary = is_cached ? load_cached(info_, subject) : std::nullopt) {
    const size_t size = binary->size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary->data());
    compute::program program(
        clCreateProgramWithBinary(context_, 1, &device_.get(), &size, &bytes, nullptr, nullptr),
        false);
    if (program.get() != nullptr && try_to_build(program, options) == CL_SUCCESS) return program;
  }

  compute::program program = compute::program::create_with_source(source, context_);
  const cl_int status = try_to_build(program, options);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail(ErrorKind::kDevice, "{}: the driver cannot compile {} {}:\n{}", info_.name, file, options,
         program.build_log());
  }
  check(status, info_, fmt::format("compiling {}", file));
  // Drivers for CPUs have caches of their own, and compile all over again to give a binary.
  if (is_cached && (info_.kind != DeviceKind::kCpu || std::getenv("RAMET_CACHE_DIR") != nullptr)) {
    const std::vector<unsigned char> binary = program.binary();
    store_cached(info_, subject, std::string(binary.begin(), binary.end()));
  }
  return program;
}

compute::program SharedDevice::program(std::string_view file, const std::string& options) {
  const std::string key = fmt::format("{} {}", file, options);
  {
    const std::lock_guard lock(programs_mutex_);
    if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  }
  const compute::program program = build(file, options);
  const std::lock_guard lock(programs_mutex_);
  return programs_.emplace(key, program).first->second;
}

PinnedMemory SharedDevice::pin(size_t bytes) {
  constexpr size_t kLargestSpareBlock = size_t{4} << 20;
  constexpr size_t kMostSpareBytes = size_t{64} << 20;
  if (bytes > kLargestSpareBlock) return pin_new(bytes);
  PinnedMemory block;
  {
    const std::lock_guard lock(spare_->mutex);
    if (auto found = spare_->blocks.extract(bytes)) {
      block = std::move(found.mapped());
      spare_->bytes -= bytes;
    }
  }
  if (block.bytes == 0) block = pin_new(bytes);
  const auto put_back = [block, spare = spare_](void*) {
    const std::lock_guard lock(spare->mutex);
    if (spare->bytes + block.bytes > kMostSpareBytes) return;
    spare->bytes += block.bytes;
    spare->blocks.emplace(block.bytes, block);
  };
  return {std::shared_ptr<void>(block.data, put_back), block.data, bytes};
}

PinnedMemory SharedDevice::pin_new(size_t bytes) {
  const compute::buffer buffer(context_, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
  void* data = mapping_queue_.enqueue_map_buffer(buffer, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
  const auto unmap = [buffer, queue = mapping_queue_](void* mapped) {
    clEnqueueUnmapMemObject(queue.get(), buffer.get(), mapped, 0, nullptr, nullptr);
    clFinish(queue.get());
  };
  return {std::shared_ptr<void>(data, unmap), static_cast<std::byte*>(data), bytes};
}

}  // namespace ramet::ocl
