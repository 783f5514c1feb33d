#include "presets/recipes.h"

#include <set>

#include "common/text.h"
#include "math/elementary.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

bool has_few_different_rows(const RowSet& rows, Collective& collective) {
  constexpr size_t kFewest = 20;
  const Dataset& data = *rows.data();
  std::set<u64> hashes;
  for (size_t rank = 0; rank < rows.size() && hashes.size() < kFewest; ++rank) {
    if (rows.targets().weight(rank) == 0) continue;
    u64 hash = double_bits(rows.targets().labels[rank]);
    for (const FeaturePlace& place : data.layout.places)
      hash = mix(hash, read_bin(data.bin_rows(), place, rows[rank]));
    for (const auto& entry : data.sources.texts) {
      for (const u32 token : (*entry.second)[rows[rank]]) hash = mix(hash, token);
    }
    hashes.insert(hash);
  }
  const std::vector<u64> all = collective.gather_items(std::vector(hashes.begin(), hashes.end()));
  return std::set(all.begin(), all.end()).size() < kFewest;
}

ExactSum sum_of_log_weights(const RowSet& rows) {
  const std::vector<float>& weights = rows.targets().weights;
  return sum_over_rows(weights.size(), [&](size_t row) {
    return weights[row] > 0 ? portable_log(weights[row]) : 0;
  });
}

struct Shape {
  const char* name;
  bool is_rich = false;
  double leaves = 1;  // as a factor on the number that suits the table
  double rate = 1;    // likewise
  double features_per_node = 0.5;
  double leaf_rows = 10;
  double l2 = 2;
  bool has_random_cuts = false;
  int most_onehot = 16;  // a feature with more categories is split into two sets of them
  int depth = -1;
};

constexpr Shape kMedium{.name = "medium trees", .most_onehot = 3};
constexpr Shape kSmallRandom{.name = "small trees with random cuts",
                             .leaves = 0.35,
                             .rate = 1.5,
                             .leaf_rows = 5,
                             .has_random_cuts = true};
constexpr Shape kShallow{.name = "shallow trees",
                         .leaves = 1.3,
                         .features_per_node = 0.4,
                         .leaf_rows = 3,
                         .l2 = 10,
                         .most_onehot = 256,
                         .depth = 5};
constexpr Shape kSmall{.name = "small trees",
                       .leaves = 0.15,
                       .rate = 1.5,
                       .features_per_node = 0.3,
                       .leaf_rows = 20,
                       .l2 = 5};
constexpr Shape kForLargeTables{
    .name = "large trees", .features_per_node = 1, .leaf_rows = 100, .l2 = 5, .most_onehot = 4};

constexpr Shape kGoodShapes[] = {kMedium, kSmallRandom, kShallow, kSmall};

constexpr Shape kBestShapes[] = {
    kMedium,
    {.name = "small trees with random cuts, on rich features",
     .is_rich = true,
     .leaves = 0.25,
     .rate = 1.5,
     .l2 = 5,
     .has_random_cuts = true},
    {.name = "medium trees on rich features",
     .is_rich = true,
     .leaves = 0.7,
     .features_per_node = 0.2},
    kSmallRandom,
    {.name = "deep trees with random cuts, on rich features",
     .is_rich = true,
     .leaves = 1.6,
     .rate = 1.2,
     .features_per_node = 0.4,
     .l2 = 6,
     .has_random_cuts = true},
    kShallow,
    kSmall,
    {.name = "small trees on rich features",
     .is_rich = true,
     .leaves = 0.15,
     .rate = 1.5,
     .features_per_node = 0.25,
     .leaf_rows = 20,
     .l2 = 5},
};

