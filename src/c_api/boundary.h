#pragma once

#include <memory>

#include "common/error.h"
#include "common/function_ref.h"
#include "config/config.h"
#include "io/dataset.h"
#include "io/memory_table.h"
#include "model/model.h"
#include "ramet/ramet.h"

struct ramet_dataset {  // NOLINT(readability-identifier-naming)
  std::shared_ptr<ramet::Dataset> data;
};

struct ramet_model {  // NOLINT(readability-identifier-naming)
  ramet::Model model;
};

namespace ramet {

// Runs the body of an API function with its parameters in force, and turns an exception into a
// status.
ramet_status call(const char* parameters, FunctionRef<void(const Config&)> body) noexcept;

template <typename T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorKind::kArgument, "{} is NULL", name);
  return pointer;
}

void require_capacity(int64_t capacity, size_t rows, size_t width);

MatrixView view_of(const ramet_matrix* matrix, std::string_view name);

}  // namespace ramet
