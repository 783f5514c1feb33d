#include "presets/category_features.h"

#include <numeric>

#include "network/exact_sum.h"

namespace ramet {
namespace {

// A mean is stored as a whole number of these parts of a standard deviation.
constexpr double kMeanSteps = 4096;
constexpr size_t kMostCrossedGroups = 1 << 17;

void keep_distinct(std::vector<double>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

std::vector<double> whole_numbers(size_t count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Derivation bin_numbers(const BinnedFeature& feature) {
  const BinMapper& mapper = feature.mapper;
  Derivation made{.kind = kLookup, .first = feature.index, .fallback = mapper.bin_of(std::nan(""))};
  if (mapper.is_categorical()) {
    made.keys.assign(mapper.categories().begin(), mapper.categories().end());
    std::ranges::sort(made.keys);
    for (const double code : made.keys) made.values.push_back(mapper.bin_of(code));
  } else {
    made.kind = kSteps;
    made.keys.assign(mapper.bounds().begin(), mapper.bounds().end() - 1);
    made.values = whole_numbers(mapper.bounds().size());
  }
  return made;
}

struct GroupSum {
  double total = 0;
  double weight = 0;
};

// For each group, the sum over each part's rows, and then over all parts.
std::vector<std::array<GroupSum, LabelView::kFits>> sum_groups(
    const RowGroups& groups, const LabelView& labels, std::span<const WeightedValue> responses,
    Collective& collective) {
  // The weights add up to the number of rows, and so do the weighted sizes of the values at most.
  const double scale = integer_scale(2 * static_cast<double>(labels.training_rows));
  std::vector<std::array<i64, 2>> integers(groups.count * LabelView::kFits);
  for (size_t row = 0; row < responses.size(); ++row) {
    if (!labels.is_training(row)) continue;
    for (const size_t fit : {labels.fit_of[row], LabelView::kParts}) {
      std::array<i64, 2>& sum = integers[groups.of_row[row] * LabelView::kFits + fit];
      sum[0] += static_cast<i64>(responses[row].weight * responses[row].value * scale);
      sum[1] += static_cast<i64>(responses[row].weight * scale);
    }
  }
  collective.sum_records(std::span(integers));
  std::vector<std::array<GroupSum, LabelView::kFits>> sums(groups.count);
  for (size_t i = 0; i < integers.size(); ++i) {
    sums[i / LabelView::kFits][i % LabelView::kFits] = {
        static_cast<double>(integers[i][0]) / scale, static_cast<double>(integers[i][1]) / scale};
  }
  return sums;
}

// How many rows' worth of the overall mean a group gets: the variance within groups over that
// between them, as an analysis of variance estimates it. The total variance is 1.
double prior_weight(std::span<const std::array<GroupSum, LabelView::kFits>> sums) {
  constexpr double kLeast = 1;
  constexpr double kMost = 50;
  double groups = 0;
  double rows = 0;
  double squared_sizes = 0;
  double explained = 0;
  for (const auto& fits : sums) {
    const auto [total, weight] = fits.back();
    if (weight == 0) continue;
    groups += 1;
    rows += weight;
    squared_sizes += weight * weight;
    explained += total * total / weight;
  }
  if (groups < 2 || rows < groups + 1) return kMost;
  const double within = (rows - explained) / (rows - groups);
  const double between = (explained - (groups - 1) * within) / (rows - squared_sizes / rows);
  return between > 0 ? std::clamp(within / between, kLeast, kMost) : kMost;
}

}  // namespace

RowGroups group_by_bins(const Dataset& base, const BinnedFeature& feature, FeaturePlan& plan) {
  const u32 numbers = plan.add(bin_numbers(feature), false);
  const std::vector<double> bins = derived_values(base, plan.schema, numbers);
  return {numbers, feature.mapper.bins(), {bins.begin(), bins.end()}};
}

std::optional<RowGroups> cross(const RowGroups& first, const RowGroups& second, FeaturePlan& plan,
                               Collective& collective) {
  const Derivation pair{.kind = kPairOfBins, .first = first.feature, .second = second.feature};
  const DerivationRule rule = pair.rule();
  std::vector<double> of_row(first.of_row.size());
  for (size_t row = 0; row < of_row.size(); ++row)
    of_row[row] = derived_from_numbers(&rule, first.of_row[row], second.of_row[row]);
  std::vector<double> keys = of_row;
  keep_distinct(keys);
  if (collective.any(keys.size() > kMostCrossedGroups)) return std::nullopt;
  keys = collective.gather_items(std::move(keys));
  keep_distinct(keys);
  if (keys.size() > std::min(kMostCrossedGroups, collective.total(of_row.size()) / 2) ||
      keys.size() <= std::max(first.count, second.count))
    return std::nullopt;

  RowGroups groups{0, keys.size(), {}};
  for (const double key : of_row)
    groups.of_row.push_back(std::ranges::lower_bound(keys, key) - keys.begin());
  groups.feature = plan.add({.kind = kLookup,
                             .first = plan.add(pair, false),
                             .keys = std::move(keys),
                             .values = whole_numbers(groups.count)},
                            false);
  return groups;
}

void add_group_sizes(const RowGroups& groups, FeaturePlan& plan, Collective& collective) {
  std::vector<i64> sizes(groups.count);
  for (const u32 group : groups.of_row) ++sizes[group];
  collective.sum(sizes);
  const Derivation size{.kind = kLookup,
                        .first = groups.feature,
                        .values = {sizes.begin(), sizes.end()},
                        .fallback = 0};
  std::vector<float>& values = plan.own_values[plan.add(size, true)];
  for (const u32 group : groups.of_row) values.push_back(static_cast<float>(sizes[group] - 1));
}

void add_label_means(const RowGroups& groups, const LabelView& labels, FeaturePlan& plan,
                     Collective& collective) {
  for (const std::vector<WeightedValue>& responses : labels.responses) {
    const auto sums = sum_groups(groups, labels, responses, collective);
    const double prior = prior_weight(sums);
    const auto mean_of = [&](size_t group, size_t fit) {
      const GroupSum all = sums[group].back();
      const GroupSum left_out = fit == LabelView::kParts ? GroupSum() : sums[group][fit];
      return std::round(kMeanSteps * (all.total - left_out.total) /
                        (all.weight - left_out.weight + prior)) +
             0.0;
    };
    Derivation means{.kind = kLookup, .first = groups.feature, .fallback = 0};
    for (size_t group = 0; group < groups.count; ++group)
      means.values.push_back(mean_of(group, LabelView::kParts));
    std::vector<float>& values = plan.own_values[plan.add(std::move(means), true)];
    for (size_t row = 0; row < groups.of_row.size(); ++row)
      values.push_back(static_cast<float>(mean_of(groups.of_row[row], labels.fit_of[row])));
  }
}

}  // namespace ramet
