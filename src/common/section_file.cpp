#include "common/section_file.h"

#include <zlib.h>

#include <bit>
#include <filesystem>
#include <vector>

#include "common/error.h"
#include "common/paged_file.h"
#include "common/parallel.h"

namespace ramet {

static_assert(std::endian::native == std::endian::little);

namespace {

std::string padding_after(size_t offset) {
  constexpr size_t kAlignment = 64;
  return std::string(round_up(offset, kAlignment) - offset,
                     '\0');  // NOLINT(modernize-return-braced-init-list)
}

}  // namespace

bool has_signature(const std::string& path, const SectionFormat& format) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start;
  InputFile(path).append_to(start, format.signature.size());
  return !start.empty() && format.signature.starts_with(start);
}

u32 checksum(std::span<const std::byte> bytes) {
  constexpr size_t kPiece = size_t{4} << 20;
  std::vector<uLong> pieces(ceil_div(bytes.size(), kPiece));
  parallel_ranges(bytes.size(), kPiece, [&](size_t begin, size_t end) {
    pieces[begin / kPiece] = crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[begin]), end - begin);
  });
  uLong whole = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto size = static_cast<z_off_t>(std::min(kPiece, bytes.size() - i * kPiece));
    whole = crc32_combine(whole, pieces[i], size);
  }
  return whole;
}

SectionWriter::SectionWriter(const std::string& path, const SectionFormat& format) : file_(path) {
  write_bytes(format.signature);
  write_word(format.version);
}

void SectionWriter::write_bytes(std::string_view bytes) {
  file_.write(bytes);
  size_ += bytes.size();
}

void SectionWriter::write_word(u64 word) {
  write_bytes({reinterpret_cast<const char*>(&word), sizeof(word)});
}

void SectionWriter::write_section(std::span<const std::byte> bytes) {
  write_word(bytes.size());
  write_word(checksum(bytes));
  write_bytes(padding_after(size_));
  write_bytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

SectionReader::SectionReader(const std::string& path, const SectionFormat& format)
    : file_(path),
      format_name_(format.name),
      size_(std::filesystem::file_size(path)),
      bytes_left_(size_) {
  std::string signature(format.signature.size(), '\0');
  read_bytes(signature.data(), signature.size());
  if (signature != format.signature) fail(ErrorKind::kData, "{} is no Ramet {}", path, format.name);
  version_ = read_word();
  if (version_ < 1 || version_ > format.version) {
    fail(ErrorKind::kData,
         "{} is a {} of format {}, but this Ramet reads up to format {}; upgrade Ramet", path,
         format.name, version_, format.version);
  }
}

bool SectionReader::has_sections(size_t count) const {
  const PagedFile file(file_.path());
  for (size_t at = size_ - bytes_left_; count > 0; --count) {
    const size_t data = at + 2 * sizeof(u64) + padding_after(at + 2 * sizeof(u64)).size();
    if (data > size_) return false;
    u64 bytes = 0;
    file.read(at, std::as_writable_bytes(std::span(&bytes, 1)));
    if (bytes > size_ - data) return false;
    at = data + bytes;
  }
  return true;
}

void SectionReader::refuse(std::string_view problem) const {
  fail(ErrorKind::kData, "{}: the {} is damaged: {}", file_.path(), format_name_, problem);
}

void SectionReader::read_bytes(void* target, size_t size) {
  require(size <= bytes_left_ && file_.read(target, size) == size,
          "it is cut short, or compressed");
  bytes_left_ -= size;
}

u64 SectionReader::read_word() {
  u64 word = 0;
  read_bytes(&word, sizeof(word));
  return word;
}

size_t SectionReader::next_count(size_t item_bytes) {
  const u64 bytes = read_word();
  checksum_ = read_word();
  const std::string zeros = padding_after(size_ - bytes_left_);
  std::string padding = zeros;
  read_bytes(padding.data(), padding.size());
  require(padding == zeros, "its padding is not blank");
  require(bytes <= bytes_left_, "it is cut short, or compressed");
  require(bytes % item_bytes == 0, "a section has the wrong size");
  return bytes / item_bytes;
}

void SectionReader::read_data(std::span<std::byte> bytes) {
  read_bytes(bytes.data(), bytes.size());
  check_data(bytes);
}

std::shared_ptr<void> SectionReader::map_data(size_t size) {
  require(file_.is_plain(), "it is compressed");
  if (!mapping_) mapping_ = PagedFile(file_.path()).map(size_);
  std::byte* const start = static_cast<std::byte*>(mapping_.get()) + (size_ - bytes_left_);
  check_data({start, size});
  bytes_left_ -= size;
  file_.seek(size_ - bytes_left_);
  return {mapping_, start};
}

void SectionReader::check_data([[maybe_unused]] std::span<const std::byte> bytes) const {
  // A fuzzer could never get past the checksums to the checks behind them.
#ifndef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  require(checksum(bytes) == checksum_, "a checksum does not match");
#endif
}

}  // namespace ramet
