#include <numeric>
#include <set>

#include "support/options.h"

namespace ramet {
namespace {

double squared_error(const Model& model, const RandomTable& table) {
  const std::vector<double> scores = predict(model, table);
  double sum = 0;
  for (size_t row = 0; row < table.rows; ++row)
    sum += std::pow(scores[row] - table.targets.labels[row], 2);
  return sum / static_cast<double>(table.rows);
}

// Calls `visit` with the features on the path to each leaf.
void for_each_path(const Tree& tree, const std::function<void(const std::vector<i32>&)>& visit,
                   i32 at = 0, std::vector<i32> path = {}) {
  if (at < 0 || tree.nodes.empty()) return visit(path);
  path.push_back(tree.nodes[at].feature);
  for (const i32 child : {tree.nodes[at].left, tree.nodes[at].right})
    for_each_path(tree, visit, child, path);
}

size_t features_used(const Model& model) {
  return std::ranges::count_if(model.importance(Importance::kSplitCount),
                               [](double count) { return count > 0; });
}

bool moves_one_way(const Model& model, RandomTable rows, size_t feature, int direction) {
  std::vector<double> before;
  for (int step = -40; step <= 40; ++step) {
    for (size_t row = 0; row < rows.rows; ++row)
      rows.cells[row * rows.columns + feature] = step / 10.0;
    const std::vector<double> scores = predict(model, rows);
    for (size_t row = 0; row < before.size(); ++row) {
      if (direction * (scores[row] - before[row]) < 0) return false;
    }
    before = scores;
  }
  return true;
}

TEST(OptionEffects, MonotoneIsMonotoneAndLaterMethodsFitBetter) {
  for (const u64 seed : {1, 2, 3}) {
    const RandomTable table = table_for("", seed);
    const std::string shape =
        "num_trees=6 eta=0.5 num_leaves=80 min_data=3 min_data_per_group=5 path_smooth=1 ";
    EXPECT_FALSE(moves_one_way(train(table, shape), table, 1, -1));
    std::vector<double> errors;
    for (const char* method : {"basic", "intermediate", "advanced"}) {
      const Model model = train(table, shape + "mc=1,-1,1,0,1,0,0,0,0 mc_method=" + method);
      for (const size_t feature : {0, 1, 2, 4}) {
        EXPECT_TRUE(moves_one_way(model, table_for("", 9), feature, feature == 1 ? -1 : 1))
            << method << " " << feature;
      }
      errors.push_back(squared_error(model, table));
    }
    EXPECT_LT(errors[1], errors[0]);
    EXPECT_LT(errors[2], errors[0]);
  }
}

TEST(OptionEffects, MonotonePenaltyKeepsThoseFeaturesFromTheTop) {
  for (const Tree& tree : train(table_for(""), "mc=1,0,0,0,0,0,0,0,0 monotone_penalty=2").trees) {
    for_each_path(tree,
                  [](const std::vector<i32>& path) { EXPECT_TRUE(path[0] != 0 && path[1] != 0); });
  }
}

TEST(OptionEffects, NoPathMixesForbiddenFeatures) {
  const Model model = train(table_for(""), "num_trees=30 interaction_constraints=[[0,1],[1,2,8]]");
  EXPECT_EQ(features_used(model), 4);
  for (const Tree& tree : model.trees) {
    for_each_path(tree, [](const std::vector<i32>& path) {
      EXPECT_THAT(path, testing::AnyOf(testing::Each(testing::AnyOf(0, 1)),
                                       testing::Each(testing::AnyOf(1, 2, 8))));
    });
  }
}

TEST(OptionEffects, ForcedSplitsComeFirst) {
  const auto forced = std::ranges::find_if(
      option_cases(), [](const std::string& options) { return options.starts_with("forced"); });
  for (const Tree& tree :
       train(table_for(""), *forced + " min_data=5 feature_fraction=0.3").trees) {
    EXPECT_EQ(tree.nodes[0].feature, 4);
    EXPECT_NEAR(tree.nodes[0].threshold, 0.5, 0.05);
    EXPECT_EQ(tree.nodes[tree.nodes[0].left].feature, 8);
    EXPECT_EQ(tree.bitset(tree.nodes[1])[0], 1U << 3);
    EXPECT_EQ(tree.nodes[tree.nodes[0].right].feature, 6);
  }
}

TEST(OptionEffects, SamplesHaveTheirSizes) {
  const RandomTable table({.rows = 20000, .smooth = 10, .labels = Labels::kBinary});
  const auto root = [&](const std::string& options) {
    return train(table, options).trees.back().nodes[0].stats;
  };
  EXPECT_NEAR(root("bagging=0.3 bagging_freq=1").count, 6000, 200);
  EXPECT_NEAR(root("pos_bagging=0.9 neg_bagging=0.3 bagging_freq=1").count, 10000, 200);
  EXPECT_NEAR(root("boosting=goss eta=0.5").count, 6000, 200);
  // What GOSS amplifies stands in for what it leaves out.
  EXPECT_NEAR(root("boosting=goss eta=0.5 objective=regression").weight, 20000, 1000);
  EXPECT_EQ(features_used(train(table, "num_trees=1 num_leaves=200 feature_fraction=0.3")), 3);
}

TEST(OptionEffects, DepthwiseFillsLevels) {
  for (const Tree& tree :
       train(table_for(""), "grow_policy=depthwise num_leaves=8 min_data=1").trees) {
    for_each_path(tree, [](const std::vector<i32>& path) { EXPECT_EQ(path.size(), 3); });
  }
}

TEST(OptionEffects, CostsAndFactorsSpareFeatures) {
  const RandomTable table = table_for("");
  EXPECT_EQ(features_used(train(table, "num_trees=20")), 9);
  for (const char* options : {"feature_contri=1,1,0,0,0,0,0,0,0",
                              "cegb_penalty_feature_coupled=9,9,1e4,1e4,1e4,1e4,1e4,1e4,1e4",
                              "cegb_penalty_feature_lazy=0.01,0.01,9,9,9,9,9,9,9"}) {
    const Model model = train(table, std::string("num_trees=20 ") + options);
    EXPECT_EQ(features_used(model), 2) << options;
    // A feature that has been paid for is free: late splits gain less than its cost.
    EXPECT_EQ(model.trees.back().leaves.size(), 31) << options;
  }
  EXPECT_LT(train(table, "cegb_penalty_split=0.2").trees[0].leaves.size(),
            train(table, "").trees[0].leaves.size());
}

TEST(OptionEffects, ParallelTreesShareTheLearningRate) {
  const RandomTable table = table_for("");
  const Model model = train(table, "num_parallel_tree=4");
  EXPECT_EQ(model.rounds(), 20);
  EXPECT_NEAR(squared_error(model, table), squared_error(train(table, ""), table), 1e-6);
}

TEST(OptionEffects, LinearLeavesFitALine) {
  RandomTable table({.smooth = 2});
  for (size_t row = 0; row < table.rows; ++row)
    table.targets.labels[row] = static_cast<float>(3 * table.at(row, 0));
  const std::string shape = "num_trees=12 eta=0.7 num_leaves=3 ";
  EXPECT_LT(squared_error(train(table, shape + "linear_tree=true"), table),
            squared_error(train(table, shape), table) / 20);
}

TEST(OptionEffects, QuantileCoversItsShare) {
  for (const u64 seed : {1, 2}) {
    const RandomTable table = table_for("", seed);
    const std::vector<double> scores =
        predict(train(table, "objective=quantile alpha=0.8 num_trees=30 num_leaves=4"), table);
    const double covered =
        std::inner_product(scores.begin(), scores.end(), table.targets.labels.begin(), 0.0,
                           std::plus(), std::greater());
    EXPECT_NEAR(covered / static_cast<double>(table.rows), 0.8, 0.04);
  }
}

}  // namespace
}  // namespace ramet
