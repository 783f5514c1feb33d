#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ramet {

struct EmbeddedFile {
  std::string_view path;  // below src/
  std::string_view text;
};

// The kernels, the frame of generated code, the headers that they include, and the Parquet script.
std::span<const EmbeddedFile> embedded_files();

// The text of a file in ocl/kernels, with its includes filled in, and marks for the compiler's log.
std::string kernel_source(std::string_view name);

// The text of a file that brings its own stand-in for math/dialect.h, with its includes filled in.
std::string standalone_source(std::string_view path);

}  // namespace ramet
