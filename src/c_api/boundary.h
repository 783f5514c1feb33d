#pragma once

#include <string_view>

#include "common/error.h"
#include "common/function_ref.h"
#include "config/config.h"
#include "ramet/ramet.h"

namespace ramet {

// These run the body of an API function, and turn an exception into a status.
ramet_status guarded(FunctionRef<void()> body) noexcept;
// With the parameters in force.
ramet_status call(const char* parameters, FunctionRef<void(const Config&)> body) noexcept;

Settings settings_of(const char* parameters);

template <typename T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorKind::kArgument, "{} is NULL", name);
  return pointer;
}

// Of a number that must not be negative.
size_t count_of(int64_t value, std::string_view name);
void require_capacity(int64_t capacity, size_t rows, size_t width);
// For ramet_text_free.
void hand_over(std::string_view text, char** target);

}  // namespace ramet
