// The CUDA driver and its run-time compiler, opened when they are first needed. Nothing of CUDA is
// needed to build Ramet.
#pragma once

#include <string>
#include <string_view>

namespace ramet::cuda {

void* driver_function(const char* name);
// Throws an Error unless the status is 0.
void check(int status, std::string_view step);

// Each argument must have the size that CUDA's header gives it.
template <typename... Arguments>
int try_call(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(driver_function(name))(arguments...);
}

template <typename... Arguments>
void call(const char* name, Arguments... arguments) {
  check(try_call(name, arguments...), name);
}

// Machine code for a file in ocl/kernels. `architecture` is such as 90.
std::string compile(std::string_view file, const std::string& defines, int architecture);

}  // namespace ramet::cuda
