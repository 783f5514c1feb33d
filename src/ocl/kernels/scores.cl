#include "math/routed_tree.h"
#include "ocl/kernels/common.cl"

KERNEL clear_scores(__global double* scores, u64 count) {
  if (get_global_id(0) < count) scores[get_global_id(0)] = 0;
}

KERNEL add_trees(__global const u8* mail, u32 trees_at, u32 tree_count, u32 nodes_at,
                 u32 bitsets_at, u32 values_at, __global double* scores, u32 rows,
                 BIN_ROWS_PARAMETERS) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  const BinRows bins = BIN_ROWS;
  for (u32 i = 0; i < tree_count; ++i) {
    const RoutedTree tree = MAIL(const RoutedTree, trees_at)[i];
    const i32 leaf = find_leaf(MAIL(const RoutingNode, nodes_at) + tree.first_node,
                               MAIL(const u32, bitsets_at), tree.root, bins, row);
    scores[(u64)tree.output * rows + row] += MAIL(const double, values_at)[tree.first_value + leaf];
  }
}
