#include "io/data_file.h"

#include "common/error.h"
#include "common/log.h"
#include "io/binary_dataset.h"
#include "io/text/text_table.h"

namespace ramet {

Dataset load_dataset(const std::string& path, const Config& config,
                     const std::shared_ptr<const Binning>& binning) {
  if (!is_binary_dataset(path)) {
    return build_dataset(
        binning ? read_validation_table(path, config, *binning) : read_training_table(path, config),
        config, binning);
  }
  Dataset dataset = load_binary_dataset(path);
  if (binning && !binning->gives_same_bins(*dataset.binning)) {
    fail(ErrorKind::kData, "{} was not binned with this training data; use its text file", path);
  }
  for (const char* name : {"label_column", "weight_column", "group_column", "ignore_column",
                           "categorical_feature", "forcedbins_filename"}) {
    if (!config.is_given(name)) continue;
    log(LogLevel::kWarning, "{} is already binned, so {} has no effect on it", path, name);
  }
  return dataset;
}

}  // namespace ramet
