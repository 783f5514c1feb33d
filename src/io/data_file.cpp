#include "io/data_file.h"

#include "common/error.h"
#include "common/log.h"
#include "io/binary_dataset.h"
#include "io/text/text_table.h"

namespace ramet {

namespace {

Table read_validation_table(const std::string& path, const Config& config, const Binning& binning,
                            std::vector<bool> is_needed) {
  is_needed.resize(binning.schema.features);
  for (const BinnedFeature& feature : binning.features) is_needed[feature.index] = true;
  return read_table_like(path, config, binning.schema, std::move(is_needed));
}

}  // namespace

Dataset load_dataset(const std::string& path, const Config& config,
                     const std::shared_ptr<const Binning>& binning, const TableHook* hook) {
  if (!is_binary_dataset(path)) {
    Table table = binning ? read_validation_table(
                                path, config, *binning,
                                hook != nullptr ? hook->needed_features : std::vector<bool>())
                          : read_training_table(path, config);
    if (hook != nullptr) hook->apply(table);
    return build_dataset(std::move(table), config, binning);
  }
  if (hook != nullptr)
    fail(ErrorKind::kData,
         "{} is a binary dataset, but input_model needs raw values; use its text file", path);
  Dataset dataset = load_binary_dataset(path);
  if (binning && !binning->gives_same_bins(*dataset.binning)) {
    fail(ErrorKind::kData, "{} was not binned with this training data; use its text file", path);
  }
  for (const char* name :
       {"label_column", "weight_column", "group_column", "ignore_column", "categorical_feature",
        "hash_feature", "missing", "forcedbins_filename"}) {
    if (!config.is_given(name)) continue;
    log(LogLevel::kWarning, "{} is already binned, so {} has no effect on it", path, name);
  }
  return dataset;
}

}  // namespace ramet
