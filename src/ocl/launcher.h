#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "ocl/devices.h"

namespace ramet::ocl {

// Device memory. Copies share it. An empty one reaches a kernel as a null pointer.
struct Buffer {
  std::shared_ptr<void> owner;
  void* handle = nullptr;
  size_t bytes = 0;
};

struct Kernel {
  std::shared_ptr<void> owner;
  void* handle = nullptr;
  std::string name;
  size_t group_size = 0;
  // As the driver reports them for the built kernel.
  size_t most_items = SIZE_MAX;
  size_t local_bytes = 0;
};

// Runs the kernels of ocl/kernels in order, for one thread at a time. Every failure is an Error
// that names the device and the step.
class Launcher {
 public:
  Launcher() = default;
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  virtual ~Launcher() = default;

  // What the device has, less what the parameters take away.
  virtual const DeviceInfo& device() const = 0;
  // Launchers of one context can use each other's buffers and kernels.
  virtual const void* context() const = 0;

  virtual Buffer allocate(size_t bytes) = 0;
  // A caller's memory, of which the bytes from `begin` to `end` are to be used. Throws unless they
  // are this device's. `name` is for messages.
  virtual Buffer borrow(const void* memory, i64 begin, i64 end, std::string_view name) = 0;
  // `defines` are compiler options.
  virtual Kernel kernel(std::string_view file, std::string_view name, const std::string& defines,
                        size_t group_size) = 0;
  Kernel kernel(std::string_view file, std::string_view name, const std::string& defines = "") {
    return kernel(file, name, defines, kGroupSize);
  }

  template <typename... Arguments>
  void run(const Kernel& kernel, size_t groups, const Arguments&... arguments) {
    const Argument list[] = {argument_of(arguments)...};
    if (groups > 0) launch(kernel, groups, list);
  }
  // Sets the queued work going.
  virtual void flush() {}
  virtual void finish() = 0;

  // For any host memory; they return when it is done with.
  virtual void write(const Buffer& buffer, size_t offset, std::span<const std::byte> from) = 0;
  virtual void read(const Buffer& buffer, size_t offset, std::span<std::byte> to) = 0;

  // What can still be allocated, as far as Ramet knows.
  virtual size_t free_bytes() const { return device().memory_bytes; }

  template <typename Items>
  Buffer upload(const Items& items) {
    const auto bytes = std::as_bytes(std::span(items.data(), items.size()));
    Buffer buffer = allocate(bytes.size());
    write(buffer, 0, bytes);
    return buffer;
  }
  // Replaces a buffer that is too small, without its contents.
  const Buffer& reserve(Buffer& buffer, size_t bytes) {
    if (buffer.bytes >= bytes) return buffer;
    buffer = {};
    return buffer = allocate(bytes);
  }

  // What every device allows.
  static constexpr size_t kGroupSize = 256;

 protected:
  struct Argument {
    const void* value;
    size_t size;
  };
  virtual void launch(const Kernel& kernel, size_t groups, std::span<const Argument> arguments) = 0;

 private:
  static Argument argument_of(const Buffer& buffer) { return {&buffer.handle, sizeof(void*)}; }
  template <typename Value>
  static Argument argument_of(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value>);
    return {&value, sizeof(value)};
  }
};

std::unique_ptr<Launcher> open_queue(const DeviceInfo& device);
// A caller's cl_command_queue, in the caller's context.
std::unique_ptr<Launcher> borrow_queue(void* command_queue, const Config& config);

}  // namespace ramet::ocl
