#include "cuda/library.h"

#include <dlfcn.h>

#include <memory>
#include <vector>

#include "common/embedded_source.h"
#include "common/error.h"
#include "common/text.h"

namespace ramet::cuda {
namespace {

void* open_library(std::initializer_list<const char*> names, std::string_view cure) {
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return library;
  }
  fail(ErrorKind::kDevice, "CUDA memory needs {}, which cannot be loaded: {}", *names.begin(),
       cure);
}

void* find_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) fail(ErrorKind::kDevice, "this CUDA is too old: it lacks {}", name);
  return function;
}

template <typename... Arguments>
int try_compiler(const char* name, Arguments... arguments) {
  static void* const library =
      open_library({"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"},
                   "install NVRTC, and put its folder on LD_LIBRARY_PATH");
  return reinterpret_cast<int (*)(Arguments...)>(find_function(library, name))(arguments...);
}

template <typename... Arguments>
void call_compiler(const char* name, Arguments... arguments) {
  if (const int status = try_compiler(name, arguments...); status != 0)
    fail(ErrorKind::kDevice, "CUDA: {} failed with status {}", name, status);
}

std::string fetch(void* program, const std::string& getter) {
  size_t size = 0;
  call_compiler((getter + "Size").c_str(), program, &size);
  std::string bytes(size, '\0');
  call_compiler(getter.c_str(), program, bytes.data());
  return bytes;
}

}  // namespace

void* driver_function(const char* name) {
  static void* const library = open_library({"libcuda.so.1"}, "install NVIDIA's driver");
  return find_function(library, name);
}

void check(int status, std::string_view step) {
  if (status == 0) return;
  const char* reason = nullptr;
  try_call("cuGetErrorString", status, &reason);
  fail(ErrorKind::kDevice, "CUDA: {} failed: {} (status {})", step, reason != nullptr ? reason : "",
       status);
}

std::string compile(std::string_view file, const std::string& defines, int architecture) {
  const std::string source = kernel_source("cuda_dialect.h") + kernel_source(file);
  void* program = nullptr;
  call_compiler("nvrtcCreateProgram", &program, source.c_str(), "kernel", 0, nullptr, nullptr);
  const std::shared_ptr<void> owner(program,
                                    [](void* done) { try_compiler("nvrtcDestroyProgram", &done); });
  std::vector<std::string> words{"--fmad=false", "-default-device", "-w",
                                 fmt::format("-arch=sm_{}", architecture)};
  for (const std::string_view word : split(trim(defines), ' ')) words.emplace_back(word);
  std::vector<const char*> options;
  options.reserve(words.size());
  for (const std::string& word : words) options.push_back(word.c_str());
  if (try_compiler("nvrtcCompileProgram", program, static_cast<int>(options.size()),
                   options.data()) != 0) {
    fail(ErrorKind::kDevice, "NVRTC cannot compile {} {}:\n{}", file, defines,
         fetch(program, "nvrtcGetProgramLog"));
  }
  return fetch(program, "nvrtcGetCUBIN");
}

}  // namespace ramet::cuda
