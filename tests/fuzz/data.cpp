#include "dataset/data_file.h"
#include "harness.h"
#include "io/file_table.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  static const Config configs[] = {Config(), Config("objective=binary min_data_in_bin=1"),
                                   Config("cat_feature=0 max_bin=3"), Config("weight=0 group=1")};
  return fuzz_file(bytes, size, [&](const std::string& path) {
    const Config& config = configs[size % std::size(configs)];
    Table table = read_training_table(path, config);
    // Binning millions of empty features would only slow the search down.
    if (table.schema.features > 10000) return;
    const Dataset training = build_dataset(std::move(table), config);
    load_dataset(path, config, training.binning);
  });
}
