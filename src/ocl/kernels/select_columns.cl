#include "ocl/kernels/common.cl"

// Packs chosen columns of BITS bits into shorter records. A work-item makes the same word of many
// rows, so the number of work-items must be a multiple of `packed_words`.
KERNEL select_columns(__global const u8* mail, u32 lanes_at, __global const u32* records,
                      u32 record_words, u32 rows, u32 packed_words, __global u32* packed,
                      u64 first_word) {
  const u32 place = (u32)get_global_id(0) % packed_words;
  const u32 row_step = (u32)get_global_size(0) / packed_words;
  u32 offsets[32 / BITS];
  u32 masks[32 / BITS];
#pragma unroll
  for (u32 i = 0; i < 32 / BITS; ++i) {
    const Lane lane = MAIL(const Lane, lanes_at)[place * (32 / BITS) + i];
    offsets[i] = lane.bit_offset;
    masks[i] = lane.bins == 0 ? 0 : (1U << BITS) - 1;
  }
  for (u32 row = (u32)get_global_id(0) / packed_words; row < rows; row += row_step) {
    __global const u32* record = records + (u64)row * record_words;
    u32 word = 0;
#pragma unroll
    for (u32 i = 0; i < 32 / BITS; ++i)
      word |= (record[offsets[i] / 32] >> offsets[i] % 32 & masks[i]) << i * BITS;
    packed[first_word + (u64)row * packed_words + place] = word;
  }
}
