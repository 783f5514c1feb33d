#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "common/integers.h"

namespace ramet {

// One step on the way from a file's bytes to its content.
class ByteSource;

// Reads a file, plain or gzip, from its start. With an `encoding`, it converts the text to UTF-8.
class InputFile {
 public:
  explicit InputFile(std::string path, std::string encoding = {});
  InputFile(InputFile&&) noexcept;
  InputFile& operator=(InputFile&&) noexcept;
  ~InputFile();

  // Returns fewer than `size` bytes only at the end of the file.
  size_t read(void* target, size_t size);
  // Appends up to `size` bytes, and returns whether there may be more.
  bool append_to(std::string& text, size_t size);
  // In the bytes that read() gives. A file that is not plain is read again up to there.
  void seek(size_t offset);
  // Whether read() gives the bytes as they are stored.
  bool is_plain() const { return is_plain_; }
  const std::string& path() const { return path_; }
  const std::string& encoding() const { return encoding_; }

 private:
  std::string path_;
  std::string encoding_;
  std::unique_ptr<ByteSource> source_;
  bool is_plain_ = true;
};

std::string read_file(const std::string& path, size_t most_bytes);

// Writes beside `path` and renames on commit(), so `path` is either whole or as it was. A file that
// cannot be replaced is overwritten on commit(). A stream, such as a pipe, is written directly.
class OutputFile {
 public:
  enum Mode { kReplace, kAppend };

  explicit OutputFile(std::string path, Mode mode = kReplace);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void open_temporary();
  void overwrite_target() const;
  [[noreturn]] void fail_with_errno() const;

  std::string path_;
  std::string target_;     // `path_` with links followed
  std::string temporary_;  // empty when writing directly, and once renamed
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const std::string& path, std::string_view bytes);

// Whether it is a pipe, a device or a descriptor such as /dev/stdout, where writing replaces
// nothing.
bool is_stream(const std::string& path);
// Neither has to exist.
bool is_same_file(const std::string& a, const std::string& b);

std::string errno_text();

}  // namespace ramet
