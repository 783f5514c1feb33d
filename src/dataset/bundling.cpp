#include "dataset/bundling.h"

#include <algorithm>

#include "common/host_buffer.h"

namespace ramet {
namespace {

// A column pays if at least one row in this many uses it.
constexpr size_t kThinnestColumn = 32;
// Bounds the time and the memory of the search.
constexpr size_t kMostOpenBundles = 64;

// For each thin feature, the rows where it is outside its zero bin.
class RowLists {
 public:
  explicit RowLists(const ThinFeatures& thin) : starts_(thin.first_code.size() + 2) {
    for_each_cell(thin, [&](u32, u32 feature) { ++starts_[feature + 2]; });
    for (size_t i = 1; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    rows_ = HostBuffer<u32>(starts_.back());
    for_each_cell(thin, [&](u32 row, u32 feature) { rows_[starts_[feature + 1]++] = row; });
  }

  std::span<const u32> of(u32 feature) const {
    return {rows_.data() + starts_[feature], rows_.data() + starts_[feature + 1]};
  }

 private:
  template <typename Visit>
  static void for_each_cell(const ThinFeatures& thin, const Visit& visit) {
    u32 row = 0;
    for (const auto& batch : thin.batches) {
      for (size_t i = 0; i + 1 < batch.starts.size(); ++i, ++row) {
        for (const u32 code : batch.of_row(i)) visit(row, thin.feature_of_code[code]);
      }
    }
  }

  std::vector<size_t> starts_;
  HostBuffer<u32> rows_;
};

struct Candidate {
  Bundle features;
  size_t used_rows = 0;
  u32 values = 1;
};

// Greedy, fullest feature first. Bit b of taken[row] says that open bundle b uses the row, so one
// pass over a feature's rows finds all the bundles that it collides with.
std::vector<Candidate> find_candidates(const Binning& binning, const ThinFeatures& thin,
                                       size_t own_rows, bool may_share, Collective& collective) {
  const RowLists lists(thin);
  const size_t rows = collective.total(own_rows);
  std::vector<size_t> sizes(binning.features.size());
  for (const u32 feature : thin.features) sizes[feature] = lists.of(feature).size();
  collective.sum_records(std::span(sizes));
  std::vector<u32> order = thin.features;
  std::ranges::stable_sort(order, std::greater(), [&](u32 feature) { return sizes[feature]; });
  std::vector<Candidate> candidates;
  std::vector<u64> taken(may_share ? own_rows : 0);
  std::vector<size_t> open;  // indices into `candidates`
  for (const u32 feature : order) {
    const std::span<const u32> used = lists.of(feature);
    const u32 values = binning.features[feature].mapper.bins() - 1;
    // Even a full bundle of such features would be too thin for a column.
    const bool hopeless = sizes[feature] * kMostBundleValues * kThinnestColumn < rows * values;
    if (!may_share || hopeless || values >= kMostBundleValues) {
      candidates.push_back({{feature}, sizes[feature], values + 1});
      continue;
    }
    u64 collisions = 0;
    for (const u32 row : used) collisions |= taken[row];
    for (const u64 elsewhere : collective.gather_items(std::vector{collisions}))
      collisions |= elsewhere;
    size_t slot = 0;
    while (slot < open.size() && ((collisions >> slot & 1) != 0 ||
                                  candidates[open[slot]].values + values > kMostBundleValues)) {
      ++slot;
    }
    if (slot == kMostOpenBundles) {
      slot = std::ranges::min_element(open) - open.begin();  // the oldest gives way
      for (const u32 member : candidates[open[slot]].features) {
        for (const u32 row : lists.of(member)) taken[row] &= ~(u64{1} << slot);
      }
      open[slot] = candidates.size();
      candidates.emplace_back();
    } else if (slot == open.size()) {
      open.push_back(candidates.size());
      candidates.emplace_back();
    }
    Candidate& bundle = candidates[open[slot]];
    bundle.features.push_back(feature);
    bundle.used_rows += sizes[feature];
    bundle.values += values;
    for (const u32 row : used) taken[row] |= u64{1} << slot;
  }
  return candidates;
}

}  // namespace

std::vector<Bundle> plan_columns(const Binning& binning, const ThinFeatures& thin, size_t rows,
                                 const Config& config, Collective& collective) {
  std::vector<Bundle> columns;
  for (u32 feature = 0; feature < binning.features.size(); ++feature) {
    if (!thin.contains(feature)) columns.push_back({feature});
  }
  if (thin.features.empty()) return columns;
  const size_t all_rows = collective.total(rows);
  std::vector<Bundle> too_thin;
  for (Candidate& candidate :
       find_candidates(binning, thin, rows, config.enable_bundle, collective)) {
    std::ranges::sort(candidate.features);
    const bool pays = candidate.used_rows * kThinnestColumn >= all_rows;
    (pays ? columns : too_thin).push_back(std::move(candidate.features));
  }
  // A second kind of storage has a cost of its own, which a few columns do not repay.
  if (!config.is_enable_sparse || too_thin.size() <= std::max<size_t>(16, columns.size() / 4)) {
    std::ranges::move(too_thin, std::back_inserter(columns));
  }
  return columns;
}

}  // namespace ramet
