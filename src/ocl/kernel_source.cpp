#include "ocl/kernel_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/text.h"

namespace ramet::ocl {
namespace {

// An include of a file that is not embedded is for the host alone, and is dropped.
void append_file(std::string_view path, std::set<std::string_view>& included, std::string& source) {
  constexpr std::string_view kInclude = "#include \"";
  const auto file = std::ranges::find(embedded_files(), path, &EmbeddedFile::path);
  if (file == embedded_files().end() || !included.insert(file->path).second) return;
  size_t number = 0;
  source += fmt::format("#line 1 \"{}\"\n", path);
  for (const std::string_view line : split(file->text, '\n')) {
    ++number;
    if (line.starts_with(kInclude)) {
      append_file(split(line, '"')[1], included, source);
      source += fmt::format("#line {} \"{}\"", number + 1, path);
    } else {
      source += line;
    }
    source += '\n';
  }
}

}  // namespace

std::string kernel_source(std::string_view name) {
  std::set<std::string_view> included;
  std::string source;
  append_file(fmt::format("ocl/kernels/{}", name), included, source);
  return source;
}

}  // namespace ramet::ocl
