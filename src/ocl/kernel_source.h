#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ramet::ocl {

struct EmbeddedFile {
  std::string_view path;  // below src/
  std::string_view text;
};

// The kernels and the headers that they include, as the build embedded them.
std::span<const EmbeddedFile> embedded_files();

// The text of a file in ocl/kernels, with its includes filled in.
std::string kernel_source(std::string_view name);

}  // namespace ramet::ocl
