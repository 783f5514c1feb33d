// The container of Ramet's binary files: a 16-byte signature and a 64-bit version, then sections.
// A section is its size in bytes, a CRC-32 of its data (each 64-bit, little-endian), zeros up to a
// multiple of 64 bytes, and the data.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/files.h"
#include "common/host_buffer.h"

namespace ramet {

struct SectionFormat {
  std::string_view signature;
  u64 version;            // the newest. Earlier ones are read too
  std::string_view name;  // for messages
};

// False for a pipe, which cannot be looked into without taking from it.
bool has_signature(const std::string& path, const SectionFormat& format);

u32 checksum(std::span<const std::byte> bytes);

class SectionWriter {
 public:
  SectionWriter(const std::string& path, const SectionFormat& format);
  // Adds sections to a file that has `size` bytes.
  SectionWriter(const std::string& path, size_t size)
      : file_(path, OutputFile::kAppend), size_(size) {}

  size_t size() const { return size_; }

  template <typename Items>
  void write(const Items& items) {
    write_section(std::as_bytes(std::span(items.data(), items.size())));
  }
  void commit() { file_.commit(); }

 private:
  void write_word(u64 word);
  void write_section(std::span<const std::byte> bytes);
  void write_bytes(std::string_view bytes);

  OutputFile file_;
  size_t size_ = 0;
};

class SectionReader {
 public:
  SectionReader(const std::string& path, const SectionFormat& format);

  u64 version() const { return version_; }
  // Whether that many more sections follow, none of them cut short.
  bool has_sections(size_t count) const;

  // `Items` is a string, a vector or a HostBuffer.
  template <typename Items>
  Items read() {
    constexpr size_t kItemBytes = sizeof(*Items().data());
    const size_t count = next_count(kItemBytes);
    Items items;
    if constexpr (requires { items.resize(count); }) {
      items.resize(count);
    } else {
      items = Items(count);
    }
    read_data(std::as_writable_bytes(std::span(items.data(), count)));
    return items;
  }

  // Leaves the items in the file, which must not be changed in place while they are in use.
  template <typename Item>
  HostBuffer<Item> map() {
    const size_t count = next_count(sizeof(Item));
    return {map_data(count * sizeof(Item)), count};
  }

  void require(bool holds, std::string_view problem) const {
    if (!holds) refuse(problem);
  }
  void require_end() const { require(bytes_left_ == 0, "it goes on past its end"); }

 private:
  [[noreturn]] void refuse(std::string_view problem) const;
  void read_bytes(void* target, size_t size);
  u64 read_word();
  size_t next_count(size_t item_bytes);
  void read_data(std::span<std::byte> bytes);
  std::shared_ptr<void> map_data(size_t size);
  void check_data(std::span<const std::byte> bytes) const;

  InputFile file_;
  std::string_view format_name_;
  size_t size_;
  size_t bytes_left_;
  u64 version_ = 0;
  u64 checksum_ = 0;  // of the current section
  std::shared_ptr<void> mapping_;
};

}  // namespace ramet
