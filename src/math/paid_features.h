// Under lazy feature costs, each row has a bit for each costly feature that it has paid for.
#ifndef RAMET_MATH_PAID_FEATURES_H
#define RAMET_MATH_PAID_FEATURES_H

#include "math/routed_tree.h"

RAMET_SHARED_BEGIN

// Sets the bits of the nodes on a row's path. `node_bits` has each node's, or a negative number.
RAMET_FUNCTION void pay_for_path(RAMET_GLOBAL const RoutingNode* nodes,
                                 RAMET_GLOBAL const u32* bitsets, RAMET_GLOBAL const i32* node_bits,
                                 BinRows rows, u32 row, RAMET_GLOBAL u32* paid) {
  for (i32 at = 0; at >= 0; at = next_node(nodes[at], bitsets, rows, row)) {
    const i32 bit = node_bits[at];
    if (bit >= 0) paid[bit >> 5] |= 1U << (bit & 31);
  }
}

RAMET_SHARED_END
#endif
