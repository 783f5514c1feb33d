#pragma once

#include <span>
#include <vector>

#include "dataset/bound_index.h"
#include "math/cells.h"
#include "model/tree.h"

namespace ramet {

// The cells that some trees need of a row (see math/cells.h), and the test of each of their nodes.
class CellPlan {
 public:
  explicit CellPlan(std::span<const Tree> trees);
  CellPlan(const CellPlan&) = delete;
  CellPlan& operator=(const CellPlan&) = delete;

  // Of a feature among `features`.
  size_t column_of(size_t feature) const;
  std::span<const CellRule> rules_of(size_t column) const {
    return {rules.data() + first_rules[column], rules.data() + first_rules[column + 1]};
  }
  u32 place_of(size_t feature, u32 kind) const;
  // For each node of one of the trees.
  std::span<const u32> tests_of(size_t tree) const {
    return {tests_.data() + first_tests_[tree], tests_.data() + first_tests_[tree + 1]};
  }

  // Fills the cells of one feature, from `lane` on.
  void store(size_t column, std::span<const double> values, u8* block, size_t lane) const;

  std::vector<u32> features;     // that the trees use, in order
  std::vector<u32> first_rules;  // for each of them, and the end
  std::vector<CellRule> rules;
  std::vector<u64> keys;
  std::vector<u32> sets;
  size_t block_bytes = 0;

 private:
  struct Need;
  void add_rule(std::span<const Need> needs);
  void add_thresholds(std::span<const Need> needs, CellRule& rule);
  u32 add_set(const Tree& tree, const TreeNode& node);

  std::vector<std::vector<double>> bounds_;  // for each rule
  std::vector<BoundIndex> indexes_;
  std::vector<u32> tests_;
  std::vector<size_t> first_tests_{0};
};

}  // namespace ramet
