#include "ocl/queue.h"

#include <boost/compute/kernel.hpp>

#include <algorithm>
#include <cstring>

#include "common/error.h"
#include "common/parallel.h"
#include "ocl/shared_device.h"

namespace ramet::ocl {
namespace {

constexpr size_t kStagingBytes = size_t{16} << 20;
// Drivers copy smaller transfers well enough themselves.
constexpr size_t kFewestStagedBytes = size_t{4} << 20;

void copy_in_parallel(std::byte* to, const std::byte* from, size_t bytes) {
  parallel_ranges(bytes, size_t{512} << 10, [&](size_t begin, size_t end) {
    std::memcpy(to + begin, from + begin, end - begin);
  });
}

cl_mem memory_of(const Buffer& buffer) { return static_cast<cl_mem>(buffer.handle); }

}  // namespace

struct Queue::State {
  void check(cl_int status, std::string_view step) const { ocl::check(status, info, step); }

  template <typename Work>
  auto guarded(std::string_view step, const Work& work) const {
    try {
      return work();
    } catch (const compute::opencl_error& error) {
      check(error.error_code(), step);
      throw;
    }
  }

  // Where the event of the next command goes, if it is to be timed.
  cl_event* event_for(std::string_view name) {
    if (profile == nullptr) return nullptr;
    return &timed.emplace_back(fmt::format("device: {}", name), compute::event()).second.get();
  }

  std::array<PinnedMemory, 2>& staging() const {
    auto& halves = shared.staging().halves;
    for (PinnedMemory& half : halves) {
      if (half.bytes == 0)
        half = guarded("pinning memory", [&] { return shared.pin(kStagingBytes); });
    }
    return halves;
  }

