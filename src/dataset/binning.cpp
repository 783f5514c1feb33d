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
#include "features/category_coder.h"

namespace ramet {
namespace {

// The rows that set the bin edges, batch by batch.
struct RowSample {
  RowSample(const Table& table, const Config& config, Collective& collective)
      : rows(table.batches.size()) {
    // `seed` stays out of it, so that models with different seeds can share their bins.
    const u64 key = mix(
        mix(static_cast<u64>(RandomStream::kBinSample), config.resumes_format_1 ? config.seed : 0),
        config.data_random_seed);
    // Weightless rows are left out, and the others are drawn as if those were not there.
    const Targets& targets = table.targets;
    std::vector<size_t> first_rows{0};
    std::vector<u64> first_draws{0};
    for (const auto& batch : table.batches) {
      const auto weights =
          targets.weights.empty()
              ? std::span<const float>()
              : std::span(targets.weights).subspan(first_rows.back(), batch->rows());
      first_draws.push_back(first_draws.back() + batch->rows() - std::ranges::count(weights, 0));
      first_rows.push_back(first_rows.back() + batch->rows());
    }
    const u64 odds = odds_of(config.bin_construct_sample_cnt /
                             static_cast<double>(collective.total(first_draws.back())));
    const u64 before = collective.total_before(first_draws.back());
    parallel_for(rows.size(), [&](size_t batch) {
      u64 draw = before + first_draws[batch];
      for (u32 row = 0, end = table.batches[batch]->rows(); row < end; ++row) {
        if (targets.weight(first_rows[batch] + row) != 0 && is_drawn(key, draw++, odds))
          rows[batch].push_back(row);
      }
    });
    for (const auto& part : rows) size += part.size();
  }

  std::vector<std::vector<u32>> rows;
  size_t size = 0;
};

using SampleUser = TableScanner::SampleUser;

void visit_scanned_samples(const Table& table, const RowSample& sample,
                           std::span<const size_t> features, SampleUser use) {
  const std::vector<size_t> first_rows = table.first_rows();
  std::vector<u32> rows;
  rows.reserve(sample.size);
  for (size_t batch = 0; batch < sample.rows.size(); ++batch) {
    for (const u32 row : sample.rows[batch]) rows.push_back(first_rows[batch] + row);
  }
  table.scanner->visit_sorted_samples(table, features, rows, use);
}

void visit_dense_samples(const Table& table, const RowSample& sample,
                         std::span<const size_t> features, SampleUser use) {
  const size_t together =
      std::clamp<size_t>(features.size() / (2 * thread_count()), 1, kColumnsTogether);
  const CategoryCoder coder(table.schema);  // for ordered categories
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
          coder.gather(*table.batches[batch], features[i], table.columns[features[i]], some,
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
  const auto visit_own = table.scanner       ? visit_scanned_samples
                         : table.is_sparse() ? visit_sparse_samples
                                             : visit_dense_samples;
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

void report(const std::string& name, const CategoryBins& bins) {
  constexpr size_t kFewestIdRows = 50;
  if (bins.dictionary) {
    log(LogLevel::kInfo, "column {} is categorical: {} {} values, {} with a bin of their own",
        in_quotes(name), bins.distinct, bins.dictionary->is_text ? "text" : "numeric",
        bins.mapper.bins() - 1);
  }
  if (bins.present >= kFewestIdRows && bins.distinct * 10 > bins.present * 9) {
    log(LogLevel::kWarning,
        "column {} looks like an id: {} different values in {} rows; consider ignore_column",
        in_quotes(name), bins.distinct, bins.present);
  }
}

// Each rank's frame has its own list, and the codes would mean different things.
void require_same_order(const InputSchema& schema, Collective& collective) {
  std::string lists;
  for (const auto& [feature, column] : schema.columns) {
    if (collective.is_shared() && column.type == ColumnType::kOrdered)
      lists += join(column.dictionary->words, "\n") + join_numbers(column.dictionary->numbers, ' ');
  }
  if (collective.gather(lists)[0] != lists)
    fail(ErrorKind::kData, "the ordered categories of this rank differ from those of rank 0");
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
  require_same_order(table.schema, collective);
  std::vector<size_t> numeric;
  std::vector<size_t> categorical;
  for (size_t feature = 0; feature < count; ++feature) {
    if (table.columns[feature] == kNoColumn) continue;
    const bool is_categorical = table.schema.column(feature).type == ColumnType::kCategory;
    (is_categorical ? categorical : numeric).push_back(feature);
  }

  Binning binning{table.schema, {}, settings_with_role(config, Role::kBins)};
  std::vector<CategoryCounts> counts(categorical.size());
  parallel_for(counts.size(), [&](size_t i) { counts[i] = CategoryCounts(table, categorical[i]); });
  for (CategoryCounts& own : counts) own.add_other_ranks(collective);
  std::vector<CategoryBins> categories(categorical.size());
  parallel_for(categorical.size(), [&](size_t i) {
    categories[i] = find_category_bins(std::move(counts[i]), table, categorical[i],
                                       rules_of(categorical[i]), config);
  });
  for (size_t i = 0; i < categorical.size(); ++i) {
    const size_t feature = categorical[i];
    if (forced.contains(feature)) {
      fail(ErrorKind::kArgument, "{}: feature {} is categorical and has no bounds to force",
           config.forcedbins_filename, feature);
    }
    if (table.schema.column(feature).content == ColumnContent::kFreeText) {
      log(LogLevel::kInfo,
          "column {} is free text: preset=good and best use its words, and lightgbm takes it as "
          "categories",
          in_quotes(table.schema.feature_name(feature)));
    } else {
      report(table.schema.feature_name(feature), categories[i]);
    }
    InputColumn& column = binning.schema.columns[feature];
    column.dictionary = std::move(categories[i].dictionary);
    column.seen = std::move(categories[i].seen);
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
    BinMapper mapper = finders.local().find(values, sampled_rows, rules_of(feature),
                                            table.scanner && !collective.is_shared());
    if (mapper.bins() > 1) found.local().push_back({static_cast<u32>(feature), std::move(mapper)});
  };
  visit_samples(table, sample, numeric, collective, find_edges);
  found.for_each(
      [&](auto& part) { std::ranges::move(part, std::back_inserter(binning.features)); });
  std::ranges::sort(binning.features, {}, &BinnedFeature::index);
  for (auto& [feature, column] : binning.schema.columns)
    column.is_frame_category = column.is_frame_category && !column.dictionary;
  return binning;
}

}  // namespace ramet
