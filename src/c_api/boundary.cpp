#include "c_api/boundary.h"

#include <array>

#include "common/call_scope.h"
#include "common/json.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "io/parquet/python_choice.h"
#include "ocl/devices.h"

namespace ramet {
namespace {

// Of fixed size, so that reporting an error cannot fail.
thread_local std::array<char, 4096> last_error{};

ramet_status report(ErrorKind kind, std::string_view message) noexcept {
  static_assert(RAMET_ERROR_ARGUMENT + static_cast<int>(ErrorKind::kInternal) ==
                RAMET_ERROR_INTERNAL);
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return RAMET_ERROR_ARGUMENT + static_cast<int>(kind);
}

Json json_of(const ocl::DeviceInfo& device) {
  Json json;
  json["name"] = device.name;
  json["kind"] = device.kind_name();
  json["platform"] = device.platform;
  json["driver"] = device.driver;
  json["platform_id"] = device.platform_id;
  json["device_id"] = device.device_id;
  json["is_usable"] = device.is_usable;
  json["has_fp64"] = device.has_fp64;
  json["memory_bytes"] = device.memory_bytes;
  return json;
}

}  // namespace

ramet_status guarded(FunctionRef<void()> body) noexcept {
  try {
    const StandardFloatMode float_mode;
    body();
    return RAMET_OK;
  } catch (const Error& error) {
    return report(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return report(ErrorKind::kMemory, "out of memory");
  } catch (const std::length_error&) {
    return report(ErrorKind::kMemory, "out of memory");
  } catch (const std::exception& error) {
    return report(ErrorKind::kInternal, error.what());
  } catch (...) {
    return report(ErrorKind::kInternal, "unknown exception");
  }
}

Settings settings_of(const char* parameters) {
  return with_config_file(parse_parameter_string(parameters == nullptr ? "" : parameters));
}

ramet_status call(const char* parameters, FunctionRef<void(const Config&)> body) noexcept {
  return guarded([&] {
    const Config config(settings_of(parameters));
    const CallScope scope(config.num_threads, config.verbosity);
    body(config);
  });
}

size_t count_of(int64_t value, std::string_view name) {
  if (value < 0) fail(ErrorKind::kArgument, "{} is {}", name, value);
  return value;
}

void require_capacity(int64_t capacity, size_t rows, size_t width) {
  size_t values = 0;
  if (capacity < 0 || __builtin_mul_overflow(rows, width, &values) ||
      static_cast<size_t>(capacity) < values)
    fail(ErrorKind::kArgument, "capacity is {}, but {} rows have {} values each", capacity, rows,
         width);
}

void hand_over(std::string_view text, char** target) {
  required(target, "the place for the text");
  *target = new char[text.size() + 1];
  (*target)[text.copy(*target, text.size())] = '\0';
}

}  // namespace ramet

using namespace ramet;

const char* ramet_last_error() { return last_error.data(); }

const char* ramet_version() { return RAMET_VERSION; }

void ramet_text_free(char* text) { delete[] text; }  // NOLINT(readability-non-const-parameter)

ramet_status ramet_devices(char** json) {
  return guarded([&] {
    Json list;
    list["devices"] = Json::array();
    for (const ocl::DeviceInfo& device : ocl::list_devices().devices)
      list["devices"].push_back(json_of(device));
    list["advice"] = ocl::list_devices().advice;
    hand_over(list.dump(-1, ' ', true, Json::error_handler_t::replace), json);
  });
}

ramet_status ramet_parameters(char** json) {
  return guarded([&] {
    Json table;
    for (const Parameter& parameter : parameter_table()) {
      Json& entry = table[std::string(parameter.name)];
      entry["aliases"] = split(parameter.aliases, ' ');
      entry["default"] = parameter.default_text;
      entry["section"] = parameter.section;
    }
    hand_over(table.dump(), json);
  });
}

ramet_status ramet_set_alert_callback(ramet_log_callback callback, void* context) {
  return guarded([&] {
    if (callback == nullptr) return set_alert_sink({});
    set_alert_sink(
        [=](std::string_view message) { callback(context, 0, std::string(message).c_str()); });
  });
}

ramet_status ramet_set_python(const char* program) {
  return guarded([&] { set_python_for_parquet(required(program, "program")); });
}

ramet_status ramet_set_log_callback(ramet_log_callback callback, void* context) {
  return guarded([&] {
    if (callback == nullptr) return set_log_sink({});
    set_log_sink([=](LogLevel level, std::string_view message) {
      callback(context, static_cast<int32_t>(level), std::string(message).c_str());
    });
  });
}
