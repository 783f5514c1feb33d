#include "ocl/queue.h"

#include <boost/compute/kernel.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "common/error.h"
#include "common/lasting_memory.h"
#include "common/parallel.h"
#include "common/phase_times.h"
#include "ocl/known_answers.h"
#include "ocl/loader.h"
#include "ocl/shared_device.h"

namespace ramet::ocl {
namespace {

constexpr size_t kStagingBytes = size_t{16} << 20;
// Drivers copy smaller transfers well enough themselves.
constexpr size_t kFewestStagedBytes = size_t{4} << 20;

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

  // Where the event of the next command goes. Reads always have one: if a command fails, so do
  // those that wait for it, and only an event is sure to show that.
  cl_event* event_for(std::string_view name, bool is_read = false) {
    if (!is_profiled && !is_read) return nullptr;
    return &events.emplace_back(name, compute::event()).second.get();
  }

  // Of a transfer of `bytes`. Pieces take turns in the two halves of the staging memory.
  std::span<std::byte> piece_at(size_t done, size_t bytes) const {
    PinnedMemory& half = shared->staging().halves[done / kStagingBytes % 2];
    if (half.bytes == 0) {
      half = guarded("pinning memory", [&] { return shared->pin(kStagingBytes); });
      if (!is_callers) note_lasting_memory({half.data, half.bytes});
    }
    return {half.data, std::min(kStagingBytes, bytes - done)};
  }

