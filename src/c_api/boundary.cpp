#include "c_api/boundary.h"

#include <algorithm>
#include <array>

#include "common/call_scope.h"

namespace ramet {
namespace {

// Of fixed size, so that reporting an error cannot fail.
thread_local std::array<char, 4096> last_error{};

ramet_status report(ramet_status status, std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

ramet_status status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kArgument: return RAMET_ERROR_ARGUMENT;
    case ErrorKind::kData: return RAMET_ERROR_DATA;
    case ErrorKind::kFile: return RAMET_ERROR_FILE;
    case ErrorKind::kDevice: return RAMET_ERROR_DEVICE;
  }
  return RAMET_ERROR_INTERNAL;
}

}  // namespace

ramet_status call(const char* parameters, FunctionRef<void(const Config&)> body) noexcept {
  try {
    const StandardFloatMode float_mode;
    const Config config(
        with_config_file(parse_parameter_string(parameters == nullptr ? "" : parameters)));
    const CallScope scope(config.num_threads, config.verbosity);
    body(config);
    return RAMET_OK;
  } catch (const Error& error) {
    return report(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return report(RAMET_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(RAMET_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(RAMET_ERROR_INTERNAL, "unknown exception");
  }
}

void require_capacity(int64_t capacity, size_t rows, size_t width) {
  if (capacity < 0 || (width > 0 && static_cast<size_t>(capacity) / width < rows)) {
    fail(ErrorKind::kArgument, "capacity is {}, but {} rows have {} values each", capacity, rows,
         width);
  }
}

MatrixView view_of(const ramet_matrix* matrix, std::string_view name) {
  static_assert(static_cast<int>(ValueType::kUInt64) == RAMET_UINT64);
  required(matrix, name);
  if (matrix->type < 0 || matrix->type > RAMET_UINT64) {
    fail(ErrorKind::kArgument, "{} has the unknown type {}", name, matrix->type);
  }
  if (matrix->rows < 0 || matrix->columns < 0) {
    fail(ErrorKind::kArgument, "{} has {} rows and {} columns", name, matrix->rows,
         matrix->columns);
  }
  if (matrix->rows > 0 && matrix->columns > 0)
    required(matrix->data, fmt::format("{}->data", name));
  return {matrix->data,
          static_cast<ValueType>(matrix->type),
          static_cast<size_t>(matrix->rows),
          static_cast<size_t>(matrix->columns),
          matrix->row_stride,
          matrix->column_stride};
}

}  // namespace ramet

const char* ramet_last_error() { return ramet::last_error.data(); }

const char* ramet_version() { return RAMET_VERSION; }
