#include "math/routed_tree.h"
#include "ocl/kernels/common.cl"

KERNEL clear_scores(__global double* scores, u64 count) {
  if (get_global_id(0) < count) scores[get_global_id(0)] = 0;
}

// The partitions have already found each row's leaf, or nearly. Scattering its number is cheap,
// since the numbers of millions of rows fit in the cache where their scores do not.
KERNEL mark_leaves(__global const u8* mail, u32 trees_at, u32 nodes_at, u32 bitsets_at,
                   u32 tasks_at, u32 task_count, __global const u32* order, __global u16* leaves,
                   u32 rows, BIN_ROWS_PARAMETERS) {
  const RegionTask task =
      MAIL(const RegionTask,
           tasks_at)[find_task(mail + tasks_at, sizeof(RegionTask), task_count, get_group_id(0))];
  __global const RoutingNode* nodes =
      MAIL(const RoutingNode, nodes_at) + MAIL(const RoutedTree, trees_at)[task.tree].first_node;
  const BinRows bins = BIN_ROWS;
  const u32 first =
      task.rows.begin + (get_group_id(0) - task.first_group) * GROUP_SIZE * kMarkedPerItem;
  const u32 end = min(task.rows.end, first + GROUP_SIZE * kMarkedPerItem);
  for (u32 position = first + get_local_id(0); position < end; position += GROUP_SIZE) {
    const u32 row = row_at(order, task.rows.list, position);
    leaves[(u64)task.tree * rows + row] =
        find_leaf(nodes, MAIL(const u32, bitsets_at), task.entry, bins, row);
  }
}

// Without `leaves`, each row walks down each tree.
KERNEL add_trees(__global const u8* mail, u32 trees_at, u32 tree_count, u32 nodes_at,
                 u32 bitsets_at, u32 values_at, __global const u16* leaves, __global double* scores,
                 u32 rows, BIN_ROWS_PARAMETERS) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  const BinRows bins = BIN_ROWS;
  for (u32 i = 0; i < tree_count; ++i) {
    const RoutedTree tree = MAIL(const RoutedTree, trees_at)[i];
    const i32 leaf = leaves != 0 ? leaves[(u64)i * rows + row]
                                 : find_leaf(MAIL(const RoutingNode, nodes_at) + tree.first_node,
                                             MAIL(const u32, bitsets_at), tree.root, bins, row);
    scores[(u64)tree.output * rows + row] += MAIL(const double, values_at)[tree.first_value + leaf];
  }
}
