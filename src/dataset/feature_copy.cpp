#include <numeric>

#include "common/parallel.h"
#include "dataset/dataset_copy.h"

namespace ramet {
namespace {

constexpr u32 kAbsent = static_cast<u32>(-1);

// Where each feature of the copy comes from.
struct Origins {
  Origins(const Dataset& data, const Binning& binning, std::span<const NewFeature> news)
      : fresh(binning.features.size()), new_numbers(data.features().size(), kAbsent) {
    // Categories and their label means have the same index.
    const auto is_it = [](const BinnedFeature& one, const BinnedFeature& other) {
      return one.index == other.index && one.encoding == other.encoding;
    };
    auto next = news.begin();
    for (u32 number = 0; number < fresh.size(); ++number) {
      const BinnedFeature& feature = binning.features[number];
      old_numbers.push_back(data.binning->number_of(feature.index));
      if (next != news.end() && is_it(next->feature, feature)) {
        fresh[number] = &*next++;
      } else {
        new_numbers[old_numbers.back()] = number;
      }
    }
  }

  std::vector<const NewFeature*> fresh;
  std::vector<size_t> old_numbers;
  std::vector<u32> new_numbers;  // of each old feature
};

std::vector<Bundle> bundles_of(const Layout& old, const Origins& origins) {
  std::vector<Bundle> bundles;
  for (const Bundle& bundle : old.bundles) {
    Bundle kept;
    for (const u32 feature : bundle) {
      if (origins.new_numbers[feature] != kAbsent) kept.push_back(origins.new_numbers[feature]);
    }
    if (!kept.empty()) bundles.push_back(std::move(kept));
  }
  for (u32 number = 0; number < origins.fresh.size(); ++number) {
    if (origins.fresh[number] != nullptr && !origins.fresh[number]->is_sparse)
      bundles.push_back({number});
  }
  return bundles;
}

// For each value that an old column or list stores for these features, the one that the copy does.
std::vector<u32> new_values(const Dataset& data, const Dataset& copy, const Origins& origins,
                            std::span<const u32> features, u32 old_values, u32 of_others) {
  const bool is_alone =
      features.size() == 1 && copy.layout.places[features[0]].implied_bin == kNoBin;
  std::vector<u32> values(old_values,
                          is_alone ? copy.features()[features[0]].mapper.bin_of(0) : of_others);
  for (const u32 feature : features) {
    const FeaturePlace& from = data.layout.places[origins.old_numbers[feature]];
    for (u32 bin = 0; bin < from.bins; ++bin) {
      if (static_cast<i32>(bin) != from.implied_bin)
        values[stored_value(from, bin)] = stored_value(copy.layout.places[feature], bin);
    }
  }
  return values;
}

void copy_records(const Dataset& data, const Origins& origins, Dataset& copy) {
  std::vector<std::vector<u32>> values;
  for (const Bundle& bundle : copy.layout.bundles) {
    values.emplace_back();
    if (origins.fresh[bundle[0]] != nullptr) continue;
    const u32 column = data.layout.column_of[origins.old_numbers[bundle[0]]];
    values.back() = new_values(data, copy, origins, bundle, data.layout.column_values[column], 0);
  }
  const size_t width = copy.layout.record_bytes;
  copy.records = HostBuffer<u8>(data.rows * width, data.records.is_on_disk());
  parallel_ranges(data.rows, 256, [&](size_t begin, size_t end) {
    std::fill(copy.records.data() + begin * width, copy.records.data() + end * width, 0);
    for (size_t column = 0; column < values.size(); ++column) {
      const u32 feature = copy.layout.bundles[column][0];
      const NewFeature* fresh = origins.fresh[feature];
      for (size_t row = begin; row < end; ++row) {
        store_value(
            &copy.records[row * width], copy.layout.places[feature],
            fresh != nullptr
                ? fresh->bins[row]
                : values[column][read_dense_value(
                      data.bin_rows(), data.layout.places[origins.old_numbers[feature]], row)]);
      }
    }
  });
}

void copy_sparse_values(const Dataset& data, const Origins& origins, Dataset& copy) {
  if (copy.layout.sparse_values == 0) return;
  std::vector<u32> old_features;
  std::vector<u32> fresh_features;
  for (u32 feature = 0; feature < copy.layout.places.size(); ++feature) {
    if (copy.layout.column_of[feature] == Layout::kSparse)
      (origins.fresh[feature] == nullptr ? old_features : fresh_features).push_back(feature);
  }
  const std::vector<u32> values =
      new_values(data, copy, origins, old_features, data.layout.sparse_values, kAbsent);
  // Each row's values come in increasing order.
  const auto for_each_value = [&](const auto& visit) {
    for (size_t row = 0; !old_features.empty() && row < data.rows; ++row) {
      for (u64 i = data.sparse_starts[row]; i < data.sparse_starts[row + 1]; ++i) {
        if (values[data.sparse_values[i]] != kAbsent) visit(row, values[data.sparse_values[i]]);
      }
    }
    for (const u32 feature : fresh_features) {
      const FeaturePlace& place = copy.layout.places[feature];
      const std::vector<u16>& bins = origins.fresh[feature]->bins;
      for (size_t row = 0; row < data.rows; ++row) {
        if (bins[row] != place.implied_bin) visit(row, stored_value(place, bins[row]));
      }
    }
  };
  std::vector<u64> next(data.rows + 1);
  for_each_value([&](size_t row, u32) { ++next[row]; });
  std::exclusive_scan(next.begin(), next.end(), next.begin(), u64{0});
  copy.sparse_starts = HostBuffer<u64>(next.size());
  std::ranges::copy(next, copy.sparse_starts.begin());
  copy.sparse_values = HostBuffer<u32>(next.back(), data.sparse_values.is_on_disk());
  for_each_value([&](size_t row, u32 value) { copy.sparse_values[next[row]++] = value; });
}

void copy_raw_values(const Dataset& data, const Origins& origins, Dataset& copy) {
  if (data.raw_values.empty()) return;
  copy.raw_values =
      HostBuffer<double>(origins.fresh.size() * data.rows, data.raw_values.is_on_disk());
  for (size_t number = 0; number < origins.fresh.size(); ++number) {
    const NewFeature* fresh = origins.fresh[number];
    const double* values = fresh != nullptr && !fresh->raw_values.empty()
                               ? fresh->raw_values.data()
                               : &data.raw_values[origins.old_numbers[number] * data.rows];
    std::copy_n(values, data.rows, &copy.raw_values[number * data.rows]);
  }
}

}  // namespace

Dataset copy_with_binning(const Dataset& data, const std::shared_ptr<const Binning>& binning,
                          std::span<const NewFeature> news) {
  const Origins origins(data, *binning, news);
  Dataset copy(binning, Layout(binning->features, bundles_of(data.layout, origins)), data.rows);
  copy_records(data, origins, copy);
  copy_sparse_values(data, origins, copy);
  copy_raw_values(data, origins, copy);
  copy.first_row = data.first_row;
  copy.targets = data.targets;
  return copy;
}

}  // namespace ramet
