// Batched growth against a textbook learner that splits one leaf at a time, and tries every
// threshold on the rows themselves.
#include <numeric>

#include "model/model_file.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

struct Limits {
  size_t leaves;
  int depth;
  size_t rows;
  double l1;
  double l2;
  double min_gain;
};

class TextbookLearner {
 public:
  struct Leaf {
    std::vector<size_t> rows;
    int depth = 0;
    double gain = 0;
    size_t feature = 0;
    std::vector<size_t> left{};
    std::vector<size_t> right{};
  };

  TextbookLearner(const RandomTable& table, const Dataset& data, const Limits& limits)
      : table_(table), data_(data), limits_(limits), leaves(1) {
    leaves[0].rows.resize(table.rows);
    std::iota(leaves[0].rows.begin(), leaves[0].rows.end(), 0);
    search(leaves[0]);
    while (leaves.size() < limits.leaves) {
      const auto best = std::ranges::max_element(
          leaves, {}, [](const Leaf& leaf) { return std::pair(leaf.gain, ~leaf.feature); });
      if (best->gain <= 0) break;
      Leaf right{best->right, best->depth + 1};
      *best = {best->left, best->depth + 1};
      search(*best);
      search(right);
      leaves.push_back(right);
    }
  }

  double value(const std::vector<size_t>& rows) const {
    double sum = 0;
    for (const size_t row : rows) sum += table_.targets.labels[row];
    return std::copysign(std::max(std::abs(sum) - limits_.l1, 0.0), sum) /
           (static_cast<double>(rows.size()) + limits_.l2);
  }

 private:
  double score(const std::vector<size_t>& rows) const {
    return value(rows) * value(rows) * (static_cast<double>(rows.size()) + limits_.l2);
  }

  void try_cut(Leaf& leaf, size_t feature, double bound, bool missing_left) const {
    std::vector<size_t> left;
    std::vector<size_t> right;
    for (const size_t row : leaf.rows) {
      const double cell = table_.at(row, feature);
      ((std::isnan(cell) ? missing_left : cell <= bound) ? left : right).push_back(row);
    }
    const double gain = score(left) + score(right) - score(leaf.rows) - limits_.min_gain;
    if (std::min(left.size(), right.size()) < limits_.rows || gain <= leaf.gain + 1e-9) return;
    leaf = {leaf.rows, leaf.depth, gain, feature, left, right};
  }

  void search(Leaf& leaf) const {
    if (leaf.depth == limits_.depth) return;
    for (const auto& [feature, mapper, encoding] : data_.features()) {
      for (size_t bin = mapper.bounds().size() - 1; bin-- > 0;)
        try_cut(leaf, feature, mapper.bounds()[bin], true);
      for (const double bound : mapper.bounds()) try_cut(leaf, feature, bound, false);
    }
  }

  const RandomTable& table_;
  const Dataset& data_;
  Limits limits_;

 public:
  std::vector<Leaf> leaves;
};

TEST(Growth, EqualsTheTextbookLearner) {
  for (u64 seed = 0; seed < 12; ++seed) {
    Draws draws(seed);
    RandomTable table({.rows = 400, .smooth = 4, .seed = seed});
    // Few bits, so that both learners' sums are exact.
    for (double& label : table.targets.labels) label = std::round(label * 4096) / 4096;
    const auto data = table.dataset("max_bin=12");
    const Limits limits{2 + draws.below(25),    draws.pick({-1, 3, 5}), 5 + draws.below(15),
                        draws.pick({0.0, 1.5}), draws.pick({0.0, 4.0}), draws.pick({0.0, 0.5})};
    const TextbookLearner textbook(table, *data, limits);
    for (const char* device : {"cpu", "opencl"}) {
      SCOPED_TRACE(fmt::format("seed {} on {}", seed, device));
      const Model model = train(
          data,
          fmt::format(
              "device={} num_trees=1 eta=1 boost_from_average=false num_leaves={} max_depth={} "
              "min_data={} lambda_l1={} lambda_l2={} min_gain_to_split={}",
              device, limits.leaves, limits.depth, limits.rows, limits.l1, limits.l2,
              limits.min_gain));
      const std::vector<double> leaf_of_row = predict(model, table, "leaf_index=true");
      ASSERT_EQ(model.trees[0].leaves.size(), textbook.leaves.size());
      for (size_t leaf = 0; leaf < textbook.leaves.size(); ++leaf) {
        const auto& rows = textbook.leaves[leaf].rows;
        for (const size_t row : rows) ASSERT_EQ(leaf_of_row[row], leaf);
        EXPECT_EQ(model.trees[0].leaves[leaf].count, rows.size());
        EXPECT_NEAR(model.trees[0].leaves[leaf].value, textbook.value(rows), 1e-12);
      }
    }
  }
}

TEST(Growth, BatchWidthAndPoolSizeChangeNothing) {
  for (u64 seed = 0; seed < 8; ++seed) {
    Draws draws(seed);
    const RandomTable table(
        {.rows = 1500, .categories = {30}, .labels = static_cast<Labels>(seed % 3), .seed = seed});
    const std::string shape =
        fmt::format("num_trees=3 num_leaves={} min_data={} max_depth={} ", 2 + draws.below(60),
                    1 + draws.below(30), draws.pick({-1, 4}));
    const std::string expected = model_to_text(train(table, shape + "max_batch_leaves=1"));
    for (const char* device : {"device=cpu ", "device=opencl "}) {
      for (const char* plan :
           {"", "max_batch_leaves=3", "histogram_pool_size=0.001", "histogram_pool_size=0.3"}) {
        EXPECT_TRUE(model_to_text(train(table, shape + device + plan)) == expected)
            << shape << device << plan;
      }
    }
  }
}

TEST(Growth, LimitsHold) {
  const RandomTable table({.labels = Labels::kBinary, .weighted = true});
  for (const Tree& tree : train(table,
                                "num_leaves=99 min_data=37 min_hessian=9 max_delta_step=0.3 eta=1 "
                                "boost_from_average=false")
                              .trees) {
    ASSERT_GT(tree.leaves.size(), 5);
    for (const NodeStats& leaf : tree.leaves) {
      EXPECT_GE(leaf.count, 37);
      EXPECT_GE(leaf.weight, 9);
      EXPECT_LE(std::abs(leaf.value), 0.3);
    }
  }
}

TEST(Growth, ConstantDataGivesOneConstantTree) {
  RandomTable table({.rows = 50, .smooth = 2});
  std::ranges::fill(table.cells, 7);
  const double mean =
      std::accumulate(table.targets.labels.begin(), table.targets.labels.end(), 0.0) / 50;
  for (const char* device : {"device=cpu", "device=opencl"}) {
    const Model model = train(table, device);
    ASSERT_EQ(model.trees.size(), 1);
    EXPECT_NEAR(predict(model, table)[0], mean, 1e-12);
  }
}

}  // namespace
}  // namespace ramet