Recipe recipe_of(const Shape& shape, const TableFacts& facts, double rate) {
  const auto rows = static_cast<double>(facts.rows);
  // A leaf's rows and the number of leaves both grow with the table.
  const double leaves = std::clamp(std::sqrt(rows) / 4, 24.0, 255.0);
  const auto whole = [](double value, double least) {
    return std::llround(std::max(value, least));
  };
  const double leaf_rows = std::min(shape.leaf_rows, rows / 20);
  return {shape.name, shape.is_rich,
          parse_parameter_string(fmt::format(
              "max_depth={} max_cat_to_onehot={} learning_rate={} num_leaves={} "
              "min_data_in_leaf={} lambda_l2={} "
              "min_sum_hessian_in_leaf={} feature_fraction_bynode={} extra_trees={} "
              "bagging_fraction={} bagging_freq={} cat_l2=2 min_data_per_group={}",
              shape.depth, shape.most_onehot, rounded(rate * shape.rate),
              whole(leaves * shape.leaves, 4), whole(leaf_rows, 1),
              rounded(shape.l2 * facts.typical_weight), rounded(1e-3 * facts.typical_weight),
              rounded(shape.features_per_node), shape.has_random_cuts, facts.is_large() ? 1 : 0.8,
              facts.is_large() ? 0 : 1, whole(std::min(20.0, rows / 20), 1)))};
}

Shape drawn_shape(u64 key) {
  u64 draws = 0;
  const auto between = [&](double low, double high) {
    const double share = static_cast<double>(mix(key, draws++) >> 11) * 0x1p-53;
    return low * portable_exp(share * portable_log(high / low));
  };
  const auto is_heads = [&] { return mix(key, draws++) % 2 == 0; };
  const bool is_rich = is_heads();
  const double leaves = between(0.1, 3);
  return {.name = is_rich ? "drawn, on rich features" : "drawn",
          .is_rich = is_rich,
          .leaves = leaves,
          .rate = leaves < 0.4 ? 1.5 : 1,
          .features_per_node = between(0.15, 1),
          .leaf_rows = between(1, 60),
          .l2 = between(0.1, 30),
          .has_random_cuts = is_heads(),
          .most_onehot = static_cast<int>(between(2, 256))};
}

}  // namespace

TableFacts::TableFacts(const RowSet& set, Collective& collective)
    : rows(collective.total(set.size() - std::ranges::count(set.targets().weights, 0))),
      typical_weight(
          portable_exp(sum_of_log_weights(set).total(collective) / static_cast<double>(rows))),
      is_tiny(has_few_different_rows(set, collective)) {}

double rounded(double value) {
  return parse_number<double>(fmt::format("{:.3g}", value)).value_or(value);
}

Config Recipe::applied_to(const Config& config) const {
  const bool samples_rows = uses_goss(config) || config.is_given("bagging_fraction") ||
                            config.is_given("pos_bagging_fraction") ||
                            config.is_given("neg_bagging_fraction") ||
                            config.is_given("bagging_by_query");
  Settings chosen = settings;
  std::erase_if(chosen, [&](const Setting& setting) {
    return config.is_given(setting.key) || (samples_rows && setting.key.starts_with("bagging")) ||
           (config.is_given("num_leaves") && setting.key == "max_depth") ||
           (config.is_given("feature_fraction") && setting.key == "feature_fraction_bynode");
  });
  Config applied = config;
  applied.apply(chosen);
  return applied;
}

std::vector<Recipe> good_recipes(const TableFacts& facts) {
  if (facts.is_large()) return {recipe_of(kForLargeTables, facts, 0.15)};
  std::vector<Recipe> recipes;
  for (const Shape& shape : kGoodShapes) recipes.push_back(recipe_of(shape, facts, 0.08));
  return recipes;
}

std::vector<Recipe> best_recipes(const TableFacts& facts, size_t count, u64 key) {
  std::vector<Recipe> recipes;
  for (size_t i = 0; i < count; ++i) {
    recipes.push_back(
        recipe_of(i < std::size(kBestShapes) ? kBestShapes[i] : drawn_shape(mix(key, i)), facts,
                  facts.is_large() ? 0.1 : 0.05));
  }
  return recipes;
}

}  // namespace ramet
