#include "dataset/binned_batch.h"

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

std::vector<double> values_of_bins(const BinMapper& mapper) {
  std::vector<double> values;
  if (mapper.is_categorical()) {
    values.push_back(std::nan(""));
    values.insert(values.end(), mapper.categories().begin(), mapper.categories().end());
    return values;
  }
  for (const double bound : mapper.bounds())
    values.push_back(bound == -RAMET_ZERO ? std::nextafter(bound, -1)
                                          : std::min(bound, kHighestThreshold));
  values[mapper.bin_of(0)] = 0;
  values.resize(mapper.bins(), std::nan(""));
  return values;
}

}  // namespace

BinnedBatch::BinnedBatch(const Dataset& data)
    : data_(data), columns_(data.binning->schema.features, kNoColumn) {
  for (const BinnedFeature& feature : data.features()) {
    values_of_bins_.push_back(values_of_bins(feature.mapper));
    if (feature.index < columns_.size()) columns_[feature.index] = feature.index;
  }
  for (const auto& entry : data.sources.dates) columns_[entry.first] = entry.first;
  for (const auto& entry : data.sources.texts) columns_[entry.first] = entry.first;
}

void BinnedBatch::read_numbers(size_t column, size_t first, std::span<double> values) const {
  const size_t number = data_.binning->number_of(column);
  if (const auto dates = data_.sources.dates.find(column); dates != data_.sources.dates.end()) {
    std::copy_n(dates->second->data() + first, values.size(), values.begin());
  } else if (!data_.raw_values.empty()) {
    std::copy_n(data_.raw_column(column) + first, values.size(), values.begin());
  } else {
    const BinRows bins = data_.bin_rows();
    for (double& value : values)
      value = values_of_bins_[number][read_bin(bins, data_.layout.places[number], first++)];
  }
}

std::shared_ptr<const TokenLists> BinnedBatch::tokens(size_t column) const {
  const auto found = data_.sources.texts.find(column);
  if (found == data_.sources.texts.end()) {
    fail(ErrorKind::kData, "the dataset lacks the words of {}; use the raw values",
         in_quotes(data_.binning->schema.feature_name(column)));
  }
  return found->second;
}

}  // namespace ramet