  DeviceInfo info;
  bool is_profiled;
  bool is_callers;
  DeviceSession* session = nullptr;
  std::shared_ptr<SharedDevice> shared{};
  compute::command_queue queue{};
  std::vector<std::pair<std::string, compute::event>> events{};
  std::shared_ptr<std::atomic<size_t>> used_bytes = std::make_shared<std::atomic<size_t>>();
  std::map<std::string, Kernel> kernels{};
  size_t most_bytes = SIZE_MAX;
  u64 finishes = 0;
};

Queue::Queue(const DeviceInfo& device, bool is_profiled, void* callers)
    : state_(new State{device, is_profiled, callers != nullptr}) {
  state_->guarded("making a queue", [&] {
    if (callers != nullptr) {
      state_->queue = compute::command_queue(static_cast<cl_command_queue>(callers));
      state_->shared = SharedDevice::of(device, state_->queue.get_context());
      return;
    }
    state_->shared = SharedDevice::of(device);
    state_->queue = compute::command_queue(state_->shared->context(), state_->shared->device(),
                                           is_profiled ? CL_QUEUE_PROFILING_ENABLE : 0);
  });
  state_->session = &DeviceSession::of(device);
  check_if_new(*this);
}

Queue::~Queue() { clFinish(state_->queue.get()); }

const DeviceInfo& Queue::device() const { return state_->info; }
u64 Queue::finishes() const { return state_->finishes; }

const void* Queue::context() const { return state_->shared->context().get(); }

DeviceSession& Queue::session() const { return *state_->session; }

size_t Queue::free_bytes() const {
  const size_t used = *state_->used_bytes;
  return std::min(session().free_bytes(), std::max(state_->most_bytes, used) - used);
}

void Queue::set_share(size_t bytes) { state_->most_bytes = *state_->used_bytes + bytes; }

Buffer Queue::allocate(size_t bytes) {
  if (bytes == 0) return {};
  if (bytes > device().largest_buffer()) {
    fail(ErrorKind::kDevice, "{}: the job needs a buffer of {} bytes, but the largest can have {}",
         device().name, bytes, device().largest_buffer());
  }
  session().take(bytes);
  cl_int status = CL_SUCCESS;
  cl_mem memory =
      clCreateBuffer(state_->shared->context(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
  *state_->used_bytes += bytes;
  const auto release = [bytes, used = state_->used_bytes, &session = session()](cl_mem made) {
    // A forked child may drop a dataset whose bins are on the device, but the driver would hang.
    if (made != nullptr && !is_inherited()) clReleaseMemObject(made);
    *used -= bytes;
    session.give_back(bytes);
  };
  Buffer buffer{std::shared_ptr<_cl_mem>(memory, release), memory, bytes};
  if (status != CL_SUCCESS) state_->check(status, fmt::format("allocating {} bytes", bytes));
  return buffer;
}

Buffer Queue::borrow(const void* memory, i64 begin, i64 end, std::string_view name) {
  return state_->guarded(fmt::format("looking at {}", name), [&] {
    const compute::buffer buffer(static_cast<cl_mem>(const_cast<void*>(memory)));
    if (buffer.get_context().get() != context())
      fail(ErrorKind::kArgument, "{} is in the memory of another device or context than the queue",
           name);
    if (begin < 0 || static_cast<size_t>(end) > buffer.size()) {
      fail(ErrorKind::kArgument, "{} takes bytes {} to {} of a buffer of {}", name, begin, end,
           buffer.size());
    }
    return Buffer{nullptr, buffer.get(), buffer.size()};
  });
}

PinnedMemory Queue::pin(size_t bytes) {
  PinnedMemory memory =
      state_->guarded("pinning memory", [&] { return state_->shared->pin(bytes); });
  // It must not go while a transfer may still use it.
  const auto wait = [owner = memory.owner, queue = state_->queue](void*) { clFinish(queue.get()); };
  memory.owner = std::shared_ptr<void>(memory.data, wait);
  return memory;
}

Kernel Queue::kernel(std::string_view file, std::string_view name, const std::string& defines,
                     size_t group_size) {
  const Kernel& made = build(file, name, defines, group_size);
  // Mesa adds up the local memory of all kernels of the program.
  if (made.local_bytes > device().local_bytes && device().platform != "rusticl") {
    fail(ErrorKind::kDevice, "{}: the kernel {} needs {} bytes of local memory, but there are {}",
         device().name, name, made.local_bytes, device().local_bytes);
  }
  return made;
}

Kernel Queue::kernel_up_to(std::string_view file, std::string_view name, const std::string& defines,
                           size_t wanted) {
  // A kernel that needs many registers may allow fewer work-items than its device does. But
  // NVIDIA's driver says 256 of every kernel and Mesa 22 says 32, and both run more. So the answer
  // only ever lowers a size to the one that all kernels have.
  const auto fits = [&](const Kernel& built) {
    return (built.group_size <= built.most_items || device().vendor == Vendor::kNvidia) &&
           built.local_bytes <= device().local_bytes;
  };
  size_t size = std::bit_floor(std::min(wanted, device().group_size));
  while (size > kGroupSize && !fits(build(file, name, defines, size))) size /= 2;
  return kernel(file, name, defines, size);
}

const Kernel& Queue::build(std::string_view file, std::string_view name, const std::string& defines,
                           size_t group_size) {
  Kernel& made = state_->kernels[fmt::format("{} {} {}", name, group_size, defines)];
  if (made.owner) return made;
  const std::string options =
      fmt::format("-cl-std=CL1.2 -w {} {}", device_defines(device(), group_size), defines);
  return made = state_->guarded(fmt::format("making the kernel {}", name), [&] {
    const auto kernel = std::make_shared<compute::kernel>(state_->shared->program(file, options),
                                                          std::string(name));
    return Kernel{
        kernel,
        kernel->get(),
        std::string(name),
        group_size,
        kernel->get_work_group_info<size_t>(state_->shared->device(), CL_KERNEL_WORK_GROUP_SIZE),
        kernel->get_work_group_info<cl_ulong>(state_->shared->device(), CL_KERNEL_LOCAL_MEM_SIZE)};
  });
}

void Queue::launch(const Kernel& kernel, size_t groups, std::span<const Argument> arguments) {
  for (u32 index = 0; index < arguments.size(); ++index) {
    const cl_int status = clSetKernelArg(static_cast<cl_kernel>(kernel.handle), index,
                                         arguments[index].size, arguments[index].value);
    if (status != CL_SUCCESS)
      state_->check(status, fmt::format("setting argument {} of {}", index, kernel.name));
  }
  const size_t items = groups * kernel.group_size;
  const cl_int status = clEnqueueNDRangeKernel(
      state_->queue.get(), static_cast<cl_kernel>(kernel.handle), 1, nullptr, &items,
      &kernel.group_size, 0, nullptr, state_->event_for(kernel.name));
  if (status == CL_INVALID_WORK_GROUP_SIZE) {
    fail(ErrorKind::kDevice, "{}: the kernel {} needs {} work-items, but can have {}",
         device().name, kernel.name, kernel.group_size, kernel.most_items);
  }
  state_->check(status, kernel.name);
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
  state_->check(
      clEnqueueReadBuffer(state_->queue.get(), memory_of(buffer), CL_FALSE, offset, to.size(),
                          to.data(), 0, nullptr, state_->event_for("reads", true)),
      "reading from the device");
}

void Queue::flush() { state_->check(clFlush(state_->queue.get()), "starting the queued work"); }

void Queue::finish() {
  refuse_if_inherited();
  const auto events = std::exchange(state_->events, {});
  state_->check(clFinish(state_->queue.get()), "running the queued kernels");
  ++state_->finishes;
  for (const auto& entry : events) {
    const compute::event& event = entry.second;
    if (event.get() == nullptr) continue;  // its command was refused
    state_->guarded(entry.first, [&] {
      state_->check(std::min(event.status(), 0), entry.first);
      if (!state_->is_profiled) return;
      const auto nanoseconds = event.duration<std::chrono::nanoseconds>().count();
      add_phase_time("device: " + entry.first, static_cast<double>(nanoseconds) * 1e-9);
    });
  }
}

void Queue::write(const Buffer& buffer, size_t offset, std::span<const std::byte> from) {
  if (from.empty()) return;
  if (from.size() < kFewestStagedBytes || device().shares_memory) {
    session().count_upload(from.size());
    start_write(buffer, offset, from);
    return finish();
  }
  write_pieces(buffer, offset, from.size(), [&](size_t done, std::span<std::byte> piece) {
    copy_in_parallel(piece.data(), &from[done], piece.size());
  });
}

void Queue::read(const Buffer& buffer, size_t offset, std::span<std::byte> to) {
  if (to.size() < kFewestStagedBytes || device().shares_memory) {
    start_read(buffer, offset, to);
    return finish();
  }
  read_pieces(buffer, offset, to.size(), [&](size_t done, std::span<const std::byte> piece) {
    copy_in_parallel(&to[done], piece.data(), piece.size());
  });
}

void Queue::write_pieces(const Buffer& buffer, size_t offset, size_t bytes, FillPiece fill) {
  session().count_upload(bytes);
  const std::lock_guard lock(state_->shared->staging().mutex);
  for (size_t done = 0; done < bytes; done += kStagingBytes) {
    const std::span<std::byte> piece = state_->piece_at(done, bytes);
    fill(done, piece);
    finish();
    start_write(buffer, offset + done, piece);
    flush();
  }
  finish();
}

void Queue::read_pieces(const Buffer& buffer, size_t offset, size_t bytes, TakePiece take) {
  const std::lock_guard lock(state_->shared->staging().mutex);
  start_read(buffer, offset, state_->piece_at(0, bytes));
  for (size_t done = 0; done < bytes; done += kStagingBytes) {
    finish();
    if (const size_t next = done + kStagingBytes; next < bytes) {
      start_read(buffer, offset + next, state_->piece_at(next, bytes));
      flush();
    }
    take(done, state_->piece_at(done, bytes));
  }
}

std::unique_ptr<Launcher> open_queue(const DeviceInfo& device) {
  return std::make_unique<Queue>(device);
}

std::unique_ptr<Launcher> borrow_queue(void* command_queue, const Config& config) {
  const std::vector<DeviceInfo>& devices = list_devices().devices;
  const auto ask = [&](cl_command_queue_info what, auto answer) {
    const cl_int status = clGetCommandQueueInfo(static_cast<cl_command_queue>(command_queue), what,
                                                sizeof(answer), &answer, nullptr);
    if (status != CL_SUCCESS) fail(ErrorKind::kArgument, "the queue is no cl_command_queue");
    return answer;
  };
  if ((ask(CL_QUEUE_PROPERTIES, cl_bitfield{}) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    fail(ErrorKind::kArgument, "the queue must run its commands in order");
  const auto device =
      std::ranges::find(devices, ask(CL_QUEUE_DEVICE, DeviceInfo().handle), &DeviceInfo::handle);
  if (device == devices.end() || !device->is_usable)
    fail(ErrorKind::kDevice, "the queue's device is a sub-device, or lacks OpenCL C 1.2");
  return std::make_unique<Queue>(capped(*device, DeviceSettings(config)), false, command_queue);
}

}  // namespace ramet::ocl
