#include "presets/recipes.h"

#include <set>

#include "common/text.h"
#include "math/elementary.h"
#include "objective/objective.h"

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

struct Shape {
  const char* name;
  bool is_rich;
  double leaves;  // as a factor on the number that suits the table
  double rate;    // likewise
  double features_per_node;
  double leaf_rows;
  double l2;
  bool has_random_cuts;
};

constexpr Shape kGoodShapes[] = {
    {"medium trees", false, 1, 1, 0.4, 10, 2, false},
    {"small trees", false, 0.15, 1.5, 0.3, 20, 5, false},
    {"random cuts", false, 1, 1.5, 0.7, 2, 0.5, true},
};

constexpr Shape kBestShapes[] = {
    {"medium trees", false, 1, 1, 0.4, 10, 2, false},
    {"small trees on rich features", true, 0.15, 1.5, 0.25, 20, 5, false},
    {"random cuts on rich features", true, 1, 1, 0.5, 4, 1, true},
    {"random cuts", false, 1, 1.5, 0.7, 2, 0.5, true},
    {"medium trees on rich features", true, 0.7, 1, 0.2, 10, 2, false},
    {"small trees", false, 0.15, 1.5, 0.3, 20, 5, false},
};

Recipe recipe_of(const Shape& shape, const TableFacts& facts, double rate) {
  const auto rows = static_cast<double>(facts.rows);
  // A leaf's rows and the number of leaves both grow with the table.
  const double leaves = std::clamp(std::sqrt(rows) / 4, 24.0, 255.0);
  const auto whole = [](double value, double least) {
    return std::llround(std::max(value, least));
  };
  const double leaf_rows = std::min(shape.leaf_rows, rows / 20) * (facts.is_large() ? 5 : 1);
  return {
      shape.name, shape.is_rich,
      parse_parameter_string(fmt::format(
          "learning_rate={} num_leaves={} min_data_in_leaf={} lambda_l2={} "
          "min_sum_hessian_in_leaf={} feature_fraction_bynode={} extra_trees={} "
          "bagging_fraction={} bagging_freq={} max_cat_to_onehot=16 cat_l2=2 min_data_per_group={}",
          rounded(rate * shape.rate), whole(leaves * shape.leaves, 4), whole(leaf_rows, 1),
          rounded(shape.l2 * facts.mean_weight), rounded(1e-3 * facts.mean_weight),
          rounded(shape.features_per_node), shape.has_random_cuts, facts.is_large() ? 1 : 0.8,
          facts.is_large() ? 0 : 1, whole(std::min(20.0, rows / 20), 1)))};
}

Shape drawn_shape(u64 key) {
  u64 draws = 0;
  const auto between = [&](double low, double high) {
    const double share = static_cast<double>(mix(key, draws++) >> 11) * 0x1p-53;
    return low * portable_exp(share * portable_log(high / low));
  };
  const bool is_rich = mix(key, draws++) % 2 == 0;
  const bool has_random_cuts = mix(key, draws++) % 2 == 0;
  const double leaves = between(0.1, 3);
  return {is_rich ? "drawn, on rich features" : "drawn",
          is_rich,
          leaves,
          (leaves < 0.3 ? 1.5 : 1) * (has_random_cuts ? 1.3 : 1),
          between(0.15, 1),
          between(1, 60),
          between(0.1, 30),
          has_random_cuts};
}

}  // namespace

TableFacts::TableFacts(const RowSet& set, Collective& collective)
    : rows(collective.total(set.size() - std::ranges::count(set.targets().weights, 0))),
      mean_weight(weight_of_rows(set, collective) / static_cast<double>(rows)),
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
           (config.is_given("feature_fraction") && setting.key == "feature_fraction_bynode");
  });
  Config applied = config;
  applied.apply(chosen);
  return applied;
}

std::vector<Recipe> good_recipes(const TableFacts& facts) {
  if (facts.is_large())
    return {recipe_of({"large trees", false, 1, 1, 0.8, 20, 5, false}, facts, 0.15)};
  std::vector<Recipe> recipes;
  for (const Shape& shape : kGoodShapes) recipes.push_back(recipe_of(shape, facts, 0.08));
  return recipes;
}

std::vector<Recipe> best_recipes(const TableFacts& facts, size_t count, u64 key) {
  std::vector<Recipe> recipes;
  if (const char* x = getenv("X_SHAPES")) {  // XX
    for (auto line : split(x, ';')) {        // XX
      auto w = split(line, ' ');
      auto n = [&](int i) { return *parse_number<double>(w[i]); };  // XX
      recipes.push_back(recipe_of(
          {strdup(std::string(line).c_str()), n(0) > 0, n(1), n(2), n(3), n(4), n(5), n(6) > 0},
          facts, 0.05));  // XX
      for (size_t i = 7; i < w.size(); ++i)
        recipes.back().settings.insert(recipes.back().settings.begin(),
                                       parse_parameter_string(w[i])[0]);  // XX
      std::set<std::string> seen;
      std::erase_if(recipes.back().settings,
                    [&](auto& s) { return !seen.insert(s.key).second; });  // XX
    }                                                                      // XX
    return recipes;                                                        // XX
  }                                                                        // XX
  for (size_t i = 0; i < count; ++i) {
    recipes.push_back(
        recipe_of(i < std::size(kBestShapes) ? kBestShapes[i] : drawn_shape(mix(key, i)), facts,
                  facts.is_large() ? 0.1 : 0.05));
  }
  return recipes;
}

}  // namespace ramet
