#include "treelearner/round_growth.h"

#include <algorithm>
#include <utility>

namespace ramet {

RoundGrowth::RoundGrowth(const Config& config, const Dataset& data, const SplitSettings& settings,
                         const GrowthPlan& plan, std::span<const TreeTask> tasks)
    : config_(config),
      data_(data),
      rules_(settings.rules),
      plan_(plan),
      slots_(plan.histogram_slots) {
  for (const TreeTask& task : tasks) {
    GrowthNode& root = nodes_.emplace_back();
    root.tree = trees_.size();
    root.key = mix(0, task.index);
    root.total = task.total;
    root.has_rows = true;
    const FixedUnit unit = unit_of(task.scale);
    root.output = newton_output(moments_of(root.total, unit), &rules_, rules_.lambda_l2);
    trees_.push_back({TreeBuilder(data, task.scale, root), {}, {}, unit});
    if (may_split(0, root.total.count) && !settings.features.empty()) {
      trees_.back().unsearched.push_back(root.tree);
    }
  }
}

bool RoundGrowth::is_finished(const GrowingTree& tree) const {
  return tree.builder.leaves() == static_cast<size_t>(config_.num_leaves) ||
         (tree.open.empty() && tree.unsearched.empty());
}

bool RoundGrowth::may_split(u32 depth, i64 rows) const {
  return rows >= 2 * rules_.min_rows &&
         (config_.max_depth <= 0 || depth < static_cast<u32>(config_.max_depth));
}

bool RoundGrowth::has_childless_split(const GrowthNode& node) const {
  const i64 left = node.best.candidate.left.count;
  return !may_split(node.depth + 1, std::max(left, node.total.count - left));
}

void RoundGrowth::add_children(u32 id) {
  nodes_[id].left_child = static_cast<i32>(nodes_.size());
  for (const int side : {0, 1}) {
    const GrowthNode& node = nodes_[id];
    const Sums& left = node.best.candidate.left;
    GrowthNode child;
    child.tree = node.tree;
    child.depth = node.depth + 1;
    child.parent = static_cast<i32>(id);
    child.key = mix(node.key, side);
    child.total = side == 0 ? left : subtract_sums(node.total, left);
    child.output = node.child_outputs[side];
    nodes_.push_back(std::move(child));
  }
}

void RoundGrowth::commit(GrowingTree& tree) {
  while (!is_finished(tree) && tree.unsearched.empty()) {
    const u32 id = tree.open.top();
    if (!nodes_[id].is_expanded()) {
      if (tree.builder.leaves() + 1 < static_cast<size_t>(config_.num_leaves)) return;
      add_children(id);
    }
    tree.open.pop();
    tree.builder.commit_split(nodes_, id);
    for (const int side : {0, 1}) {
      const u32 child = nodes_[id].left_child + side;
      tree.open.push(child, nodes_[child], ~nodes_[child].reference);
    }
  }
}

void RoundGrowth::plan_histogram(u32 id, i32 partition, Batch& batch) {
  GrowthNode& node = nodes_[id];
  node.slot = slots_.take(nodes_);
  batch.histograms.push_back(
      {node.tree, id, static_cast<u32>(node.slot), node.total.count, partition});
}

void RoundGrowth::plan_search(u32 id, i32 sibling_slot, Batch& batch) {
  const GrowthNode& node = nodes_[id];
  const FixedUnit unit = trees_[node.tree].unit;
  const Moments moments = moments_of(node.total, unit);
  const double own_gain = rules_.adjusts_outputs != 0
                              ? gain_at(moments, rules_.lambda_l1, rules_.lambda_l2, node.output)
                              : best_gain(moments, rules_.lambda_l1, rules_.lambda_l2);
  const LeafSearch leaf{.total = node.total,
                        .unit = unit,
                        .output = node.output,
                        .gain_floor = own_gain + config_.min_gain_to_split,
                        .bounds = node.bounds,
                        .monotone_factor = 1,
                        .draw_key = 0,
                        .forced_threshold = kNone,
                        .allowed = kNone,
                        .costs = kNone,
                        .step_bounds = kNone};
  batch.searches.push_back({static_cast<u32>(node.slot), sibling_slot, leaf});
  searched_.push_back(id);
}

bool RoundGrowth::plan_expansion(u32 id, Batch& batch) {
  // One for each child, of which the node's own may be one.
  if (slots_.available() < 2) return false;
  slots_.pin(id, nodes_[id]);
  add_children(id);
  GrowthNode& node = nodes_[id];
  const u32 left = node.left_child;
  const auto partition = static_cast<i32>(batch.partitions.size());
  batch.partitions.push_back({node.tree, id, left, rule_of_split(data_, node.best, batch.words)});
  nodes_[left].has_rows = nodes_[left + 1].has_rows = true;

  const bool left_is_smaller = nodes_[left].total.count <= nodes_[left + 1].total.count;
  const u32 smaller = left_is_smaller ? left : left + 1;
  const u32 larger = left_is_smaller ? left + 1 : left;
  const bool searches_smaller = may_split(nodes_[smaller].depth, nodes_[smaller].total.count);
  const bool subtracts = node.slot != kNone;
  if (subtracts) {
    nodes_[larger].slot = std::exchange(node.slot, kNone);
  } else {
    plan_histogram(larger, partition, batch);
  }
  if (subtracts || searches_smaller) plan_histogram(smaller, partition, batch);
  if (searches_smaller) {
    plan_search(smaller, kNone, batch);
  } else {
    helpers_.push_back(smaller);
  }
  plan_search(larger, subtracts ? nodes_[smaller].slot : kNone, batch);
  return true;
}

bool RoundGrowth::plan_tree(GrowingTree& tree, size_t& room, Batch& batch) {
  if (!tree.unsearched.empty()) {
    for (; !tree.unsearched.empty() && room > 0; --room) {
      const u32 id = tree.unsearched.back();
      if (slots_.available() == 0) return false;
      plan_histogram(id, kNone, batch);
      plan_search(id, kNone, batch);
      tree.unsearched.pop_back();
    }
    return true;
  }
  wanted_.clear();
  tree.open.list_wanted(nodes_, tree.builder.leaves(), config_.num_leaves, plan_.caution, room,
                        wanted_);
  room -= wanted_.size();
  return std::ranges::all_of(wanted_, [&](u32 id) { return plan_expansion(id, batch); });
}

bool RoundGrowth::plan_batch(Batch& batch) {
  batch.clear();
  size_t room = plan_.batch_width;
  // More trees at once than this would only evict each other's histograms.
  size_t active = std::max<size_t>(1, plan_.histogram_slots / (config_.num_leaves / 2));
  for (GrowingTree& tree : trees_) {
    if (is_finished(tree)) continue;
    if (!plan_tree(tree, room, batch) || room == 0 || --active == 0) break;
  }
  batch.nodes = nodes_.size();
  return !batch.searches.empty();
}

void RoundGrowth::record(const Batch& batch, std::span<FoundSplit> found) {
  for (size_t i = 0; i < found.size(); ++i) {
    const u32 id = searched_[i];
    GrowthNode& node = nodes_[id];
    node.best = std::move(found[i]);
    if (node.is_committed) trees_[node.tree].open.push(id, node, ~node.reference);
    if (node.can_split()) {
      for (const int side : {0, 1}) {
        node.child_outputs[side] = child_output(&rules_, &batch.searches[i].leaf, batch.lists(),
                                                node.best.candidate, side == 1);
      }
    }
    if (node.can_split() && !has_childless_split(node)) {
      slots_.keep(id, node);
      continue;
    }
    slots_.release(id, node);
    if (node.can_split()) add_children(id);
  }
  for (const u32 id : helpers_) slots_.release(id, nodes_[id]);
  searched_.clear();
  helpers_.clear();
  for (u32 index = 0; index < trees_.size(); ++index) {
    if (is_finished(trees_[index])) continue;
    commit(trees_[index]);
    if (!is_finished(trees_[index]) || trees_.size() == 1) continue;
    for (u32 id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].tree == index) slots_.release(id, nodes_[id]);
    }
  }
}

std::vector<Tree> RoundGrowth::finish() {
  std::vector<Tree> finished;
  finished.reserve(trees_.size());
  for (GrowingTree& tree : trees_) finished.push_back(tree.builder.finish());
  return finished;
}

std::vector<RowRegion> RoundGrowth::regions() const {
  std::vector<RowRegion> regions;
  std::vector<i32> entries;
  for (u32 id = 0; id < nodes_.size(); ++id) {
    const GrowthNode& node = nodes_[id];
    entries.push_back(node.is_committed ? node.reference : entries[node.parent]);
    if (node.has_rows && !(node.is_expanded() && nodes_[node.left_child].has_rows)) {
      regions.push_back({node.tree, id, entries.back()});
    }
  }
  return regions;
}

}  // namespace ramet
