// A dataset's features: their names and bins.
#include <set>

#include "calls.h"
#include "common/files.h"
#include "common/log.h"
#include "common/text.h"
#include "data_handle.h"
#include "math/bin_access.h"

namespace ramet::compat {
namespace {

std::vector<std::string> joined_names(const InputSchema& left, const InputSchema& right) {
  std::vector<std::string> names = names_of(left);
  std::set<std::string> taken(names.begin(), names.end());
  for (const std::string& name : names_of(right)) {
    std::string free = name;
    for (int copy = 2; !taken.insert(free).second; ++copy) free = fmt::format("D{}_{}", copy, name);
    if (free != name) log(LogLevel::kWarning, "the second feature {} is renamed {}", name, free);
    names.push_back(free);
  }
  return names;
}

std::shared_ptr<Binning> joined_binning(const Binning& left, const Binning& right) {
  auto both = std::make_shared<Binning>(left);
  both->schema.features += right.schema.features;
  both->schema.feature_names = joined_names(left.schema, right.schema);
  for (const auto& [feature, column] : right.schema.columns)
    both->schema.columns[left.schema.features + feature] = column;
  for (const BinnedFeature& feature : right.features)
    both->features.emplace_back(feature).index += left.schema.features;
  return both;
}

// Each feature gets a column of its own.
Dataset side_by_side(const Dataset& left, const Dataset& right) {
  if (left.rows != right.rows)
    fail(ErrorKind::kData,
         "Cannot add features from other Dataset with a different number of rows");
  if (!right.binning->schema.preparation.is_plain() || !left.binning->schema.preparation.is_plain())
    fail(ErrorKind::kData, "datasets with hashed features or a missing value cannot be joined");
  const auto binning = joined_binning(*left.binning, *right.binning);
  std::vector<Bundle> bundles;
  for (u32 feature = 0; feature < binning->features.size(); ++feature) bundles.push_back({feature});
  Dataset both(binning, Layout(binning->features, bundles), left.rows);
  both.targets = left.targets;
  both.records = HostBuffer<u8>(both.rows * both.layout.record_bytes);
  std::ranges::fill(both.records, 0);
  const FeaturePlace* target = both.layout.places.data();
  for (const Dataset* part : {&left, &right}) {
    for (const FeaturePlace& place : part->layout.places) {
      for (size_t row = 0; row < both.rows; ++row)
        store_value(&both.records[row * both.layout.record_bytes], *target,
                    stored_value(*target, read_bin(part->bin_rows(), place, row)));
      ++target;
    }
  }
  if (left.raw_values.size() + right.raw_values.size() == both.rows * bundles.size()) {
    both.raw_values = HostBuffer<double>(both.rows * bundles.size());
    std::ranges::copy(right.raw_values,
                      std::ranges::copy(left.raw_values, both.raw_values.begin()).out);
  }
  return both;
}

}  // namespace

LGBM_API int LGBM_DatasetSetFeatureNames(DataHandle* handle, const char** given, int count) {
  return answer([&] {
    std::vector<std::string> names(count_of(count, "num_feature_names"));
    if (names.size() != required(handle, "handle")->schema().features)
      fail(ErrorKind::kArgument, "there are {} names for {} features", count,
           handle->schema().features);
    std::set<std::string_view> taken;
    for (size_t i = 0; i < names.size(); ++i) {
      names[i] = required(required(given, "feature_names")[i], "a name");
      std::ranges::replace(names[i], ' ', '_');
      if (!is_utf8(names[i])) fail(ErrorKind::kArgument, "the name of feature {} is not UTF-8", i);
      if (!taken.insert(names[i]).second)
        fail(ErrorKind::kArgument, "Feature ({}) appears more than one time.", names[i]);
    }
    if (names != names_of(handle->schema())) handle->rename(std::move(names));
  });
}

LGBM_API int LGBM_DatasetGetFeatureNames(const DataHandle* handle, int slots, int* count,
                                         size_t room, size_t* needed, char** names) {
  return answer([&] {
    give_texts(names_of(required(handle, "handle")->schema()), slots, count, room, needed, names);
  });
}

LGBM_API int LGBM_DatasetGetNumFeature(const DataHandle* handle, int* count) {
  return answer([&] { give(count, required(handle, "handle")->schema().features); });
}

LGBM_API int LGBM_DatasetGetFeatureNumBin(DataHandle* handle, int feature, int* bins) {
  return answer([&] {
    const auto binning = required(handle, "handle")->binning();
    if (static_cast<size_t>(feature) >= binning->schema.features)
      fail(ErrorKind::kArgument,
           "Tried to retrieve number of bins for feature index {}, but the valid feature indices "
           "are [0, {}].",
           feature, binning->schema.features - 1);
    give(bins, binning->needed_features()[feature]
                   ? binning->features[binning->number_of(feature)].mapper.bins()
                   : 0);
  });
}

LGBM_API int LGBM_DatasetAddFeaturesFrom(DataHandle* target, const DataHandle* source) {
  return answer([&] {
    Dataset both =
        side_by_side(*required(target, "target")->data(), *required(source, "source")->data());
    target->data_to_change() = std::move(both);
  });
}

// For people to read: the features that are in use, and then each row's bins.
LGBM_API int LGBM_DatasetDumpText(const DataHandle* handle, const char* path) {
  return answer([&] {
    const auto data = required(handle, "handle")->data();
    std::string text = fmt::format("num_total_features: {}\nnum_data: {}\n",
                                   data->binning->schema.features, data->rows);
    for (const BinnedFeature& feature : data->features())
      text += fmt::format("{}: {} bins\n", data->binning->schema.feature_name(feature.index),
                          feature.mapper.bins());
    for (size_t row = 0; row < data->rows; ++row) {
      for (const FeaturePlace& place : data->layout.places)
        text += fmt::format("{} ", read_bin(data->bin_rows(), place, row));
      text += '\n';
    }
    write_file(required(path, "filename"), text);
  });
}

}  // namespace ramet::compat
