#include "predict/row_scorer.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <numeric>

#include "common/error.h"
#include "common/parallel.h"
#include "features/feature_reader.h"
#include "features/preparation.h"

namespace ramet {
namespace {

constexpr size_t kGroupTrees = 128;
// Beyond the caches, a table is no quicker than a walk.
constexpr size_t kMostTableBytes = size_t{32} << 20;
constexpr size_t kFeaturesAtOnce = 32;
constexpr size_t kStretch = 8;  // bounds that one step of a search compares
constexpr size_t kVectorBytes = 32;

[[gnu::always_inline]] inline size_t count_below(const double* bounds, size_t count, double key) {
  using Vector [[gnu::vector_size(kVectorBytes), gnu::aligned(8), gnu::may_alias]] = double;
  // `auto` would drop the alignment
  const Vector* parts = reinterpret_cast<const Vector*>(bounds);
  auto below = (parts[0] < key) + (parts[1] < key);
  for (size_t i = 2; i < count / 4; i += 2) below += (parts[i] < key) + (parts[i + 1] < key);
  return -(below[0] + below[1] + below[2] + below[3]);
}

// Two steps of vector comparisons for each, where halving would take about eight. Each step is a
// loop of its own, so that many features wait for the cache at once.
template <typename Feature>
RAMET_VECTORIZED void find_lines(std::span<const Feature> features, const double* all_bounds,
                                 const double* keys, u32* lines) {
  for (size_t i = 0; i < features.size(); ++i) {
    const double* signposts = all_bounds + features[i].first_bound;
    lines[i] = kStretch * count_below(signposts, features[i].signposts, keys[i]);
    __builtin_prefetch(signposts + features[i].signposts + lines[i]);
  }
  for (size_t i = 0; i < features.size(); ++i) {
    const Feature feature = features[i];
    const double* bounds = all_bounds + feature.first_bound + feature.signposts;
    const size_t range = lines[i] + count_below(bounds + lines[i], kStretch, keys[i]);
    const u32 is_ordinary = 0 - static_cast<u32>(fabs(keys[i]) > RAMET_ZERO);
    lines[i] = feature.first_line + (std::isnan(keys[i]) ? 0 : 1) + (is_ordinary & (1 + range));
  }
}

void pad_to_stretches(auto& bounds) {
  bounds.resize(round_up(bounds.size(), kStretch), std::numeric_limits<double>::infinity());
}

template <typename Word>
RAMET_VECTORIZED void apply_lines(const Word* const* lines, size_t count, size_t words,
                                  Word* __restrict masks) {
  constexpr size_t kStep = kVectorBytes / sizeof(Word);
  using Vector [[gnu::vector_size(kVectorBytes), gnu::aligned(4), gnu::may_alias]] = Word;
  for (size_t at = 0; at < words; at += kStep) {
    Vector kept = *reinterpret_cast<const Vector*>(masks + at);
#pragma GCC unroll 4
    for (size_t line = 0; line < count; ++line)
      kept &= *reinterpret_cast<const Vector*>(lines[line] + at);
    *reinterpret_cast<Vector*>(masks + at) = kept;
  }
}

}  // namespace

template <typename Word>
RowScorer::MaskedTrees<Word>::MaskedTrees(std::span<const Tree> trees)
    : count(trees.size()), line_words(round_up(count, kVectorBytes / sizeof(Word))) {
  constexpr size_t kBits = 8 * sizeof(Word);
  std::map<u32, std::vector<MaskedNode>> by_feature;
  leaf_values.resize(count * kBits);
  for (u32 slot = 0; slot < count; ++slot) {
    const Tree& tree = trees[slot];
    const LeafOrder order(tree);
    for (size_t i = 0; i < order.leaves.size(); ++i)
      leaf_values[slot * kBits + i] = tree.leaves[order.leaves[i]].value;
    for (const LeafOrder::Fork& fork : order.forks) {
      const TreeNode& node = tree.nodes[fork.node];
      const Word kept = ~(((Word{1} << fork.lefts) - 1) << fork.first);
      (node.is_categorical() ? category_nodes : by_feature[node.feature])
          .push_back({&tree, &node, slot, kept});
    }
  }
  for (auto& [index, nodes] : by_feature) {
    std::ranges::sort(nodes, {}, [](const MaskedNode& entry) { return entry.node->threshold; });
    Feature feature{index, static_cast<u32>(bounds.size()), 0,
                    static_cast<u32>(lines.size() / line_words)};
    for (const double special : {std::nan(""), 0.0}) {
      lines.resize(lines.size() + line_words, ~Word{0});
      for (const MaskedNode& entry : nodes) {
        if (!entry.tree->goes_left(*entry.node, special))
          lines[lines.size() - line_words + entry.slot] &= entry.kept;
      }
    }
    std::vector<Word> line(line_words, ~Word{0});
    std::vector<double> own;
    for (const MaskedNode& entry : nodes) {
      if (own.empty() || own.back() != entry.node->threshold) {
        own.push_back(entry.node->threshold);
        lines.insert(lines.end(), line.begin(), line.end());
      }
      line[entry.slot] &= entry.kept;
    }
    own.push_back(std::numeric_limits<double>::infinity());
    lines.insert(lines.end(), line.begin(), line.end());
    pad_to_stretches(own);
    for (size_t last = kStretch - 1; last < own.size(); last += kStretch)
      bounds.push_back(own[last]);
    pad_to_stretches(bounds);
    feature.signposts = bounds.size() - feature.first_bound;
    bounds.insert(bounds.end(), own.begin(), own.end());
    features.push_back(feature);
  }
}

template <typename Word>
template <typename ValueOf>
void RowScorer::MaskedTrees<Word>::find_values(const ValueOf& value_of, double* values) const {
  alignas(kVectorBytes) std::array<Word, kGroupTrees> masks;
  std::fill_n(masks.data(), line_words, ~Word{0});
  for (size_t first = 0; first < features.size(); first += kFeaturesAtOnce) {
    const size_t batch = std::min(kFeaturesAtOnce, features.size() - first);
    std::array<double, kFeaturesAtOnce> keys;
    std::array<u32, kFeaturesAtOnce> found;
    std::array<const Word*, kFeaturesAtOnce> chosen;
    for (size_t i = 0; i < batch; ++i) keys[i] = value_of(features[first + i].index);
    find_lines(std::span(features).subspan(first, batch), bounds.data(), keys.data(), found.data());
    for (size_t i = 0; i < batch; ++i) chosen[i] = &lines[found[i] * line_words];
    apply_lines(chosen.data(), batch, line_words, masks.data());
  }
  for (const MaskedNode& entry : category_nodes) {
    const bool is_left = entry.tree->goes_left(*entry.node, value_of(entry.node->feature));
    masks[entry.slot] &= entry.kept | (0 - static_cast<Word>(is_left));
  }
  for (size_t slot = 0; slot < count; ++slot)
    values[slot] = leaf_values[slot * 8 * sizeof(Word) + std::countr_zero(masks[slot])];
}

RowScorer::RowScorer(const CompiledModel& model) : model_(model) {
  const Request& request = model.request;
  takes_values_as_they_are_ =
      request.preparation.is_plain() &&
      std::ranges::none_of(request.model.schema.columns, [&](const auto& entry) {
        return model.coder.index_for_numbers(entry.first) != nullptr;
      });
  size_t table_bytes = 0;
  for (size_t first = 0; request.output <= Output::kRawScores && first < request.trees.size();
       first += kGroupTrees) {
    Group& group = groups_.emplace_back();
    group.trees = request.trees.subspan(first, std::min(kGroupTrees, request.trees.size() - first));
    size_t most_leaves = 0;
    size_t nodes = 0;
    for (const Tree& tree : group.trees) {
      most_leaves = std::max(most_leaves, tree.linear.empty() ? tree.leaves.size() : SIZE_MAX);
      nodes += tree.nodes.size();
    }
    if (most_leaves > 64) continue;
    table_bytes += nodes * group.trees.size() * (most_leaves > 32 ? sizeof(u64) : sizeof(u32));
    if (table_bytes > kMostTableBytes) continue;
    if (most_leaves > 32) {
      group.masked.emplace<MaskedTrees<u64>>(group.trees);
    } else {
      group.masked.emplace<MaskedTrees<u32>>(group.trees);
    }
  }
}

template <typename ValueOf>
void RowScorer::add_trees(const ValueOf& value_of, double* scores) const {
  const Request& request = model_.request;
  const size_t outputs = request.outputs();
  if (request.output == Output::kLeaves) {
    for (const Tree& tree : request.trees) *scores++ = static_cast<double>(tree.leaf_of(value_of));
    return;
  }
  std::fill_n(scores, outputs, request.offset_feature ? value_of(*request.offset_feature) : 0);
  size_t round = 0;
  size_t output = 0;
  for (const Group& group : groups_) {
    std::array<double, kGroupTrees> values;
    const size_t count = group.trees.size();
    if (const auto* narrow = std::get_if<MaskedTrees<u32>>(&group.masked)) {
      narrow->find_values(value_of, values.data());
    } else if (const auto* wide = std::get_if<MaskedTrees<u64>>(&group.masked)) {
      wide->find_values(value_of, values.data());
    } else {
      for (size_t i = 0; i < count; ++i)
        values[i] = group.trees[i].leaf_value(group.trees[i].leaf_of(value_of), value_of);
    }
    if (outputs == 1 && request.stop_rounds == 0) {
      scores[0] = std::accumulate(values.begin(), values.begin() + count, scores[0]);
      continue;
    }
    for (size_t i = 0; i < count; ++i) {
      scores[output] += values[i];
      if (++output < outputs) continue;
      output = 0;
      if (request.checks_margin_at(++round) && is_decided(scores, outputs, 1, request.stop_margin))
        return;
    }
  }
}

template <typename Value>
void RowScorer::score(const Value* row, double* results) const {
  const Request& request = model_.request;
  const InputSchema& schema = request.model.schema;
  const auto coded = [&](size_t feature) {
    return model_.coder.encode(feature,
                               prepare_value(schema, request.preparation, feature, row[feature]));
  };
  if (!schema.derived.empty()) {
    if (schema.reads_free_text())
      fail(ErrorKind::kArgument,
           "the model reads free text, which a row of numbers cannot hold; give it a table");
    std::vector<double> values(schema.all_features());
    for (size_t feature = 0; feature < schema.features; ++feature) values[feature] = coded(feature);
    derive_row(schema, values);
    add_trees([&](size_t feature) { return values[feature]; }, results);
  } else if (takes_values_as_they_are_) {
    add_trees([row](size_t feature) -> double { return row[feature]; }, results);
  } else {
    add_trees(coded, results);
  }
  if (request.output != Output::kLeaves) request.finish_scores({results, request.outputs()});
}

template void RowScorer::score(const float*, double*) const;
template void RowScorer::score(const double*, double*) const;

}  // namespace ramet
