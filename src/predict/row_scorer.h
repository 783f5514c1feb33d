#pragma once

#include <boost/align/aligned_allocator.hpp>

#include <variant>
#include <vector>

#include "common/host_buffer.h"
#include "predict/compiled_model.h"

namespace ramet {

// Scores one row at a time, with no lock, and with no allocation unless features are derived.
//
// Small trees are not walked. Each has a word with a bit for each leaf, from the left, and a node
// that sends the row right clears the bits of its left subtree; the lowest bit that stays is the
// row's leaf. For a group of trees, a table has the words that each range of a feature leaves. So a
// feature costs one search and one AND over a line of the table.
class RowScorer {
 public:
  explicit RowScorer(const CompiledModel& model);

  // For float and double, with a value for each feature. It gives no contributions.
  template <typename Value>
  void score(const Value* row, double* results) const;

 private:
  // So that no vector load spans two cache lines.
  template <typename Item>
  using AlignedList = std::vector<Item, boost::alignment::aligned_allocator<Item, kCacheLine>>;
  template <typename Word>
  struct MaskedTrees {
    struct Feature {
      u32 index;
      u32 first_bound;  // of its signposts, and then of its stretches of bounds
      u32 signposts;    // the last bound of each stretch, padded to whole stretches
      u32 first_line;   // for NaN; then one for zero, and one for each range
    };
    struct MaskedNode {
      const Tree* tree;
      const TreeNode* node;
      u32 slot;
      Word kept;
    };

    explicit MaskedTrees(std::span<const Tree> trees);
    template <typename ValueOf>
    void find_values(const ValueOf& value_of, double* values) const;

    size_t count;
    size_t line_words;
    std::vector<Feature> features;
    AlignedList<double> bounds;
    AlignedList<Word> lines;
    std::vector<MaskedNode> category_nodes;
    std::vector<double> leaf_values;
  };
  struct Group {
    std::span<const Tree> trees;
    std::variant<std::monostate, MaskedTrees<u32>, MaskedTrees<u64>> masked;
  };

  template <typename ValueOf>
  void add_trees(const ValueOf& value_of, double* scores) const;

  const CompiledModel& model_;
  bool takes_values_as_they_are_;
  std::vector<Group> groups_;
};

}  // namespace ramet
