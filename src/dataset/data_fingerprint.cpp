#include "dataset/data_fingerprint.h"

#include <atomic>
#include <numeric>
#include <optional>

#include "common/fingerprint.h"
#include "common/parallel.h"

namespace ramet {
namespace {

// The hashes here are sums over the rows, so that shards can add theirs up.
u64 sum_of_hashes(const RowSet& rows, FunctionRef<u64(size_t begin, size_t end)> hash_of_ranks) {
  std::atomic<u64> sum = 0;
  parallel_ranges(rows.size(), 4096,
                  [&](size_t begin, size_t end) { sum += hash_of_ranks(begin, end); });
  return sum;
}

// Of `lists` values for each row.
template <typename ValueAt>
u64 hash_of_values(const RowSet& rows, size_t lists, const ValueAt& value_at) {
  return sum_of_hashes(rows, [&](size_t begin, size_t end) {
    u64 hash = 0;
    for (size_t list = 0; list < lists; ++list) {
      for (size_t rank = begin; rank < end; ++rank)
        hash += mix(mix(double_bits(value_at(list, rank)), list), rows.first_rank() + rank);
    }
    return hash;
  });
}

// A row's hash is the sum of a key for each cell outside its zero bin.
u64 hash_of_bins(const RowSet& rows) {
  const Dataset& data = *rows.data();
  const Layout& layout = data.layout;
  std::vector<std::vector<u64>> keys;  // for each column, and then for the sparse values
  for (const u32 values : layout.column_values) keys.emplace_back(values);
  keys.emplace_back(layout.sparse_values);
  for (size_t feature = 0; feature < layout.places.size(); ++feature) {
    const BinnedFeature& binned = data.features()[feature];
    const FeaturePlace& place = layout.places[feature];
    const u32 zero_bin = binned.mapper.bin_of(0);
    for (u32 bin = 0; bin < place.bins; ++bin) {
      if (bin != zero_bin)
        keys[layout.column_or_end(feature)][stored_value(place, bin)] =
            mix(mix(0, binned.index), bin);
    }
  }
  std::vector<FeaturePlace> columns;
  for (const Bundle& bundle : layout.bundles) columns.push_back(layout.places[bundle[0]]);
  return sum_of_hashes(rows, [&, bins = data.bin_rows()](size_t begin, size_t end) {
    u64 hash = 0;
    for (size_t rank = begin; rank < end; ++rank) {
      const u32 row = rows[rank];
      u64 sum = 0;
      for (size_t column = 0; column < columns.size(); ++column)
        sum += keys[column][read_dense_value(bins, columns[column], row)];
      if (layout.sparse_values > 0) {
        for (u64 i = data.sparse_starts[row]; i < data.sparse_starts[row + 1]; ++i)
          sum += keys.back()[data.sparse_values[i]];
      }
      hash += mix(sum, rows.first_rank() + rank);
    }
    return hash;
  });
}

// For a whole dataset. Others may use its derived data while this is computed.
u64 kept_hash_of_bins(const RowSet& rows) {
  struct KeptHash : std::optional<u64> {};
  const DerivedData& derived = rows.data()->derived;
  if (const auto kept = derived.with<KeptHash>(std::identity())) return *kept;
  const u64 hash = hash_of_bins(rows);
  return derived.with<KeptHash>([&](KeptHash& kept) { return kept.emplace(hash); });
}

}  // namespace

u64 fingerprint_of(const RowSet& rows, Collective& collective, bool narrows_labels) {
  const Dataset& data = *rows.data();
  const Targets& targets = rows.targets();
  Fingerprint whole;
  for (const BinnedFeature& feature : data.features()) {
    whole.add(feature.mapper.bounds());
    whole.add(feature.mapper.categories());
  }
  const auto add_shards = [&](u64 own) {
    const std::vector<u64> parts = collective.gather_items(std::vector{own});
    whole.add_word(std::accumulate(parts.begin(), parts.end(), u64{0}));
  };
  const auto add_targets = [&](const auto& values) {
    add_shards(hash_of_values(
        rows, values.size() / std::max<size_t>(rows.size(), 1),
        [&](size_t list, size_t rank) { return values[list * rows.size() + rank]; }));
  };

  add_shards(rows.is_whole() ? kept_hash_of_bins(rows) : hash_of_bins(rows));
  add_shards(hash_of_values(
      rows, data.raw_values.empty() ? 0 : data.features().size(),
      [&](size_t list, size_t rank) { return data.raw_values[list * data.rows + rows[rank]]; }));
  if (narrows_labels) {
    add_targets(std::vector<float>(targets.labels.begin(), targets.labels.end()));
  } else {
    add_targets(targets.labels);
  }
  if (collective.any(!targets.events.empty())) add_targets(targets.events);
  add_targets(targets.weights);
  add_targets(targets.initial_scores);
  add_targets(targets.positions);
  u64 queries_hash = 0;
  for (size_t query = 0; query < targets.queries(); ++query)
    queries_hash += mix(0, rows.first_rank() + targets.query_starts[query]);
  add_shards(queries_hash);
  return whole.value();
}

}  // namespace ramet
