#include "common/paged_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "common/error.h"

namespace ramet {

PagedFile::PagedFile() : is_new_(true) {
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  name_ = fmt::format("a temporary file in {} (TMPDIR chooses the folder)", folder.string());
  std::string path = folder / "ramet-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) refuse(errno);
  unlink(path.c_str());
}

PagedFile::PagedFile(std::string path)
    : name_(std::move(path)),
      is_new_(false),
      descriptor_(open(name_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse(errno);
}

PagedFile::~PagedFile() { close(descriptor_); }

void PagedFile::refuse(int error) const {
  fail(ErrorKind::kFile, "cannot use {}: {}", name_, std::generic_category().message(error));
}

u64 PagedFile::append(std::span<const std::byte> bytes) {
  const u64 offset = size_.fetch_add(bytes.size());
  const ssize_t written =
      pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (written != std::ssize(bytes)) refuse(written < 0 ? errno : ENOSPC);
  return offset;
}

void PagedFile::read(u64 offset, std::span<std::byte> bytes) const {
  const ssize_t got = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (got != std::ssize(bytes)) refuse(got < 0 ? errno : EIO);
}

std::shared_ptr<void> PagedFile::map(size_t bytes) const {
  // A full disk must show now: later it would be a signal.
  if (const int error = is_new_ ? posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes)) : 0;
      error != 0)
    refuse(error);
  void* memory = mmap(nullptr, bytes, is_new_ ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED,
                      descriptor_, 0);
  if (memory == MAP_FAILED) refuse(errno);
  return {memory, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

}  // namespace ramet
