#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "common/call_scope.h"
#include "common/error.h"

namespace ramet {

// A file without a place on disk, which lasts as long as the process.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = {}) { fill(text); }

  void fill(std::string_view text) const {
    if (ftruncate(file_, 0) != 0 || pwrite(file_, text.data(), text.size(), 0) != std::ssize(text))
      std::abort();
  }
  std::string path() const { return fmt::format("/proc/self/fd/{}", file_); }

 private:
  int file_ = memfd_create("input", 0);
};

// Has every kind of column, under the names that the models of tests/released use.
inline std::string sample_csv() {
  static const MemoryFile file(
      "y,day,note,store,item,price,size,paid,zip,a,b,time,seen,\"x, z:1\",class\n"
      "1.5,2023-06-29,weo wdl whr wbo,s1,i6,7.9,8.7,True,10001,0.1,-1,1.4,0,1,yes\n"
      "2,2022-08-13,wer wep whl wcn,s1,i3,,1.5,False,02134,0.6,0.1,2.5,1,1,no\n"
      "0,,=1+1,s6,i6,3.5,0,True,10001,-3,1e30,7,1,2,no\n"
      "7,2024-02-29,weo wep,s6,new,0,2,,99501,,2,0.5,0,3,yes\n");
  return file.path();
}

inline std::string_view text_of(const u8* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// Runs `use` on a file that holds the input. An Error is the right answer to bad input; any other
// exception, and whatever the sanitizers see, is a finding.
template <typename Use>
int fuzz_file(const u8* bytes, size_t size, const Use& use) {
  static const MemoryFile file;
  file.fill(text_of(bytes, size));
  const CallScope scope(1, -1);
  try {
    use(file.path());
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

}  // namespace ramet
