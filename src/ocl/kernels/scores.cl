#include "math/routed_tree.h"
#include "ocl/kernels/common.cl"

KERNEL clear_scores(__global Real* scores, u64 count) {
  if (get_global_id(0) < count) scores[get_global_id(0)] = 0;
}

// Writes down each row's leaf, which the partitions have already found, or nearly. These writes are
// scattered but cheap: the leaf numbers of millions of rows fit in the cache, where their scores do
// not.
KERNEL mark_leaves(__global const u8* mail, u32 tasks_at, u32 task_count, __global const u32* order,
                   __global u16* leaves, BIN_ROWS_PARAMETERS) {
  const RegionTask task = OWN_TASK_IN_LIST(RegionTask);
  const BinRows bins = BIN_ROWS;
  const RowRange rows =
      part_of(task.rows, get_group_id(0) - task.first_group, GROUP_SIZE * kMarkedPerItem);
  for (u32 position = rows.begin + get_local_id(0); position < rows.end; position += GROUP_SIZE) {
    const u32 row = row_at(order, rows.list, position);
    leaves[task.first_leaf + row] =
        find_leaf(MAIL(const RoutingNode, task.nodes_at), MAIL(const u32, task.bitsets_at),
                  task.entry, bins, row);
  }
}

// Unless its leaves are marked, each row walks down each tree that has nodes of its own.
KERNEL add_trees(__global const u8* mail, u32 tasks_at, u32 groups_per_task,
                 __global const u16* leaves, __global Real* scores, u32 rows,
                 __global const Real* raw_values, BIN_ROWS_PARAMETERS) {
  const u32 row = item_in_task(groups_per_task);
  if (row >= rows) return;
  const ScoreTask task = MAIL(const ScoreTask, tasks_at)[get_group_id(0) / groups_per_task];
  const BinRows bins = BIN_ROWS;
  const RoutedLeaves values = {MAIL(const Real, task.values_at),
                               task.first_terms_at != 0 ? MAIL(const u32, task.first_terms_at) : 0,
                               MAIL(const RoutedTerm, task.terms_at)};
  i32 leaf = 0;
  RoutedTree previous = {0, 0, 1, 0};
  for (u32 i = 0; i < task.tree_count; ++i) {
    const RoutedTree tree = MAIL(const RoutedTree, task.trees_at)[i];
    if (i < task.marked_trees) {
      leaf = leaves[task.first_leaf + (u64)i * rows + row];
    } else if (tree.first_node != previous.first_node || tree.root != previous.root) {
      leaf = find_leaf(MAIL(const RoutingNode, task.nodes_at) + tree.first_node,
                       MAIL(const u32, task.bitsets_at), tree.root, bins, row);
    }
    previous = tree;
    __global Real* score = scores + task.first_score + (u64)tree.output * rows + row;
    *score = plus(*score, score_step(values, tree, leaf, raw_values, row, rows));
  }
}
