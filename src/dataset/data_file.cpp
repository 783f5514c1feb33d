#include "dataset/data_file.h"

#include "common/error.h"
#include "common/log.h"
#include "dataset/binary_dataset.h"
#include "dataset/dataset_copy.h"
#include "io/column_choice.h"
#include "io/feature_match.h"
#include "io/text/text_table.h"

namespace ramet {

namespace {

std::vector<bool> needed_features(const Binning& binning, const TableHook* hook) {
  std::vector<bool> is_needed = hook != nullptr ? hook->needed_features : std::vector<bool>();
  is_needed.resize(binning.schema.features);
  for (const BinnedFeature& feature : binning.features) is_needed[feature.index] = true;
  return is_needed;
}

Dataset load_binary_shard(const std::string& path, const Config& config, Collective& collective) {
  if (!collective.is_shared()) return load_binary_dataset(path, config.two_round);
  if (config.pre_partition)
    fail(ErrorKind::kData, "{}: all ranks must share one binary dataset, with no pre_partition",
         path);
  const Dataset all = load_binary_dataset(path, true);
  const auto cut_at = [&](size_t rank) -> u32 {
    const u32 row = all.rows * rank / collective.ranks();
    return all.targets.query_starts.empty()
               ? row
               : *std::ranges::lower_bound(all.targets.query_starts, row);
  };
  const u32 first = cut_at(collective.rank());
  Dataset own = copy_row_range(all, first, cut_at(collective.rank() + 1), config.two_round);
  own.first_row = first;
  return own;
}

}  // namespace

Dataset bin_table(Table table, const Config& config, const std::shared_ptr<const Binning>& binning,
                  const TableHook* hook, Collective& collective) {
  if (binning) {
    table = matched_table(std::move(table), binning->schema, needed_features(*binning, hook));
    table.schema.preparation = binning->schema.preparation;
  } else {
    for (const char* name : {"label_column", "weight_column", "group_column"}) {
      if (config.is_given(name))
        log(LogLevel::kWarning, "{} is for files; all columns of a table are features", name);
    }
    apply_feature_choices(config, table);
  }
  if (hook != nullptr) hook->apply(table);
  return build_dataset(std::move(table), config, binning, collective);
}

std::string path_of_shard(std::string path, const Config& config, const Collective& collective) {
  constexpr std::string_view kPlace = "{rank}";
  if (!config.pre_partition) return path;
  for (size_t at = 0; (at = path.find(kPlace)) != std::string::npos;)
    path.replace(at, kPlace.size(), std::to_string(collective.rank()));
  return path;
}

Dataset load_dataset(const std::string& pattern, const Config& wanted,
                     const std::shared_ptr<const Binning>& binning, const TableHook* hook,
                     Collective& collective) {
  const std::string path = path_of_shard(pattern, wanted, collective);
  Config config = wanted;
  if (config.pre_partition && path == pattern) {
    // A validation file is shared unless its name says otherwise.
    config.pre_partition = !binning;
    if (config.pre_partition && collective.local_rank() > 0)
      fail(ErrorKind::kArgument,
           "pre_partition: the ranks of one machine would all read {}; put {{rank}} in its name",
           path);
  }
  if (!is_binary_dataset(path)) {
    Table table = binning ? read_table_like(path, config, binning->schema,
                                            needed_features(*binning, hook), collective)
                          : read_training_table(path, config, collective);
    if (hook != nullptr) hook->apply(table);
    return build_dataset(std::move(table), config, binning, collective);
  }
  if (hook != nullptr)
    fail(ErrorKind::kData,
         "{} is a binary dataset, but input_model needs raw values; use its text file", path);
  Dataset dataset = load_binary_shard(path, config, collective);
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
