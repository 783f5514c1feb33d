#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace ramet {

enum class ErrorKind { kArgument, kData, kFile, kDevice, kMemory, kNetwork, kCancelled, kInternal };

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<const Args&...> format,
                       const Args&... args) {
  throw Error(kind, fmt::format(format, args...));
}

}  // namespace ramet
