#include "ocl/device_session.h"

#include <algorithm>

#include "common/error.h"

namespace ramet::ocl {
namespace {

std::atomic<bool> has_session = false;

}  // namespace

DeviceSession& DeviceSession::of(const DeviceInfo& device) {
  static std::mutex mutex;
  static auto* const sessions = new std::vector<DeviceSession*>();
  const std::lock_guard lock(mutex);
  DeviceSession* found = nullptr;
  for (DeviceSession* session : *sessions) {
    if (session->device_.handle != device.handle) continue;
    if (session->device_.memory_bytes == device.memory_bytes) {
      found = session;
    } else {
      // Its budget is another, but the memory is the same.
      const std::lock_guard other_lock(session->mutex_);
      session->drop_idle(0);
    }
  }
  has_session = true;
  return found != nullptr ? *found : *sessions->emplace_back(new DeviceSession(device));
}

bool is_any_device_open() { return has_session; }

size_t DeviceSession::idle_bytes() const {
  size_t bytes = 0;
  for (const std::weak_ptr<Kept>& entry : kept_) {
    if (const auto kept = entry.lock(); kept && kept->item.use_count() == 1) bytes += kept->bytes;
  }
  return bytes;
}

void DeviceSession::drop_idle(size_t most_bytes) {
  size_t idle = idle_bytes();
  std::erase_if(kept_, [&](const std::weak_ptr<Kept>& entry) {
    const std::shared_ptr<Kept> kept = entry.lock();
    if (kept && kept->item.use_count() == 1 && idle > most_bytes) {
      kept->item.reset();
      idle -= std::min(idle, kept->bytes);
    }
    return !kept || !kept->item;
  });
}

size_t DeviceSession::free_bytes() const {
  const std::lock_guard lock(mutex_);
  return device_.memory_bytes - used_bytes_ + idle_bytes();
}

void DeviceSession::take(size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (const size_t wanted = used_bytes_ + bytes; wanted > device_.memory_bytes) {
    const size_t idle = idle_bytes();
    drop_idle(idle - std::min(idle, wanted - device_.memory_bytes));
  }
  if (used_bytes_ + bytes > device_.memory_bytes) {
    fail(ErrorKind::kDevice,
         "{}: the job needs at least {} bytes of device memory, but {} are available", device_.name,
         used_bytes_ + bytes, device_.memory_bytes);
  }
  peak_bytes_ = std::max<size_t>(peak_bytes_, used_bytes_ += bytes);
}

std::shared_ptr<DeviceSession::Kept> DeviceSession::keep(std::shared_ptr<const void> item,
                                                         size_t bytes) {
  auto kept = std::make_shared<Kept>();
  kept->session = this;
  kept->item = std::move(item);
  kept->bytes = bytes;
  const std::lock_guard lock(mutex_);
  // The budget knows nothing of other programs, which may need the device's memory too.
  drop_idle(device_.memory_bytes / 4);
  kept_.push_back(kept);
  return kept;
}

}  // namespace ramet::ocl
