#include "common/embedded_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/text.h"

namespace ramet {
namespace {

struct Expansion {
  // An include of a file that is not embedded is for the host alone, and is dropped.
  void append(std::string_view path) {
    const auto file = std::ranges::find(embedded_files(), path, &EmbeddedFile::path);
    if (file == embedded_files().end() || !included.insert(file->path).second) return;
    size_t number = 1;
    mark(number, path);
    for (const std::string_view line : split(file->text, '\n')) {
      ++number;
      if (line.starts_with("#include \"")) {
        append(split(line, '"')[1]);
        mark(number, path);
      } else {
        source.append(line) += '\n';
      }
    }
  }

  void mark(size_t number, std::string_view path) {
    if (marks_lines) source += fmt::format("#line {} \"{}\"\n", number, path);
  }

  bool marks_lines;
  std::set<std::string_view> included;
  std::string source;
};

}  // namespace

std::string kernel_source(std::string_view name) {
  Expansion expansion{true, {}, {}};
  expansion.append(fmt::format("ocl/kernels/{}", name));
  return expansion.source;
}

std::string standalone_source(std::string_view path) {
  Expansion expansion{false, {"math/dialect.h"}, {}};
  expansion.append(path);
  return expansion.source;
}

}  // namespace ramet
