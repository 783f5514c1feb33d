#include "config/config.h"

#include "harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  set_log_sink([](LogLevel, std::string_view) {});
  return fuzz_file(bytes, size, [&](const std::string& path) {
    const std::string_view text(reinterpret_cast<const char*>(bytes), size);
    const Config config(size % 2 == 0 ? read_config_file(path) : parse_parameter_string(text));
  });
}
