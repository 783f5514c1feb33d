// The parameters that name columns or say how to read them, applied to a fixed table.
#include "boosting/member.h"
#include "common/log.h"
#include "dataset/data_file.h"
#include "harness.h"

namespace ramet {
namespace {

// The others may name files, or ask for hours of work.
bool is_about_columns(const Setting& setting) {
  constexpr std::string_view kEndings[] = {"_column", "_feature", "_constraints", "_contri",
                                           "_class",  "_format",  "alpha",        "missing",
                                           "header",  "objective"};
  return setting.key != "num_class" && std::ranges::any_of(kEndings, [&](std::string_view ending) {
           return setting.key.ends_with(ending);
         });
}

}  // namespace
}  // namespace ramet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  set_log_sink([](LogLevel, std::string_view) {});
  return fuzz_file(bytes, size, [](const std::string& path) {
    Settings settings = read_config_file(path);
    std::erase_if(settings, std::not_fn(is_about_columns));
    Config config("device=cpu num_leaves=4 min_data=1 min_data_in_bin=1 min_data_per_group=1");
    config.apply(settings);
    Member(RowSet(std::make_shared<Dataset>(load_dataset(sample_csv(), config))), config)
        .train_round();
  });
}
