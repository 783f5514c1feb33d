#include "cuda/library.h"

#include <dlfcn.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "common/embedded_source.h"
#include "common/error.h"
#include "common/text.h"

namespace ramet::cuda {
namespace {

void* find_function(void* library, const char* name) {
  void* function = dlsym(library, name);
  if (function == nullptr) fail(ErrorKind::kDevice, "this CUDA is too old: it lacks {}", name);
  return function;
}

// One of the copies of NVRTC on this machine.
struct Compiler {
  template <typename... Arguments>
  int try_call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(find_function(library, name))(arguments...);
  }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const int status = try_call(name, arguments...); status != 0)
      fail(ErrorKind::kDevice, "CUDA: {} failed with status {}", name, status);
  }

  std::string fetch(void* program, const std::string& getter) const {
    size_t size = 0;
    call((getter + "Size").c_str(), program, &size);
    std::string bytes(size, '\0');
    call(getter.c_str(), program, bytes.data());
    return bytes;
  }

  // A driver loads code from the toolkits up to its own major version.
  bool suits(int architecture, int driver_major) const {
    if (dlsym(library, "nvrtcGetSupportedArchs") == nullptr) return false;
    int major = 0;
    int minor = 0;
    int count = 0;
    call("nvrtcVersion", &major, &minor);
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> supported(count);
    call("nvrtcGetSupportedArchs", supported.data());
    return major <= driver_major && std::ranges::count(supported, architecture) > 0;
  }

  void* library;
};

// Tries first those that the process has loaded, such as PyTorch's.
Compiler find_compiler(int architecture) {
  int driver_version = 0;
  call("cuDriverGetVersion", &driver_version);
  for (const int only_loaded : {RTLD_NOLOAD, 0}) {
    for (const char* name :
         {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so"}) {
      const Compiler compiler{dlopen(name, RTLD_NOW | RTLD_LOCAL | only_loaded)};
      if (compiler.library != nullptr && compiler.suits(architecture, driver_version / 1000))
        return compiler;
    }
  }
  fail(ErrorKind::kDevice,
       "CUDA memory needs a libnvrtc.so that knows sm_{}, of CUDA {} at most: install NVRTC, and "
       "put "
       "its folder on LD_LIBRARY_PATH",
       architecture, driver_version / 1000);
}

}  // namespace

void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(ErrorKind::kDevice,
         "CUDA memory needs libcuda.so.1, which cannot be loaded: install NVIDIA's driver");
  }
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
  const Compiler compiler = find_compiler(architecture);
  compiler.call("nvrtcCreateProgram", &program, source.c_str(), "kernel", 0, nullptr, nullptr);
  const std::shared_ptr<void> owner(
      program, [&](void* done) { compiler.try_call("nvrtcDestroyProgram", &done); });
  std::vector<std::string> words{"--fmad=false", "-default-device", "-w",
                                 fmt::format("-arch=sm_{}", architecture)};
  for (const std::string_view word : split(trim(defines), ' ')) words.emplace_back(word);
  std::vector<const char*> options;
  options.reserve(words.size());
  for (const std::string& word : words) options.push_back(word.c_str());
  if (compiler.try_call("nvrtcCompileProgram", program, static_cast<int>(options.size()),
                        options.data()) != 0) {
    fail(ErrorKind::kDevice, "NVRTC cannot compile {} {}:\n{}", file, defines,
         compiler.fetch(program, "nvrtcGetProgramLog"));
  }
  return compiler.fetch(program, "nvrtcGetCUBIN");
}

}  // namespace ramet::cuda
