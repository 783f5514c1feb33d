#include "treelearner/round_growth.h"

#include <algorithm>
#include <utility>

namespace ramet {

RoundGrowth::RoundGrowth(const GrowthSettings& limits, const Dataset& data,
                         const SplitSettings& settings, SplitPolicy& policy, const GrowthPlan& plan,
                         std::span<const TreeTask> tasks)
    : limits_(limits),
      data_(data),
      rules_(settings.rules),
      policy_(policy),
      plan_(plan),
      tasks_(tasks),
      slots_(plan.histogram_slots) {
  constexpr size_t kMostReserved = 1 << 16;
  nodes_.reserve(std::min(kMostReserved, 4 * tasks.size() * limits.most_leaves));
  for (const TreeTask& task : tasks) {
    GrowthNode& root = nodes_.emplace_back();
    root.tree = trees_.size();
    root.key = mix(0, task.index);
    root.total = task.total;
    root.has_rows = true;
    root.output = newton_output(moments_of(root.total, task.unit), &rules_, rules_.lambda_l2);
    policy.prepare_root(root);
    trees_.push_back({TreeBuilder(data, task.unit, root), {}, {}});
    if (may_split(0, root.total.count) && !settings.features.empty())
      trees_.back().unsearched.push_back(root.tree);
  }
}

bool RoundGrowth::is_finished(const GrowingTree& tree) const {
  return tree.builder.leaves() == limits_.most_leaves ||
         (tree.open.empty() && tree.unsearched.empty());
}

bool RoundGrowth::may_split(u32 depth, i64 rows) const {
  return rows >= 2 * rules_.min_rows && depth < limits_.most_depth;
}

bool RoundGrowth::has_final_split(const GrowthNode& node) const {
  const i64 left = node.best.candidate.left.count;
  return !may_split(node.depth + 1, std::max(left, node.total.count - left));
}

bool RoundGrowth::forbids_speculation(const GrowthNode& node) const {
  return policy_.couples_leaves() || node.forced != kNone;
}

void RoundGrowth::add_children(u32 id) {
  nodes_[id].left_child = static_cast<i32>(nodes_.size());
  for (const int side : {0, 1}) {
    GrowthNode& child = nodes_.emplace_back();
    const GrowthNode& node = nodes_[id];
    const Sums& left = node.best.candidate.left;
    child.tree = node.tree;
    child.depth = node.depth + 1;
    child.parent = static_cast<i32>(id);
    child.key = mix(node.key, side);
    child.total = side == 0 ? left : subtract_sums(node.total, left);
    child.output = node.child_outputs[side];
  }
  policy_.prepare_children(nodes_, id);
}

void RoundGrowth::commit_top(GrowingTree& tree) {
  const u32 id = tree.open.top();
  tree.open.pop();
  if (policy_.commit_split(nodes_[id])) {
    tree.open = {};
    for (u32 other = 0; other < nodes_.size(); ++other) {
      const GrowthNode& node = nodes_[other];
      const bool is_leaf = node.tree == nodes_[id].tree && node.is_committed && !node.is_expanded();
      if (is_leaf && may_split(node.depth, node.total.count)) tree.unsearched.push_back(other);
    }
  }
  tree.builder.commit_split(nodes_, id);
  for (const int side : {0, 1}) {
    const u32 child = nodes_[id].left_child + side;
    tree.open.push(child, nodes_[child], ~nodes_[child].reference);
  }
}

void RoundGrowth::commit(GrowingTree& tree) {
  while (!is_finished(tree) && tree.unsearched.empty()) {
    const u32 id = tree.open.top();
    if (!nodes_[id].is_expanded()) {
      if (policy_.is_stale(nodes_, id)) {
        tree.open.pop();
        tree.unsearched.push_back(id);
        return;
      }
      const bool is_last = tree.builder.leaves() + 1 == limits_.most_leaves;
      if (!is_last && !has_final_split(nodes_[id])) return;
      slots_.release(nodes_[id]);
      add_children(id);
    }
    commit_top(tree);
  }
}

void RoundGrowth::plan_histogram(u32 id, i32 partition, Batch& batch) {
  GrowthNode& node = nodes_[id];
  node.slot = slots_.take(nodes_);
  batch.histograms.push_back(
      {node.tree, id, static_cast<u32>(node.slot), node.total.count, partition});
}

void RoundGrowth::plan_search(u32 id, i32 sibling_slot, Batch& batch) {
  const LeafSearch leaf = policy_.describe_search(nodes_, id, tasks_[nodes_[id].tree], batch);
  batch.searches.push_back({static_cast<u32>(nodes_[id].slot), sibling_slot, leaf});
  batch.searched_nodes.push_back(id);
}

bool RoundGrowth::plan_expansion(u32 id, Batch& batch) {
  // Each child needs a slot, though one of them may take over the node's own.
  if (slots_.available() < 2) return false;
  slots_.pin(nodes_[id]);
  add_children(id);
  GrowthNode& node = nodes_[id];
  // It is the best leaf for certain, and its children's conditions may depend on its being in the
  // tree.
  if (forbids_speculation(node)) commit_top(trees_[node.tree]);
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
    subtrahends_.push_back(smaller);
  }
  plan_search(larger, subtracts ? nodes_[smaller].slot : kNone, batch);
  return true;
}

