// Moves values between a caller's arrays and the forms that training has them in. A work-item takes
// a row.
#include "math/fixed_point.h"
#include "math/link.h"
#include "ocl/kernels/read_column.cl"

// Packs a column's values, each in its own type, and says for each row whether it has one.
KERNEL pack_column(__global const u8* values, __global const u8* validity, ColumnShape shape,
                   u32 rows, __global u8* packed, __global u8* presence) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  const u32 size = size_of_type(shape.type);
  const u64 raw = raw_at(values, shape, row);
  for (u32 byte = 0; byte < size; ++byte) packed[(u64)row * size + byte] = (u8)(raw >> 8 * byte);
  if (validity) presence[row] = is_present(validity, shape.first_bit + row);
}

// From output after output to row after row, as predictions unless the link does nothing.
KERNEL export_scores(__global const Real* scores, Link link, u32 rows, __global Real* results,
                     u64 first) {
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  const RowScores own = {scores + row, rows};
  const SoftmaxBase base = softmax_base(link, own);
  for (u32 output = 0; output < link.outputs; ++output)
    results[first + (u64)row * link.outputs + output] =
        apply_link(link, base, sorted_score(link, own, output));
}

// Fills one half of each pair: 0 for the gradient, 1 for the hessian. It lowers `first_refused` to
// the row of a value that is not finite.
KERNEL import_derivatives(__global const u8* values, ColumnShape shape, i64 output_stride,
                          u32 outputs, u32 rows, u32 part, __global float* pairs,
                          __global u32* first_refused) {
  const u32 row = get_global_id(0);
  for (u32 output = 0; row < rows && output < outputs; ++output) {
    const Real value = matrix_at(values, shape, output_stride, row, output);
    if (soft_abs(real_bits(value)) >= RAMET_INFINITY_BITS) atomic_min(first_refused, row);
    pairs[2 * ((u64)output * rows + row) + part] = storable(value);
  }
}
