#include "ocl/mailbox.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/error.h"
#include "ocl/loader.h"

namespace ramet::ocl {

void Mailbox::clear() {
  refuse_if_inherited();  // pinned memory does not survive a fork
  if (std::exchange(was_sent_, false) && queue_.finishes() == finishes_at_send_) queue_.finish();
  size_ = sent_end_ = 0;
}

u32 Mailbox::extend(size_t bytes) {
  constexpr size_t kAlignment = 16;
  constexpr size_t kFirstSize = size_t{128} << 10;
  const size_t offset = size_;
  size_ += round_up(bytes, kAlignment);
  if (size_ >= size_t{1} << 31)
    fail(ErrorKind::kDevice, "a batch is too large; set max_batch_leaves");
  if (size_ >= host_.bytes) {
    PinnedMemory larger = queue_.pin(std::max(kFirstSize, std::bit_ceil(size_ + 1)));
    std::copy_n(host_.data, offset, larger.data);
    host_ = std::move(larger);
    device_ = {};
    device_ = queue_.allocate(host_.bytes);
    on_device_.clear();
  }
  std::fill(host_.data + offset + bytes, host_.data + size_, std::byte{});
  return offset;
}

u32 Mailbox::put_zeros(size_t bytes) {
  const u32 offset = extend(bytes);
  std::memset(host_.data + offset, 0, bytes);
  sent_end_ = size_;
  return offset;
}

void Mailbox::send() {
  queue_.start_write(device_, 0, {host_.data, sent_end_});
  was_sent_ = true;
  finishes_at_send_ = queue_.finishes();
}

void Mailbox::send_if_changed() {
  if (on_device_.size() == sent_end_ && std::memcmp(on_device_.data(), host_.data, sent_end_) == 0)
    return;
  on_device_.assign(host_.data, host_.data + sent_end_);
  send();
}

void Mailbox::receive(u32 begin, u32 end) {
  queue_.start_read(device_, begin, {host_.data + begin, end - begin});
  queue_.finish();
}

}  // namespace ramet::ocl