bool RoundGrowth::plan_tree(GrowingTree& tree, size_t& room, Batch& batch) {
  if (!tree.unsearched.empty()) {
    for (; !tree.unsearched.empty() && room > 0; --room) {
      const u32 id = tree.unsearched.back();
      if (slots_.available() == 0) return false;
      slots_.pin(nodes_[id]);
      if (nodes_[id].slot == kNone) plan_histogram(id, kNone, batch);
      plan_search(id, kNone, batch);
      tree.unsearched.pop_back();
    }
    return true;
  }
  // The children of the last split are never split, so it needs no work.
  const size_t splits = limits_.most_leaves - tree.builder.leaves() - 1;
  const GrowthNode& top = nodes_[tree.open.top()];
  tree.open.list_wanted(nodes_, splits,
                        {plan_.assumed_splits_per_node, tasks_[top.tree].previous_least_gain},
                        forbids_speculation(top) ? 1 : room, wanted_);
  room -= wanted_.size();
  return std::ranges::all_of(wanted_, [&](u32 id) { return plan_expansion(id, batch); });
}

bool RoundGrowth::plan_batch(Batch& batch) {
  batch.clear();
  size_t room = plan_.batch_width;
  // More trees at once than this would only evict each other's histograms.
  size_t active = std::max<size_t>(1, plan_.histogram_slots / (limits_.most_leaves / 2));
  if (policy_.couples_trees()) active = 1;
  for (GrowingTree& tree : trees_) {
    if (is_finished(tree)) continue;
    if (!plan_tree(tree, room, batch) || room == 0 || --active == 0) break;
  }
  batch.nodes = nodes_.size();
  batch.found.assign(batch.searches.size(), {});
  return !batch.searches.empty();
}

void RoundGrowth::record_search(u32 id, const LeafSearch& leaf, SearchLists lists,
                                FoundSplit found) {
  GrowthNode& node = nodes_[id];
  GrowingTree& tree = trees_[node.tree];
  node.best = std::move(found);
  if (!node.can_split()) {
    if (node.forced == kNone) return slots_.release(node);
    policy_.unforce(node);
    tree.unsearched.push_back(id);
    return slots_.keep(id, node);
  }
  if (node.is_committed) tree.open.push(id, node, ~node.reference);
  for (const int side : {0, 1})
    node.child_outputs[side] = child_output(&rules_, &leaf, lists, node.best.candidate, side == 1);
  if (forbids_speculation(node) || !has_final_split(node)) return slots_.keep(id, node);
  slots_.release(node);
  add_children(id);
}

void RoundGrowth::record(Batch& batch) {
  for (size_t i = 0; i < batch.found.size(); ++i)
    record_search(batch.searched_nodes[i], batch.searches[i].leaf, batch.lists(),
                  std::move(batch.found[i]));
  for (const u32 id : subtrahends_) slots_.release(nodes_[id]);
  subtrahends_.clear();
  for (u32 index = 0; index < trees_.size(); ++index) {
    if (is_finished(trees_[index])) continue;
    commit(trees_[index]);
    if (!is_finished(trees_[index]) || trees_.size() == 1) continue;
    for (u32 id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].tree == index) slots_.release(nodes_[id]);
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
