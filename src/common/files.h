#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "common/integers.h"

struct gzFile_s;

namespace ramet {

// Reads a file, plain or gzip, from its start.
class InputFile {
 public:
  explicit InputFile(std::string path);

  // Returns fewer than `size` bytes only at the end of the file.
  size_t read(void* target, size_t size);
  // Appends up to `size` bytes, and returns whether there may be more.
  bool append_to(std::string& text, size_t size);
  // In the bytes that read() gives. A gzip file is unpacked up to there.
  void seek(std::size_t offset);
  bool is_compressed() const;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

std::string read_file(const std::string& path, size_t most_bytes);

// Writes beside `path` and renames on commit(), so `path` is either whole or as it was.
// A path that is no regular file, such as a pipe, is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail_with_errno() const;

  std::string path_;
  std::string target_;     // `path_` with links followed
  std::string temporary_;  // empty when writing directly, and once renamed
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const std::string& path, std::string_view bytes);

}  // namespace ramet
