#pragma once

#include <cstring>
#include <span>

#include "ocl/queue.h"

namespace ramet::ocl {

// Carries the small inputs and outputs of some launches in one write and one read:
//
//   | inputs | counters | outputs |
//   |<----- sent ------>|
//            |<--- received ----->|
//
// Kernels take the buffer and an offset.
class Mailbox {
 public:
  explicit Mailbox(Queue& queue) : queue_(queue) {}

  // Begins a new message.
  void clear();

  // Each returns an offset.
  template <typename Items>
  u32 put(const Items& items) {
    const auto bytes = std::as_bytes(std::span(items.data(), items.size()));
    const u32 offset = extend(bytes.size());
    if (!bytes.empty()) std::memcpy(host_.data + offset, bytes.data(), bytes.size());
    sent_end_ = size_;
    return offset;
  }
  u32 put_zeros(size_t bytes);
  u32 reserve_output(size_t bytes) { return extend(bytes); }

  void send();
  // For a message that kernels only read, and that is mostly the same as the last one.
  void send_if_changed();
  // Waits for all queued work, and fetches the bytes from `begin` on.
  void receive(u32 begin) { receive(begin, size()); }
  void receive(u32 begin, u32 end);
  // For received bytes that the host has changed. Another receive() must follow.
  void send_back(u32 begin) {
    queue_.start_write(device_, begin, {host_.data + begin, size_ - begin});
  }

  // The offset of what is put next.
  u32 size() const { return size_; }

  // Valid from send() on.
  const Buffer& buffer() const { return device_; }
  template <typename Item>
  Item* at(u32 offset) const {
    return reinterpret_cast<Item*>(host_.data + offset);
  }

 private:
  u32 extend(size_t bytes);

  Queue& queue_;
  PinnedMemory host_;
  Buffer device_;
  size_t size_ = 0;
  size_t sent_end_ = 0;
  std::vector<std::byte> on_device_;  // as send_if_changed() has left it
  bool was_sent_ = false;
  u64 finishes_at_send_ = 0;
};

}  // namespace ramet::ocl
