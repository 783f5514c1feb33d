#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "common/integers.h"

namespace ramet {

// A file that stands in for memory. Any number of threads may use it.
class PagedFile {
 public:
  // A new one in the temporary folder. It has no name, and so cannot be left behind.
  PagedFile();
  // For reading only.
  explicit PagedFile(std::string path);
  PagedFile(const PagedFile&) = delete;
  PagedFile& operator=(const PagedFile&) = delete;
  ~PagedFile();

  // Returns where the bytes went.
  u64 append(std::span<const std::byte> bytes);
  void read(u64 offset, std::span<std::byte> bytes) const;

  // Its first bytes, as memory that outlives this object. A new file grows to that size.
  std::shared_ptr<void> map(size_t bytes) const;

 private:
  [[noreturn]] void refuse(int error) const;

  std::string name_;  // for messages
  bool is_new_;
  int descriptor_ = -1;
  std::atomic<u64> size_ = 0;
};

}  // namespace ramet
