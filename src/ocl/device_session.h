#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "ocl/devices.h"

namespace ramet::ocl {

// One budget of device memory, for all queues of the process that have the same device and the same
// `gpu_memory_limit_mb`. It also keeps uploads between training calls, for as long as there is
// room.
class DeviceSession {
 public:
  // Something on the device that the session may drop whenever nobody is using it. Whoever wants it
  // kept holds this; it goes when they let go.
  class Kept {
    friend class DeviceSession;
    const DeviceSession* session = nullptr;
    std::shared_ptr<const void> item;
    size_t bytes = 0;
  };

  // Sessions last to the end of the process.
  static DeviceSession& of(const DeviceInfo& device);

  // With what could be dropped.
  size_t free_bytes() const;
  // Throws if the budget is spent.
  void take(size_t bytes);
  void give_back(size_t bytes) { used_bytes_ -= bytes; }

  std::shared_ptr<Kept> keep(std::shared_ptr<const void> item, size_t bytes);
  // Null if it was dropped, or is another session's.
  template <typename Item>
  std::shared_ptr<const Item> find(const std::shared_ptr<Kept>& kept) const {
    if (!kept || kept->session != this) return nullptr;
    const std::lock_guard lock(mutex_);
    return std::static_pointer_cast<const Item>(kept->item);
  }

  // So far, apart from the descriptions of work in mailboxes.
  u64 uploaded_bytes() const { return uploaded_bytes_; }
  void count_upload(size_t bytes) { uploaded_bytes_ += bytes; }
  size_t peak_bytes() const { return peak_bytes_; }

 private:
  explicit DeviceSession(DeviceInfo device) : device_(std::move(device)) {}

  // These need the mutex.
  size_t idle_bytes() const;
  // The oldest first, until no more than `most_bytes` are left.
  void drop_idle(size_t most_bytes);

  DeviceInfo device_;
  std::atomic<size_t> used_bytes_ = 0;
  std::atomic<size_t> peak_bytes_ = 0;
  std::atomic<u64> uploaded_bytes_ = 0;
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<Kept>> kept_;
};

}  // namespace ramet::ocl
