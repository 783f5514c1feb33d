#include "dataset/binning.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/host_buffer.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "dataset/category_bins.h"
#include "dataset/forced_bins.h"

namespace ramet {
namespace {

// The rows that set the bin edges, batch by batch.
struct RowSample {
  RowSample(const Table& table, const Config& config, Collective& collective)
      : rows(table.batches.size()) {
    const u64 key = config.random_key(RandomStream::kBinSample, config.data_random_seed);
    const u64 odds = odds_of(config.bin_construct_sample_cnt /
                             static_cast<double>(collective.total(table.rows())));
    std::vector<u64> first_rows{collective.total_before(table.rows())};
    for (const auto& batch : table.batches) first_rows.push_back(first_rows.back() + batch->rows());
    parallel_for(rows.size(), [&](size_t batch) {
      for (u32 row = 0; row < table.batches[batch]->rows(); ++row) {
        if (is_drawn(key, first_rows[batch] + row, odds)) rows[batch].push_back(row);
      }
    });
    for (const auto& part : rows) size += part.size();
  }

  std::vector<std::vector<u32>> rows;
  size_t size = 0;
};

using SampleUser = FunctionRef<void(size_t feature, std::span<const double> values)>;

void visit_dense_samples(const Table& table, const RowSample& sample,
                         std::span<const size_t> features, SampleUser use) {
  const size_t together =
      std::clamp<size_t>(features.size() / (2 * thread_count()), 1, kColumnsTogether);
  PerWorker<HostBuffer<double>> buffers;
  parallel_ranges(features.size(), together, [&](size_t begin, size_t end) {
    HostBuffer<double>& values = buffers.local();
    if (values.empty()) values = HostBuffer<double>(together * sample.size);
    const auto values_of = [&](size_t i) { return values.data() + (i - begin) * sample.size; };
    for (size_t batch = 0, done = 0; batch < sample.rows.size();
         done += sample.rows[batch++].size()) {
      const std::span<const u32> rows = sample.rows[batch];
      for (size_t first = 0; first < rows.size(); first += kRowsTogether) {
        const auto some = rows.subspan(first, std::min(kRowsTogether, rows.size() - first));
        for (size_t i = begin; i < end; ++i)
          table.batches[batch]->gather_numbers(table.columns[features[i]], some,
                                               values_of(i) + done + first);
      }
    }
    for (size_t i = begin; i < end; ++i) use(features[i], {values_of(i), sample.size});
  });
}

void visit_sparse_samples(const Table& table, const RowSample& sample,
                          std::span<const size_t> features, SampleUser use) {
  SparseRows rows;
  const auto for_each_entry = [&](const auto& visit) {
    for (size_t batch = 0; batch < sample.rows.size(); ++batch) {
      table.batches[batch]->read_sparse(rows);
      for (const u32 row : sample.rows[batch]) {
        for (u32 i = rows.starts[row]; i < rows.starts[row + 1]; ++i) {
          visit(rows.columns[i], rows.values[i]);
        }
      }
    }
  };
  // A counting sort by column, which leaves `ends[c]` where column c ends.
  std::vector<size_t> ends(table.schema.features);
  for_each_entry([&](u32 column, double) { ++ends[column]; });
  size_t total = 0;
  for (size_t& end : ends) total += std::exchange(end, total);
  HostBuffer<double> values(total);
  for_each_entry([&](u32 column, double value) { values[ends[column]++] = value; });
  parallel_ranges(features.size(), 64, [&](size_t begin, size_t end) {
    for (const size_t feature : features.subspan(begin, end - begin)) {
      use(feature,
          {values.data() + (feature == 0 ? 0 : ends[feature - 1]), values.data() + ends[feature]});
    }
  });
}

// With the values of all ranks.
void visit_samples(const Table& table, const RowSample& sample, std::span<const size_t> features,
                   Collective& collective, SampleUser use) {
  const auto visit_own = table.is_sparse() ? visit_sparse_samples : visit_dense_samples;
  if (!collective.is_shared()) return visit_own(table, sample, features, use);
  constexpr size_t kDenseFeaturesAtOnce = 64;
  const size_t step = collective.any(table.is_sparse()) ? features.size() : kDenseFeaturesAtOnce;
  for (size_t first = 0; first < features.size(); first += step) {
    const std::span<const size_t> some =
        features.subspan(first, std::min(step, features.size() - first));
    std::vector<std::vector<double>> lists(some.size());
    visit_own(table, sample, some, [&](size_t feature, std::span<const double> values) {
      lists[std::ranges::lower_bound(some, feature) - some.begin()].assign(values.begin(),
                                                                           values.end());
    });
    std::vector<size_t> sizes;
    std::vector<double> values;
    for (std::vector<double>& list : lists) {
      sizes.push_back(list.size());
      values.insert(values.end(), list.begin(), list.end());
      list.clear();
    }
    sizes = collective.gather_items(std::move(sizes));
    values = collective.gather_items(std::move(values));
    const double* next = values.data();
    for (size_t i = 0; i < sizes.size(); next += sizes[i++]) {
      std::vector<double>& list = lists[i % lists.size()];
      list.insert(list.end(), next, next + sizes[i]);
    }
    parallel_for(some.size(), [&](size_t i) { use(some[i], lists[i]); });
  }
}

// A rank with no rows cannot tell by itself.
std::vector<size_t> count_ranks_with_text(const Table& table, Collective& collective) {
  std::vector<size_t> counts(table.schema.features);
  for (size_t feature = 0; feature < counts.size(); ++feature)
    counts[feature] = table.is_text(feature) ? 1 : 0;
  collective.sum_records(std::span(counts));
  for (size_t feature = 0; feature < counts.size() && !table.batches.empty(); ++feature) {
    if (counts[feature] == 0 || table.is_text(feature)) continue;
    fail(ErrorKind::kData, "the feature {} is numeric here, but text on another rank",
         in_quotes(table.schema.feature_name(feature)));
  }
  return counts;
}

void report(const std::string& name, const CategoryBins& bins, const CategoryCounts& counts) {
  constexpr size_t kFewestIdRows = 50;
  if (bins.dictionary) {
    log(LogLevel::kInfo, "column {} is categorical: {} {} values, {} with a bin of their own",
        in_quotes(name), bins.distinct, counts.is_text ? "text" : "numeric",
        bins.mapper.bins() - 1);
  }
  if (bins.present >= kFewestIdRows && bins.distinct * 10 > bins.present * 9) {
    log(LogLevel::kWarning,
        "column {} looks like an id: {} different values in {} rows; consider ignore_column",
        in_quotes(name), bins.distinct, bins.present);
  }
  if (counts.negatives > 0) {
    log(LogLevel::kWarning, "categorical column {} has {} negative values, which count as missing",
        in_quotes(name), counts.negatives);
  }
}

}  // namespace

Binning find_binning(const Table& table, const Config& config, Collective& collective) {
  const size_t count = table.schema.features;
  if (!config.max_bin_by_feature.empty() && config.max_bin_by_feature.size() != count) {
    fail(ErrorKind::kArgument, "max_bin_by_feature has {} values, but {} has {} features",
         config.max_bin_by_feature.size(), table.source, count);
  }
  const ForcedBins forced = read_forced_bins(config.forcedbins_filename, count);
  const auto rules_of = [&](size_t feature) {
    const auto bounds = forced.find(feature);
    const int max_bin =
        config.max_bin_by_feature.empty() ? config.max_bin : config.max_bin_by_feature[feature];
    return EdgeRules{static_cast<size_t>(max_bin), static_cast<size_t>(config.min_data_in_bin),
                     config.use_missing, config.zero_as_missing,
                     bounds == forced.end() ? std::span<const double>() : bounds->second};
  };
  const std::vector<size_t> ranks_with_text = count_ranks_with_text(table, collective);
  std::vector<size_t> numeric;
  std::vector<size_t> categorical;
  for (size_t feature = 0; feature < count; ++feature) {
    if (table.columns[feature] == kNoColumn) continue;
    const bool listed = std::ranges::binary_search(table.categorical, feature);
    (listed || ranks_with_text[feature] > 0 ? categorical : numeric).push_back(feature);
  }

  Binning binning{table.schema, {}, settings_with_role(config, Role::kBins)};
  std::vector<CategoryCounts> counts(categorical.size());
  parallel_for(counts.size(), [&](size_t i) { counts[i] = CategoryCounts(table, categorical[i]); });
  for (CategoryCounts& own : counts) own.add_other_ranks(collective);
  std::vector<CategoryBins> categories(categorical.size());
  parallel_for(categorical.size(), [&](size_t i) {
    categories[i] = find_category_bins(counts[i], table, categorical[i], rules_of(categorical[i]),
                                       config.cat_encoding);
  });
  for (size_t i = 0; i < categorical.size(); ++i) {
    const size_t feature = categorical[i];
    if (forced.contains(feature)) {
      fail(ErrorKind::kArgument, "{}: feature {} is categorical and has no bounds to force",
           config.forcedbins_filename, feature);
    }
    report(table.schema.feature_name(feature), categories[i], counts[i]);
    if (categories[i].dictionary) {
      binning.schema.dictionaries[feature] = std::move(*categories[i].dictionary);
    }
    if (categories[i].mapper.bins() > 1) {
      binning.features.push_back(
          {static_cast<u32>(feature), std::move(categories[i].mapper), categories[i].encoding});
    }
  }

  const RowSample sample(table, config, collective);
  const size_t sampled_rows = collective.total(sample.size);
  PerWorker<EdgeFinder> finders;
  PerWorker<std::vector<BinnedFeature>> found;
  const auto find_edges = [&](size_t feature, std::span<const double> values) {
    BinMapper mapper = finders.local().find(values, sampled_rows, rules_of(feature));
    if (mapper.bins() > 1) found.local().push_back({static_cast<u32>(feature), std::move(mapper)});
  };
  visit_samples(table, sample, numeric, collective, find_edges);
  found.for_each(
      [&](auto& part) { std::ranges::move(part, std::back_inserter(binning.features)); });
  std::ranges::sort(binning.features, {}, &BinnedFeature::index);
  return binning;
}

}  // namespace ramet
