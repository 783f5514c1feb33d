#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "common/error.h"
#include "common/files.h"

namespace ramet {

class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  // Returns fewer than `size` bytes only at the end.
  virtual size_t read(char* target, size_t size) = 0;
};

namespace {

constexpr size_t kPieceBytes = size_t{1} << 16;

class StoredBytes final : public ByteSource {
 public:
  explicit StoredBytes(std::string path)
      : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rbe"), std::fclose) {
    if (!file_) fail(ErrorKind::kFile, "cannot open {}: {}", path_, errno_text());
    start_.resize(read_stored(start_.data(), start_.size()));
  }

  bool is_gzip() const { return start_ == "\x1F\x8B"; }

  size_t read(char* target, size_t size) override {
    const size_t known = start_.copy(target, size);
    start_.erase(0, known);
    return known + read_stored(target + known, size - known);
  }

  void seek(size_t offset) {
    start_.clear();
    if (fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0)
      fail(ErrorKind::kFile, "cannot seek in {}: {}", path_, errno_text());
  }

 private:
  size_t read_stored(char* target, size_t size) {
    const size_t got = size == 0 ? 0 : std::fread(target, 1, size, file_.get());
    if (std::ferror(file_.get()) != 0)
      fail(ErrorKind::kFile, "cannot read {}: {}", path_, errno_text());
    return got;
  }

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string start_ = "??";  // read ahead, since a pipe cannot go back
};

// zlib's own gzread drops, in silence, all that follows the padding after a member.
class GzipBytes final : public ByteSource {
 public:
  GzipBytes(std::unique_ptr<ByteSource> source, std::string path)
      : source_(std::move(source)), path_(std::move(path)) {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~GzipBytes() override { inflateEnd(&stream_); }

  size_t read(char* target, size_t size) override {
    size_t done = 0;
    while (done < size && has_input()) {
      if (!is_in_member_ && *stream_.next_in == 0) {
        ++stream_.next_in;
        --stream_.avail_in;
        continue;
      }
      stream_.next_out = reinterpret_cast<Bytef*>(target + done);
      stream_.avail_out = std::min(size - done, size_t{1} << 30);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) refuse();
      done = reinterpret_cast<char*>(stream_.next_out) - target;
      is_in_member_ = status == Z_OK;
      if (!is_in_member_) inflateReset(&stream_);
    }
    if (done < size && is_in_member_) refuse();
    return done;
  }

 private:
  bool has_input() {
    if (stream_.avail_in > 0) return true;
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_.avail_in = source_->read(packed_.data(), packed_.size());
    return stream_.avail_in > 0;
  }

  [[noreturn]] void refuse() const {
    fail(ErrorKind::kData, "{}: the gzip data is damaged or cut short", path_);
  }

  std::unique_ptr<ByteSource> source_;
  std::string path_;
  std::string packed_ = std::string(kPieceBytes, '\0');
  z_stream stream_{};
  bool is_in_member_ = false;
};

class DecodedText final : public ByteSource {
 public:
  DecodedText(std::unique_ptr<ByteSource> source, std::string path, std::string encoding)
      : source_(std::move(source)),
        path_(std::move(path)),
        encoding_(std::move(encoding)),
        converter_(iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1)
      fail(ErrorKind::kArgument, "encoding={}: not a name that `iconv --list` shows", encoding_);
  }
  ~DecodedText() override { iconv_close(converter_); }

  size_t read(char* target, size_t size) override {
    size_t done = 0;
    while (done < size && (!decoded_.empty() || decode_more())) {
      const size_t taken = decoded_.copy(target + done, size - done);
      decoded_.erase(0, taken);
      done += taken;
    }
    return done;
  }

 private:
  bool decode_more() {
    const size_t kept = encoded_.size();  // the start of a character
    encoded_.resize(kept + kPieceBytes);
    encoded_.resize(kept + source_->read(&encoded_[kept], kPieceBytes));
    if (encoded_.empty()) return false;

    decoded_.resize(4 * encoded_.size());
    char* from = encoded_.data();
    char* to = decoded_.data();
    size_t left = encoded_.size();
    size_t room = decoded_.size();
    const bool is_invalid =
        iconv(converter_, &from, &left, &to, &room) == static_cast<size_t>(-1) && errno == EILSEQ;
    decoded_.resize(decoded_.size() - room);
    line_ += std::ranges::count(decoded_, '\n');
    if (is_invalid || left == encoded_.size())
      fail(ErrorKind::kData, "{}:{}: the text is not in encoding={}", path_, line_, encoding_);
    encoded_.erase(0, encoded_.size() - left);
    return true;
  }

  std::unique_ptr<ByteSource> source_;
  std::string path_;
  std::string encoding_;
  iconv_t converter_;
  std::string encoded_;
  std::string decoded_;
  size_t line_ = 1;
};

}  // namespace

InputFile::InputFile(std::string path, std::string encoding)
    : path_(std::move(path)), encoding_(std::move(encoding)) {
  auto stored = std::make_unique<StoredBytes>(path_);
  const bool is_gzip = stored->is_gzip();
  is_plain_ = !is_gzip && encoding_.empty();
  source_ = std::move(stored);
  if (is_gzip) source_ = std::make_unique<GzipBytes>(std::move(source_), path_);
  if (!encoding_.empty())
    source_ = std::make_unique<DecodedText>(std::move(source_), path_, encoding_);
}

InputFile::InputFile(InputFile&&) noexcept = default;
InputFile& InputFile::operator=(InputFile&&) noexcept = default;
InputFile::~InputFile() = default;

size_t InputFile::read(void* target, size_t size) {
  return source_->read(static_cast<char*>(target), size);
}

void InputFile::seek(size_t offset) {
  if (is_plain_) return static_cast<StoredBytes&>(*source_).seek(offset);
  *this = InputFile(path_, encoding_);
  std::string skipped(kPieceBytes, '\0');
  for (; offset > 0; offset -= std::min(offset, kPieceBytes))
    read(skipped.data(), std::min(offset, kPieceBytes));
}

bool InputFile::append_to(std::string& text, size_t size) {
  const size_t start = text.size();
  text.resize(start + size);
  const size_t got = read(text.data() + start, size);
  text.resize(start + got);
  return got == size;
}

std::string read_file(const std::string& path, size_t most_bytes) {
  InputFile file(path);
  std::string text;
  // A plain file past the limit is refused before any of it is held.
  std::error_code has_no_size;
  const size_t stored = std::filesystem::file_size(path, has_no_size);
  for (bool more = true; more;) {
    more = file.append_to(text, kPieceBytes);
    if (text.size() > most_bytes || (!has_no_size && stored > most_bytes)) {
      fail(ErrorKind::kData, "{} is larger than the limit of {} bytes", path, most_bytes);
    }
  }
  return text;
}

}  // namespace ramet
