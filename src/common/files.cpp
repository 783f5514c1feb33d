#include "common/files.h"

#include <unistd.h>
#include <zlib.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "common/error.h"

namespace ramet {
namespace {

std::string errno_text() { return std::generic_category().message(errno); }

}  // namespace

InputFile::InputFile(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) fail(ErrorKind::kFile, "cannot open {}: {}", path_, errno_text());
  gzbuffer(file_.get(), 1U << 16);
}

size_t InputFile::read(void* target, size_t size) {
  const size_t got = gzfread(target, 1, size, file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail(ErrorKind::kFile, "cannot read {}: {}", path_, errno_text());
  if (status != Z_OK) fail(ErrorKind::kData, "{}: the gzip data is damaged or cut short", path_);
  return got;
}

void InputFile::seek(size_t offset) {
  // zlib seeks directly only once it has seen that the file is plain.
  is_compressed();
  if (gzseek(file_.get(), static_cast<z_off_t>(offset), SEEK_SET) < 0)
    fail(ErrorKind::kFile, "cannot seek in {}: {}", path_, errno_text());
}

bool InputFile::is_compressed() const { return gzdirect(file_.get()) == 0; }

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
  for (bool more = true; more;) {
    more = file.append_to(text, size_t{1} << 16);
    if (text.size() > most_bytes) {
      fail(ErrorKind::kData, "{} is larger than the limit of {} bytes", path, most_bytes);
    }
  }
  return text;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), file_(nullptr, std::fclose) {
  namespace fs = std::filesystem;
  static std::atomic<unsigned> serial = 0;
  std::error_code ignored;  // fopen reports what is wrong with the path
  const fs::file_status status = fs::status(path_, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_.reset(std::fopen(path_.c_str(), "wbe"));
  } else {
    target_ = fs::exists(status) ? fs::canonical(path_).string() : path_;
    temporary_ = fmt::format("{}.{}-{}.tmp", target_, getpid(), serial++);
    file_.reset(std::fopen(temporary_.c_str(), "wbe"));
  }
  if (!file_) fail_with_errno();
  if (fs::is_regular_file(status)) fs::permissions(temporary_, status.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail_with_errno();
}

void OutputFile::commit() {
  if (std::fflush(file_.get()) != 0) fail_with_errno();
  if (temporary_.empty()) return;
  if (fsync(fileno(file_.get())) != 0 || std::fclose(file_.release()) != 0 ||
      std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_with_errno();
  }
  temporary_.clear();
}

void OutputFile::fail_with_errno() const {
  fail(ErrorKind::kFile, "cannot write {}: {}", path_, errno_text());
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace ramet
