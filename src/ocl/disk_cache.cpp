#include "ocl/disk_cache.h"

#include <cstdlib>
#include <filesystem>

#include "common/fingerprint.h"
#include "common/log.h"
#include "common/section_file.h"

namespace ramet::ocl {
namespace {

namespace fs = std::filesystem;

constexpr SectionFormat kFormat{"\x89RametKernel_\r\n\x1a", 1, "cache entry"};

// Empty if there is none.
fs::path cache_folder() {
  if (const char* chosen = std::getenv("RAMET_CACHE_DIR")) return chosen;
  for (const auto& [variable, below] :
       {std::pair("XDG_CACHE_HOME", "ramet"), std::pair("HOME", ".cache/ramet")}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && *base != '\0') return fs::path(base) / below;
  }
  return {};
}

struct Entry {
  Entry(const DeviceInfo& device, const std::string& subject)
      : key(fmt::format("{}\n{}\n{}\n{}", device.name, device.platform, device.driver, subject)),
        folder(cache_folder()) {
    Fingerprint name;
    name.add(key);
    path = folder / name.text();
  }

  std::string key;
  fs::path folder;
  fs::path path;
};

}  // namespace

std::optional<std::string> load_cached(const DeviceInfo& device, const std::string& subject) {
  const Entry entry(device, subject);
  try {
    if (entry.folder.empty() || !fs::is_regular_file(entry.path)) return std::nullopt;
    SectionReader file(entry.path, kFormat);
    if (file.read<std::string>() == entry.key) return file.read<std::string>();
  } catch (const std::runtime_error& error) {
    log(LogLevel::kDebug, "passing over the kernel cache: {}", error.what());
  }
  return std::nullopt;
}

void store_cached(const DeviceInfo& device, const std::string& subject, const std::string& value) {
  const Entry entry(device, subject);
  if (entry.folder.empty()) return;
  try {
    fs::create_directories(entry.folder);
    SectionWriter file(entry.path, kFormat);
    file.write(entry.key);
    file.write(value);
    file.commit();
  } catch (const std::runtime_error& error) {
    log(LogLevel::kDebug, "passing over the kernel cache: {}", error.what());
  }
}

}  // namespace ramet::ocl