  DeviceInfo info;
  SharedDevice& shared;
  PhaseTimes* profile;
  compute::command_queue queue;
  std::vector<std::pair<std::string, compute::event>> timed;
  u64 finishes = 0;
};

Queue::Queue(const DeviceInfo& device, PhaseTimes* profile)
    : state_(new State{device, SharedDevice::of(device), profile, {}, {}}) {
  state_->queue = state_->guarded("making a queue", [&] {
    return compute::command_queue(state_->shared.context(), state_->shared.device(),
                                  profile == nullptr ? 0 : CL_QUEUE_PROFILING_ENABLE);
  });
}

Queue::~Queue() { clFinish(state_->queue.get()); }

const DeviceInfo& Queue::device() const { return state_->info; }
u64 Queue::finishes() const { return state_->finishes; }

Buffer Queue::allocate(size_t bytes) {
  if (bytes == 0) return {};
  return state_->guarded(fmt::format("allocating {} bytes", bytes), [&] {
    const auto buffer = std::make_shared<compute::buffer>(state_->shared.context(), bytes);
    return Buffer{buffer, buffer->get(), bytes};
  });
}

PinnedMemory Queue::pin(size_t bytes) {
  PinnedMemory memory =
      state_->guarded("pinning memory", [&] { return state_->shared.pin(bytes); });
  // It must not go while a transfer may still use it.
  const auto wait = [owner = memory.owner, queue = state_->queue](void*) { clFinish(queue.get()); };
  memory.owner = std::shared_ptr<void>(memory.data, wait);
  return memory;
}

Kernel Queue::kernel(std::string_view file, std::string_view name, const std::string& defines,
                     size_t group_size) {
  const std::string options = fmt::format(
      "-cl-std=CL1.2 -w -DRAMET_HAS_DOUBLE={:d} -DRAMET_HAS_INT64_ATOMICS={:d} -DGROUP_SIZE={} {}",
      device().has_fp64, device().has_int64_atomics, group_size, defines);
  return state_->guarded(fmt::format("making the kernel {}", name), [&] {
    const auto kernel =
        std::make_shared<compute::kernel>(state_->shared.program(file, options), std::string(name));
    return Kernel{kernel, kernel->get(), std::string(name), group_size};
  });
}

void Queue::set_bytes(const Kernel& kernel, u32 index, const void* value, size_t size) {
  const cl_int status = clSetKernelArg(static_cast<cl_kernel>(kernel.handle), index, size, value);
  if (status != CL_SUCCESS)
    state_->check(status, fmt::format("setting argument {} of {}", index, kernel.name));
}

void Queue::launch(const Kernel& kernel, size_t groups) {
  const size_t items = groups * kernel.group_size;
  state_->check(clEnqueueNDRangeKernel(state_->queue.get(), static_cast<cl_kernel>(kernel.handle),
                                       1, nullptr, &items, &kernel.group_size, 0, nullptr,
                                       state_->event_for(kernel.name)),
                kernel.name);
}

void Queue::start_write(const Buffer& buffer, size_t offset, std::span<const std::byte> from) {
  if (from.empty()) return;
  state_->check(
      clEnqueueWriteBuffer(state_->queue.get(), memory_of(buffer), CL_FALSE, offset, from.size(),
                           from.data(), 0, nullptr, state_->event_for("writes")),
      "writing to the device");
}

void Queue::start_read(const Buffer& buffer, size_t offset, std::span<std::byte> to) {
  if (to.empty()) return;
  state_->check(clEnqueueReadBuffer(state_->queue.get(), memory_of(buffer), CL_FALSE, offset,
                                    to.size(), to.data(), 0, nullptr, state_->event_for("reads")),
                "reading from the device");
}

void Queue::finish() {
  state_->check(clFinish(state_->queue.get()), "running the queued kernels");
  ++state_->finishes;
  for (const auto& timed : std::exchange(state_->timed, {})) {
    const auto duration = state_->guarded(
        "profiling", [&] { return timed.second.duration<std::chrono::nanoseconds>(); });
    state_->profile->add(timed.first, static_cast<double>(duration.count()) * 1e-9);
  }
}

void Queue::write(const Buffer& buffer, size_t offset, std::span<const std::byte> from) {
  if (from.size() < kFewestStagedBytes || device().shares_memory) {
    start_write(buffer, offset, from);
    return finish();
  }
  const std::lock_guard lock(state_->shared.staging().mutex);
  for (size_t done = 0, turn = 0; done < from.size(); done += kStagingBytes, ++turn) {
    const std::span half(state_->staging()[turn % 2].data,
                         std::min(kStagingBytes, from.size() - done));
    copy_in_parallel(half.data(), &from[done], half.size());
    finish();
    start_write(buffer, offset + done, half);
    state_->check(clFlush(state_->queue.get()), "writing to the device");
  }
  finish();
}

void Queue::read(const Buffer& buffer, size_t offset, std::span<std::byte> to) {
  if (to.size() < kFewestStagedBytes || device().shares_memory) {
    start_read(buffer, offset, to);
    return finish();
  }
  const std::lock_guard lock(state_->shared.staging().mutex);
  const auto half_at = [&](size_t done) {
    return std::span(state_->staging()[done / kStagingBytes % 2].data,
                     std::min(kStagingBytes, to.size() - done));
  };
  start_read(buffer, offset, half_at(0));
  for (size_t done = 0; done < to.size(); done += kStagingBytes) {
    finish();
    if (const size_t next = done + kStagingBytes; next < to.size()) {
      start_read(buffer, offset + next, half_at(next));
      state_->check(clFlush(state_->queue.get()), "reading from the device");
    }
    copy_in_parallel(&to[done], half_at(done).data(), half_at(done).size());
  }
}

DeviceInfo capped_device(const Config& config) {
  DeviceInfo device = choose_device(config);
  for (const std::string& capability : config.gpu_disable) {
    (capability == "fp64" ? device.has_fp64 : device.has_int64_atomics) = false;
  }
  device.local_bytes =
      std::min(device.local_bytes, static_cast<size_t>(config.gpu_max_local_memory_kb) << 10);
  device.group_size = std::min<size_t>(device.group_size, config.gpu_max_work_group_size);
  return device;
}

}  // namespace ramet::ocl
