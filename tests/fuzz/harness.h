#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "common/call_scope.h"
#include "common/error.h"

namespace ramet {

// Runs `use` on a file that holds the input. An Error is the right answer to bad input; any other
// exception, and whatever the sanitizers see, is a finding.
template <typename Use>
int fuzz_file(const u8* bytes, size_t size, const Use& use) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != static_cast<ssize_t>(size))
    std::abort();
  const CallScope scope(1, -1);
  try {
    use(fmt::format("/proc/self/fd/{}", file));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

}  // namespace ramet
