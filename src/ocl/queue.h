// The little of OpenCL that Ramet needs, with Boost.Compute kept out of the headers.
#pragma once

#include "common/phase_times.h"
#include "ocl/launcher.h"

namespace ramet::ocl {

// Host memory that the device reads and writes at full speed, and without holding up the host.
struct PinnedMemory {
  std::shared_ptr<void> owner;
  std::byte* data = nullptr;
  size_t bytes = 0;
};

// An in-order command queue. Those of a device share its context and its compiled programs.
class Queue final : public Launcher {
 public:
  // With `profile`, the device's time for each kernel is added to it. It makes a cl_command_queue
  // unless it is given the caller's.
  Queue(const DeviceInfo& device, PhaseTimes* profile, void* callers = nullptr);
  ~Queue() override;

  const DeviceInfo& device() const override;
  const void* context() const override;
  Buffer allocate(size_t bytes) override;
  Buffer borrow(const void* memory, i64 begin, i64 end, std::string_view name) override;
  using Launcher::kernel;
  Kernel kernel(std::string_view file, std::string_view name, const std::string& defines,
                size_t group_size) override;
  void write(const Buffer& buffer, size_t offset, std::span<const std::byte> from) override;
  void read(const Buffer& buffer, size_t offset, std::span<std::byte> to) override;
  void finish() override;

  PinnedMemory pin(size_t bytes);
  // These return at once. The host memory must be pinned, and left alone until finish().
  void start_write(const Buffer& buffer, size_t offset, std::span<const std::byte> from);
  void start_read(const Buffer& buffer, size_t offset, std::span<std::byte> to);
  void flush() override;
  // Of the device's memory, less what this queue's buffers take.
  size_t free_bytes() const;
  // Goes up with each finish().
  u64 finishes() const;

 private:
  void launch(const Kernel& kernel, size_t groups, std::span<const Argument> arguments) override;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ramet::ocl
