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
    if (origins.fresh[number] != nullptr) bundles.push_back({number});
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
  std::vector<u32> features;
  for (u32 feature = 0; feature < copy.layout.places.size(); ++feature) {
    if (copy.layout.column_of[feature] == Layout::kSparse) features.push_back(feature);
  }
  const std::vector<u32> values =
      new_values(data, copy, origins, features, data.layout.sparse_values, kAbsent);
  const auto is_kept = [&](u32 value) { return values[value] != kAbsent; };
  copy.sparse_values = HostBuffer<u32>(std::ranges::count_if(data.sparse_values, is_kept),
                                       data.sparse_values.is_on_disk());
  copy.sparse_starts = HostBuffer<u64>(data.rows + 1);
  u64 next = copy.sparse_starts[0] = 0;
  for (size_t row = 0; row < data.rows; ++row) {
    for (u64 i = data.sparse_starts[row]; i < data.sparse_starts[row + 1]; ++i) {
      if (is_kept(data.sparse_values[i]))
        copy.sparse_values[next++] = values[data.sparse_values[i]];
    }
    copy.sparse_starts[row + 1] = next;
  }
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
