#include "ocl/kernels/common.cl"

// Copies records of `tiles` tiles so that each of their bytes has its rows side by side.
KERNEL transpose_records(__global const uchar16* records, u32 tiles, u32 rows, __global u8* columns,
                         u32 used_bytes) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  for (u32 tile = 0; tile < tiles; ++tile) {
    u8 bytes[16];
    vstore16(records[(u64)row * tiles + tile], 0, bytes);
#pragma unroll
    for (u32 i = 0; i < 16; ++i) {
      if (tile * 16 + i < used_bytes) columns[(u64)(tile * 16 + i) * rows + row] = bytes[i];
    }
  }
}
