#include "config/config.h"

#include "harness.h"
#include "io/memory_table.h"
#include "training/search_space.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  set_log_sink([](LogLevel, std::string_view) {});
  return fuzz_file(bytes, size, [&](const std::string& path) {
    const Config config(size % 2 == 0 ? read_config_file(path)
                                      : parse_parameter_string(text_of(bytes, size)));
    static const double cells[] = {1, 2};
    static const RowSet rows(std::make_shared<Dataset>(
        build_dataset(matrix_table({cells, kFloat64, 2, 1, sizeof(double), 0}), Config())));
    const SearchSpace space(config, rows, single_process());
    space.settings_at(space.point_of(config));
  });
}
