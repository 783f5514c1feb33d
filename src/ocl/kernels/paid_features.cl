// Lazy feature costs. Each row has `words` words of bits; see math/paid_features.h.
#include "math/paid_features.h"
#include "ocl/kernels/common.cl"

KERNEL pay_for_tree(__global const u8* mail, u32 nodes_at, u32 bitsets_at, u32 node_bits_at,
                    __global u32* paid, u32 words, u32 rows, BIN_ROWS_PARAMETERS) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  pay_for_path(MAIL(const RoutingNode, nodes_at), MAIL(const u32, bitsets_at),
               MAIL(const i32, node_bits_at), (BinRows)BIN_ROWS, row, paid + (u64)row * words);
}

// For each task and each bit, the rows that lack it.
KERNEL count_unpaid(__global u8* mail, u32 tasks_at, u32 task_count, __global const u32* order,
                    __global const u32* paid, u32 words) {
  __local u32 totals[32];
  const u32 item = get_local_id(0);
  const UnpaidTask task = OWN_TASK_IN_LIST(UnpaidTask);
  const RowRange rows =
      part_of(task.rows, get_group_id(0) - task.first_group, GROUP_SIZE * kUnpaidRowsPerItem);
  for (u32 word = 0; word < words; ++word) {
    if (item < 32) totals[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    // Byte j of counts[i] counts bit 8 j + i.
    u32 counts[8] = {0, 0, 0, 0, 0, 0, 0, 0};
    for (u32 position = rows.begin + item; position < rows.end; position += GROUP_SIZE) {
      const u32 unpaid = ~paid[(u64)row_at(order, rows.list, position) * words + word];
#pragma unroll
      for (u32 i = 0; i < 8; ++i) counts[i] += unpaid >> i & 0x01010101U;
    }
#pragma unroll
    for (u32 bit = 0; bit < 32; ++bit)
      atomic_add(totals + bit, counts[bit % 8] >> bit / 8 * 8 & 255);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < 32) add_atomically(MAIL(i64, task.counts_at) + 32 * word + item, totals[item]);
  }
}
