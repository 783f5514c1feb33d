#include "common/host_buffer.h"

#include <boost/align/aligned_alloc.hpp>
#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace ramet {

void AlignedDelete::operator()(void* memory) const { boost::alignment::aligned_free(memory); }

void* allocate_aligned(size_t bytes) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool huge = bytes >= 2 * kHugePage;
  void* memory =
      boost::alignment::aligned_alloc(huge ? kHugePage : kCacheLine, std::max(bytes, kCacheLine));
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Rows are gathered from all over these arrays, which small pages turn into TLB misses.
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace ramet
