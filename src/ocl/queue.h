// The little of OpenCL that Ramet needs, with Boost.Compute kept out of the headers.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/phase_times.h"
#include "ocl/devices.h"

namespace ramet::ocl {

// Device memory. Copies share it. An empty one reaches a kernel as a null pointer.
struct Buffer {
  std::shared_ptr<void> owner;
  void* handle = nullptr;
  size_t bytes = 0;
};

// Host memory that the device reads and writes at full speed, and without holding up the host.
struct PinnedMemory {
  std::shared_ptr<void> owner;
  std::byte* data = nullptr;
  size_t bytes = 0;
};

struct Kernel {
  std::shared_ptr<void> owner;
  void* handle = nullptr;
  std::string name;
  size_t group_size = 0;
};

// An in-order command queue, for one thread at a time. Queues of a device share its context and its
// compiled programs. Every failure is an Error that names the device and the step.
class Queue {
 public:
  // With `profile`, the device's time for each kernel is added to it.
  Queue(const DeviceInfo& device, PhaseTimes* profile);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // What the device has, less what the parameters take away.
  const DeviceInfo& device() const;

  Buffer allocate(size_t bytes);
  PinnedMemory pin(size_t bytes);
  // From a file in ocl/kernels. `defines` are compiler options.
  Kernel kernel(std::string_view file, std::string_view name, const std::string& defines,
                size_t group_size = 256);

  template <typename... Arguments>
  void run(const Kernel& kernel, size_t groups, const Arguments&... arguments) {
    if (groups == 0) return;
    u32 index = 0;
    (set_argument(kernel, index++, arguments), ...);
    launch(kernel, groups);
  }

  // These return at once. The host memory must be pinned, and left alone until finish().
  void start_write(const Buffer& buffer, size_t offset, std::span<const std::byte> from);
  void start_read(const Buffer& buffer, size_t offset, std::span<std::byte> to);
  void finish();
  // Goes up with each finish().
  u64 finishes() const;

  // For any host memory; they return when it is done with.
  void write(const Buffer& buffer, size_t offset, std::span<const std::byte> from);
  void read(const Buffer& buffer, size_t offset, std::span<std::byte> to);

  template <typename Items>
  Buffer upload(const Items& items) {
    const auto bytes = std::as_bytes(std::span(items.data(), items.size()));
    Buffer buffer = allocate(bytes.size());
    write(buffer, 0, bytes);
    return buffer;
  }

 private:
  void set_argument(const Kernel& kernel, u32 index, const Buffer& buffer) {
    set_bytes(kernel, index, &buffer.handle, sizeof(buffer.handle));
  }
  template <typename Value>
  void set_argument(const Kernel& kernel, u32 index, const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value>);
    set_bytes(kernel, index, &value, sizeof(value));
  }
  void set_bytes(const Kernel& kernel, u32 index, const void* value, size_t size);
  void launch(const Kernel& kernel, size_t groups);

  struct State;
  std::unique_ptr<State> state_;
};

// The device that the config picks, with its `gpu_disable` and `gpu_max_*` caps applied.
DeviceInfo capped_device(const Config& config);

}  // namespace ramet::ocl
