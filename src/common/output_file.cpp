#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <optional>
#include <system_error>
#include <utility>

#include "common/error.h"
#include "common/files.h"
#include "common/text.h"

namespace ramet {
namespace {

namespace fs = std::filesystem;

// Such as 1 for /proc/self/fd/1.
std::optional<int> descriptor_at(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  return parse_number<int>(path.filename().string());
}

// Follows links, dangling ones too, but not those that stand for open descriptors.
fs::path link_target(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, ignored) && !descriptor_at(path); ++i)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  return path;
}

// Some file systems cannot, and the data itself is safe by then.
void try_to_sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

std::string errno_text() { return std::generic_category().message(errno); }

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || descriptor_at(link_target(path));
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  const auto place = [&](const std::string& path) {
    const fs::path whole = fs::absolute(link_target(path), ignored);
    const fs::path canonical = fs::weakly_canonical(whole, ignored);
    return canonical.empty() ? whole : canonical;
  };
  return fs::equivalent(a, b, ignored) || place(a) == place(b);
}

OutputFile::OutputFile(std::string path, Mode mode)
    : path_(std::move(path)), target_(link_target(path_)), file_(nullptr, std::fclose) {
  std::error_code ignored;  // fopen reports what is wrong with the path
  if (const std::optional<int> descriptor = descriptor_at(target_)) {
    // Opening it anew would lose its position, and so overwrite what the shell has put there.
    file_.reset(fdopen(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), "wb"));
  } else if (mode == kAppend || is_stream(path_) || fs::is_directory(path_, ignored)) {
    file_.reset(std::fopen(path_.c_str(), "abe"));
  } else {
    open_temporary();
  }
  if (!file_) fail_with_errno();
}

void OutputFile::open_temporary() {
  static std::atomic<unsigned> serial = 0;
  struct stat old {};
  const bool exists = stat(target_.c_str(), &old) == 0;
  // A rename would pass over the file's own protection.
  if (exists && (access(target_.c_str(), W_OK) != 0 || (old.st_mode & 0222) == 0))
    fail(ErrorKind::kFile, "cannot write {}: it is read-only", path_);

  temporary_ = fmt::format("{}.{}-{}.tmp", target_, getpid(), serial++);
  file_.reset(std::fopen(temporary_.c_str(), "wbe"));
  if (!exists) return;
  if (!file_) {
    // The folder is closed to us, but the file is not.
    temporary_ = fs::temp_directory_path() / "ramet-XXXXXX";
    file_.reset(fdopen(mkostemp(temporary_.data(), O_CLOEXEC), "wb"));
  }
  if (!file_) return;
  // Only root can give a file away; others can still keep its group.
  if (fchown(fileno(file_.get()), old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(fileno(file_.get()), static_cast<uid_t>(-1), old.st_gid);
  fchmod(fileno(file_.get()), old.st_mode & 07777);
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
  if (is_stream(path_)) return;
  if (fsync(fileno(file_.get())) != 0 || std::fclose(file_.release()) != 0) fail_with_errno();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) return overwrite_target();
  temporary_.clear();
  try_to_sync(fs::absolute(target_).parent_path());
}

// For a file in a read-only folder, or one that is a mount point, as Docker makes them.
void OutputFile::overwrite_target() const {
  if (errno != EBUSY && errno != EACCES && errno != EXDEV && errno != EPERM && errno != EROFS)
    fail_with_errno();
  std::ofstream target(target_, std::ios::binary);
  if (fs::file_size(temporary_) > 0) target << std::ifstream(temporary_, std::ios::binary).rdbuf();
  if (!target.flush()) fail_with_errno();
  try_to_sync(target_);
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
