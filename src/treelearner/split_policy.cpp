#include "treelearner/split_policy.h"

#include <utility>

#include "common/log.h"
#include "math/elementary.h"

namespace ramet {
namespace {

std::vector<u32> path_features(std::span<const GrowthNode> nodes, u32 id) {
  std::vector<u32> path;
  for (i32 at = nodes[id].parent; at != kNone; at = nodes[at].parent)
    path.push_back(nodes[at].best.candidate.feature);
  return path;
}

template <typename Item>
i32 append(std::vector<Item>& list, const std::vector<Item>& items) {
  if (items.empty()) return kNone;
  list.insert(list.end(), items.begin(), items.end());
  return static_cast<i32>(list.size() - items.size());
}

}  // namespace

SplitPolicy::SplitPolicy(const Config& config, const Dataset& data, const SplitSettings& settings)
    : settings_(settings),
      min_gain_(config.min_gain_to_split),
      monotone_penalty_(config.monotone_penalty),
      features_(config, data),
      forced_(read_forced_splits(config.forcedsplits_filename, *data.binning)),
      is_depthwise_(config.grow_policy == "depthwise"),
      draw_key_(config.random_key(RandomStream::kThresholds, config.extra_seed)) {
  if (is_monotone(config) && config.monotone_constraints_method != "basic") {
    neighbours_.emplace(data, settings.features, config.monotone_constraints_method == "advanced");
  }
  if (FeatureCosts::applies(config)) costs_.emplace(config, data);
}

void SplitPolicy::start_round() {
  if (neighbours_) neighbours_->start_round();
}

void SplitPolicy::set_rank(GrowthNode& node) const {
  node.rank =
      node.forced != kNone ? node.forced : forced_.size() + (is_depthwise_ ? node.depth : 0);
}

void SplitPolicy::prepare_root(GrowthNode& root) const {
  if (!forced_.empty()) root.forced = 0;
  set_rank(root);
}

void SplitPolicy::prepare_children(std::span<GrowthNode> nodes, u32 id) {
  const GrowthNode& node = nodes[id];
  const i32 direction = neighbours_ ? 0 : settings_.features[node.best.candidate.feature].monotone;
  for (const int side : {0, 1}) {
    GrowthNode& child = nodes[node.left_child + side];
    if (node.forced != kNone) child.forced = forced_[node.forced].children[side];
    set_rank(child);
    // The basic method: all that grows on either side stays on its side of the midpoint.
    child.bounds = node.bounds;
    if (direction == 0) continue;
    ((direction > 0) == (side == 0) ? child.bounds.highest : child.bounds.lowest) =
        (node.child_outputs[0] + node.child_outputs[1]) / 2;
  }
  if (neighbours_) neighbours_->add_children(nodes, id);
}

void SplitPolicy::unforce(GrowthNode& node) {
  if (!std::exchange(has_warned_, true)) {
    alert(
        "a forced split gains nothing or breaks a limit; where it does, it is left out with those "
        "below it");
  }
  node.forced = kNone;
  set_rank(node);
}

double SplitPolicy::monotone_factor(u32 depth) const {
  const double penalty = monotone_penalty_;
  if (penalty == 0) return 1;
  if (penalty >= depth + 1.0) return RAMET_EPSILON;
  const double lost = penalty <= 1 ? std::ldexp(penalty, -static_cast<int>(depth))
                                   : portable_exp((penalty - 1 - depth) * RAMET_LN2);
  return 1 - lost + RAMET_EPSILON;
}

LeafSearch SplitPolicy::describe_search(std::span<GrowthNode> nodes, u32 id, const TreeTask& task,
                                        Batch& batch) {
  GrowthNode& node = nodes[id];
  const SplitRules& rules = settings_.rules;
  const Moments moments = moments_of(node.total, task.unit);
  LeafSearch leaf{.total = node.total,
                  .unit = task.unit,
                  .least_hessian = task.least_hessian,
                  .output = node.output,
                  .gain_floor = unsplit_gain(moments, &rules, node.output),
                  .bounds = node.bounds,
                  .monotone_factor = monotone_factor(node.depth),
                  .draw_key = mix(draw_key_, node.key),
                  .tree = node.tree,
                  .forced_threshold = kNone,
                  .built = append(batch.words, task.features.words),
                  .allowed = kNone,
                  .costs = kNone,
                  .step_bounds = kNone};
  if (node.forced != kNone) {
    BitSet only(settings_.features.size());
    only.insert(forced_[node.forced].feature);
    leaf.allowed = append(batch.words, only.words);
    leaf.forced_threshold = forced_[node.forced].threshold;
  } else {
    leaf.gain_floor += min_gain_;
    const BitSet& of_tree = task.sampled_features;
    leaf.allowed = append(
        batch.words, features_.varies_by_node()
                         ? features_.for_node(of_tree, node.key, path_features(nodes, id)).words
                         : of_tree.words);
  }
  if (costs_) {
    leaf.costs = static_cast<i32>(batch.numbers.size());
    costs_->append_costs(node.total.count, batch.numbers);
  }
  if (neighbours_) {
    const NeighbourBounds bounds = neighbours_->bounds_of(nodes, id);
    node.bounds_hash = bounds.hash();
    leaf.bounds = bounds.whole;
    std::vector<u32> places(bounds.steps.empty() ? 0 : settings_.features.size(), kNone);
    for (const auto& [feature, steps] : bounds.steps)
      places[feature] = append(batch.numbers, steps);
    leaf.step_bounds = append(batch.words, places);
  }
  return leaf;
}

void SplitPolicy::charge(std::span<const GrowthNode> nodes, std::span<const i64> unpaid,
                         Batch& batch) const {
  const size_t bits = unpaid.size() / batch.searches.size();
  for (size_t i = 0; i < batch.searches.size(); ++i) {
    costs_.value().charge(unpaid.subspan(i * bits, bits),
                          path_features(nodes, batch.searched_nodes[i]),
                          &batch.numbers[batch.searches[i].leaf.costs]);
  }
}

void SplitPolicy::choose_features(TreeTask& task) const {
  task.features = task.sampled_features = features_.for_tree(task.index);
  if (task.features.words.empty()) return;
  for (const ForcedSplit& split : forced_) task.features.insert(split.feature);
}

bool SplitPolicy::is_stale(std::span<const GrowthNode> nodes, u32 id) {
  return neighbours_ && neighbours_->bounds_of(nodes, id).hash() != nodes[id].bounds_hash;
}

void SplitPolicy::account_for(const Tree& tree) {
  if (costs_) costs_->pay_for(tree);
}

}  // namespace ramet
