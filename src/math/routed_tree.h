#ifndef RAMET_MATH_ROUTED_TREE_H
#define RAMET_MATH_ROUTED_TREE_H

#include "math/bin_access.h"
#include "math/real.h"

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

// A linear leaf's first term has its constant, and in `feature` the number of terms that follow.
typedef struct {
  Real coefficient;
  u64 feature;
} RoutedTerm;

// A linear leaf's value for a row, or `plain` if it lacks a feature. The row's raw values are
// `stride` apart.
RAMET_FUNCTION Real linear_value(RAMET_GLOBAL const RoutedTerm* terms, Real plain,
                                 RAMET_GLOBAL const Real* raw_values, u64 stride) {
  Real sum = terms[0].coefficient;
  for (u64 i = 1; i <= terms[0].feature; ++i) {
    const u64 bits = real_bits(raw_values[terms[i].feature * stride]);
    if (soft_is_nan(bits)) return plain;
    sum = plus(sum, times(terms[i].coefficient, real_from_bits(flush_tiny_bits(bits))));
  }
  return sum;
}

// The leaves of some trees. Without linear ones, `first_terms` is null. Otherwise it has where each
// leaf's terms start, and 0 for a leaf that has none.
typedef struct {
  RAMET_GLOBAL const Real* values;
  RAMET_GLOBAL const u32* first_terms;
  RAMET_GLOBAL const RoutedTerm* terms;
} RoutedLeaves;

// What a tree adds to the score of a row in that leaf. Raw values lie feature by feature.
RAMET_FUNCTION Real score_step(RoutedLeaves leaves, RoutedTree tree, i32 leaf,
                               RAMET_GLOBAL const Real* raw_values, u32 row, u64 rows) {
  const u32 index = tree.first_value + leaf;
  if (!leaves.first_terms || leaves.first_terms[index] == 0) return leaves.values[index];
  return linear_value(leaves.terms + leaves.first_terms[index], leaves.values[index],
                      raw_values + row, rows);
}

RAMET_SHARED_END

#endif
