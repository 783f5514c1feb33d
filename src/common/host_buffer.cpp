#include "common/host_buffer.h"

#include <boost/align/aligned_alloc.hpp>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "common/cgroup.h"
#include "common/paged_file.h"
#include "common/parallel.h"

namespace ramet {

std::shared_ptr<void> allocate_aligned(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool huge = bytes >= 2 * kHugePage;
  void* memory =
      boost::alignment::aligned_alloc(huge ? kHugePage : kCacheLine, std::max(bytes, kCacheLine));
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Rows are gathered from all over these arrays, which small pages turn into TLB misses.
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return {memory, boost::alignment::aligned_free};
}

std::shared_ptr<void> allocate_on_disk(size_t bytes) {
  return PagedFile().map(std::max(bytes, kCacheLine));
}

void touch_pages(void* memory, size_t bytes) {
  constexpr size_t kPage = 4096;
  parallel_ranges(bytes, size_t{2} << 20, [&](size_t begin, size_t end) {
    for (size_t at = begin; at < end; at += kPage) static_cast<volatile u8*>(memory)[at] = 0;
  });
}

size_t usable_memory_bytes() {
  static const std::optional<size_t> limit = read_cgroup_limits().memory_bytes;
  const size_t physical = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min(limit.value_or(physical), physical);
}

}  // namespace ramet
