#ifndef RAMET_MATH_ROUTED_TREE_H
#define RAMET_MATH_ROUTED_TREE_H

#include "math/bin_access.h"

RAMET_SHARED_BEGIN

// A tree node over bins. A negative child c is leaf ~c.
typedef struct {
  SplitRule rule;
  i32 left;
  i32 right;
} RoutingNode;

// One tree's place in the arrays that a forest shares.
typedef struct {
  u32 first_node;
  u32 first_value;
  i32 root;
  u32 output;
} RoutedTree;

RAMET_FUNCTION i32 next_node(RoutingNode node, RAMET_GLOBAL const u32* bitsets, BinRows rows,
                             u32 row) {
  return goes_left(node.rule, bitsets, read_bin(rows, node.rule.place, row)) ? node.left
                                                                             : node.right;
}

// Follows a row from `node` down to its leaf.
RAMET_FUNCTION i32 find_leaf(RAMET_GLOBAL const RoutingNode* nodes, RAMET_GLOBAL const u32* bitsets,
                             i32 node, BinRows rows, u32 row) {
  while (node >= 0) node = next_node(nodes[node], bitsets, rows, row);
  return ~node;
}

RAMET_SHARED_END

#endif
