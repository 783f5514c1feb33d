#include "ocl/kernels/common.cl"

// Packs chosen columns of `bits` bits into shorter records. A work-item makes one word.
KERNEL select_columns(__global const u8* mail, u32 lanes_at, u32 bits, __global const u32* records,
                      u32 record_words, u32 rows, u32 packed_words, __global u32* packed,
                      u64 first_word) {
  const u64 index = get_global_id(0);
  if (index >= (u64)rows * packed_words) return;
  __global const u32* record = records + index / packed_words * record_words;
  __global const Lane* lanes =
      MAIL(const Lane, lanes_at) + (u32)(index % packed_words) * (32 / bits);
  u32 word = 0;
  for (u32 shift = 0; shift < 32; shift += bits, ++lanes) {
    if (lanes->bins != 0)
      word |= (record[lanes->bit_offset / 32] >> lanes->bit_offset % 32 & ((1U << bits) - 1))
              << shift;
  }
  packed[first_word + index] = word;
}
