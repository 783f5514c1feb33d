#pragma once

#include <boost/compute/command_queue.hpp>
#include <boost/compute/program.hpp>

#include <array>
#include <map>
#include <mutex>

#include "ocl/queue.h"

namespace ramet::ocl {

namespace compute = boost::compute;

// Throws an Error unless the status is CL_SUCCESS.
void check(cl_int status, const DeviceInfo& device, std::string_view step);

// What all queues of a context share, since it is slow to make. Ours live to the end of the
// process: drivers crash when their objects are released after their own shutdown.
class SharedDevice {
 public:
  // In our own context, or in a caller's. Of those, only the latest few are kept.
  static std::shared_ptr<SharedDevice> of(const DeviceInfo& info, cl_context callers = nullptr);

  const compute::device& device() const { return device_; }
  const compute::context& context() const { return context_; }
  compute::program program(std::string_view file, const std::string& options);
  // Small blocks are used again, since pinning one takes as long as growing a small tree.
  PinnedMemory pin(size_t bytes);

  // Two pinned buffers for large transfers: one is copied to while the other crosses the bus.
  struct Staging {
    std::mutex mutex;
    std::array<PinnedMemory, 2> halves;
  };
  Staging& staging() { return staging_; }

 private:
  SharedDevice(const DeviceInfo& info, cl_context callers);
  compute::program build(std::string_view file, const std::string& options);
  PinnedMemory pin_new(size_t bytes);

  struct SpareMemory {
    std::mutex mutex;
    std::multimap<size_t, PinnedMemory> blocks;  // by size
    size_t bytes = 0;
  };

  DeviceInfo info_;
  compute::device device_;
  compute::context context_;
  compute::command_queue mapping_queue_;
  std::mutex programs_mutex_;
  std::map<std::string, compute::program> programs_;
  Staging staging_;
  std::shared_ptr<SpareMemory> spare_ = std::make_shared<SpareMemory>();
};

}  // namespace ramet::ocl
