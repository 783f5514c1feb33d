// The little of OpenCL that Ramet needs, with Boost.Compute kept out of the headers.
#pragma once

#include "common/byte_pieces.h"
#include "ocl/device_session.h"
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
  // With `is_profiled`, the device's time for each kernel goes into the phase times. It makes a
  // cl_command_queue unless it is given the caller's.
  explicit Queue(const DeviceInfo& device, bool is_profiled = false, void* callers = nullptr);
  ~Queue() override;

  const DeviceInfo& device() const override;
  const void* context() const override;
  Buffer allocate(size_t bytes) override;
  Buffer borrow(const void* memory, i64 begin, i64 end, std::string_view name) override;
  using Launcher::kernel;
  Kernel kernel(std::string_view file, std::string_view name, const std::string& defines,
                size_t group_size) override;
  // With the largest group size up to `wanted` that the built kernel allows.
  Kernel kernel_up_to(std::string_view file, std::string_view name, const std::string& defines,
                      size_t wanted);
  void write(const Buffer& buffer, size_t offset, std::span<const std::byte> from) override;
  void read(const Buffer& buffer, size_t offset, std::span<std::byte> to) override;
  void finish() override;

  // Through pinned memory. While the caller works on one piece, another crosses the bus.
  void write_pieces(const Buffer& buffer, size_t offset, size_t bytes, FillPiece fill);
  void read_pieces(const Buffer& buffer, size_t offset, size_t bytes, TakePiece take);

  PinnedMemory pin(size_t bytes);
  // These return at once. The host memory must be pinned, and left alone until finish().
  void start_write(const Buffer& buffer, size_t offset, std::span<const std::byte> from);
  void start_read(const Buffer& buffer, size_t offset, std::span<std::byte> to);
  void flush() override;
  DeviceSession& session() const;
  // What is left of the session's budget, or of this queue's share of it.
  size_t free_bytes() const override;
  // Leaves this queue so many more bytes, since the others are promised to other queues.
  void set_share(size_t bytes);
  // Goes up with each finish().
  u64 finishes() const;

 private:
  // Without checking its limits.
  const Kernel& build(std::string_view file, std::string_view name, const std::string& defines,
                      size_t group_size);
  void launch(const Kernel& kernel, size_t groups, std::span<const Argument> arguments) override;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ramet::ocl
