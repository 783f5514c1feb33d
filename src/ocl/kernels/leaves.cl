// The sums from which a grown tree's leaves are fitted anew. See math/leaf_terms.h.
#include "math/leaf_terms.h"
#include "math/percentile_search.h"
#include "math/routed_tree.h"
#include "ocl/kernels/common.cl"

#define LEAF_PARAMETERS                                                          \
  __global u8 *mail, u32 tasks_at, u32 task_count, u32 nodes_at, u32 bitsets_at, \
      __global const u32 *order
#define REACHES_LEAF(task, row)                                                            \
  (find_leaf(MAIL(const RoutingNode, nodes_at), MAIL(const u32, bitsets_at), (task).entry, \
             (BinRows)BIN_ROWS, row) == (task).leaf)

static inline RowRange own_rows(LeafTask task) {
  return part_of(task.rows, get_group_id(0) - task.first_group, GROUP_SIZE * kLeafRowsPerItem);
}

// One pass of math/percentile_search.h.
KERNEL weigh_digits(LEAF_PARAMETERS, __global const Residual* residuals, u32 block_rows,
                    u32 searches_at, u32 weights_at, u32 shift, BIN_ROWS_PARAMETERS) {
  __local u32 lows[kSearchWeights];
  __local u32 highs[kSearchWeights];
  const u32 item = get_local_id(0);
  const LeafTask task = OWN_TASK_IN_LIST(LeafTask);
  const PercentileSearch search = MAIL(const PercentileSearch, searches_at)[task.search];
  for (u32 i = item; i < kSearchWeights; i += GROUP_SIZE) lows[i] = highs[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const RowRange rows = own_rows(task);
  residuals += (u64)task.output * block_rows;
  for (u32 position = rows.begin + item; position < rows.end; position += GROUP_SIZE) {
    const u32 row = row_at(order, rows.list, position);
    const Residual residual = residuals[row];
    const u32 index = weight_index(&search, residual.key, shift);
    if (index == kSearchWeights || !REACHES_LEAF(task, row)) continue;
    const u64 weight = whole_weight(residual, search.weight_scale);
    const u32 carry = atomic_add(lows + index, (u32)weight) > ~(u32)weight ? 1 : 0;
    if ((weight >> 32) + carry != 0) atomic_add(highs + index, (u32)(weight >> 32) + carry);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 i = item; i < kSearchWeights; i += GROUP_SIZE) {
    const i64 weight = (i64)highs[i] << 32 | lows[i];
    if (weight != 0)
      add_atomically(MAIL(i64, weights_at) + task.search * kSearchWeights + i, weight);
  }
}

// A work-group takes in one search's weights, and clears them for the next pass. Before the first
// pass, `shift` is kResidualBits, and it only clears.
KERNEL end_pass(__global u8* mail, u32 searches_at, u32 weights_at, u32 shift) {
  __local i64 weights[kSearchWeights];
  __global i64* own = MAIL(i64, weights_at) + get_group_id(0) * kSearchWeights;
  for (u32 i = get_local_id(0); i < kSearchWeights; i += GROUP_SIZE) {
    weights[i] = own[i];
    own[i] = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) > 0 || shift == kResidualBits) return;
  PercentileSearch search = MAIL(PercentileSearch, searches_at)[get_group_id(0)];
  take_digits(&search, weights, shift, kResidualBits);
  MAIL(PercentileSearch, searches_at)[get_group_id(0)] = search;
}

// For vector leaves. The work-items first list their rows that reach the leaf. Then each sums one
// output at a time, over its share of that list.
KERNEL sum_outputs(LEAF_PARAMETERS, __global const GradientPair* pairs, u64 first_pair,
                   u32 block_rows, u32 scales_at, u32 outputs, BIN_ROWS_PARAMETERS) {
  __local u32 listed[GROUP_SIZE * kLeafRowsPerItem];
  __local u32 count;
  const u32 item = get_local_id(0);
  const LeafTask task = OWN_TASK_IN_LIST(LeafTask);
  const RowRange rows = own_rows(task);
  if (item == 0) count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 position = rows.begin + item; position < rows.end; position += GROUP_SIZE) {
    const u32 row = row_at(order, rows.list, position);
    if (REACHES_LEAF(task, row)) listed[atomic_inc(&count)] = row;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  // Neighbouring work-items read neighbouring rows of one output.
  const u32 shares = outputs > 16 ? 8 : 32;
  for (u32 output = item / shares; output < outputs; output += GROUP_SIZE / shares) {
    const FixedScale scale = MAIL(const FixedScale, scales_at)[output];
    __global const GradientPair* own = pairs + first_pair + (u64)output * block_rows;
    Sums sum = no_sums();
    for (u32 at = item % shares; at < count; at += shares)
      sum = add_sums(sum, quantize(own[listed[at]], scale));
    add_sums_atomically(MAIL(Sums, task.sums_at) + output, sum);
  }
}

// Where the factors of a block's rows come from.
typedef struct {
  __global const GradientPair* pairs;
  __global const Real* raw_values;
  __global const u32* features;
  u32 feature_count;
  u32 rows;
} FactorSource;

#define FACTOR_PARAMETERS                                                              \
  __global const GradientPair *pairs, u64 first_pair, __global const Real *raw_values, \
      u32 block_rows
#define FACTOR_SOURCE(task)                                                               \
  {                                                                                       \
    pairs + first_pair, raw_values, MAIL(const u32, (task).features_at), (task).features, \
        block_rows                                                                        \
  }

static inline Real factor_of(FactorSource source, u32 row, u32 factor) {
  if (factor == kGradientFactor) return real(source.pairs[row].gradient);
  if (factor == kHessianFactor) return real(source.pairs[row].hessian);
  const u32 feature = factor - kFirstFeatureFactor;
  if (feature == source.feature_count) return real(1);
  return source.raw_values[(u64)source.features[feature] * source.rows + row];
}

// Raises each factor's exponent to the largest of a finite value.
KERNEL find_exponents(LEAF_PARAMETERS, FACTOR_PARAMETERS, BIN_ROWS_PARAMETERS) {
  const LeafTask task = OWN_TASK_IN_LIST(LeafTask);
  __local u32 largest[kMostLeafFeatures + 3];
  const u32 item = get_local_id(0);
  const u32 factors = factor_count(task.features);
  for (u32 factor = item; factor < factors; factor += GROUP_SIZE) largest[factor] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const FactorSource source = FACTOR_SOURCE(task);
  const RowRange range = own_rows(task);
  u32 rows[kLeafRowsPerItem];
  u32 in_leaf = 0;
#pragma unroll
  for (u32 i = 0; i < kLeafRowsPerItem; ++i) {
    const u32 position = range.begin + i * GROUP_SIZE + item;
    rows[i] = position < range.end ? row_at(order, range.list, position) : 0;
    if (position < range.end && REACHES_LEAF(task, rows[i])) in_leaf |= 1U << i;
  }
  for (u32 factor = 0; in_leaf != 0 && factor < factors; ++factor) {
    u32 highest = 0;
#pragma unroll
    for (u32 i = 0; i < kLeafRowsPerItem; ++i) {
      const u32 exponent = exponent_of(factor_of(source, rows[i], factor));
      if ((in_leaf >> i & 1) != 0 && exponent != kNotFinite) highest = max(highest, exponent);
    }
    atomic_max(largest + factor, highest);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (u32 factor = item; factor < factors; factor += GROUP_SIZE)
    atomic_max(MAIL(u32, task.exponents_at) + factor, largest[factor]);
}

#define STAGED_FACTORS 3072

// The work-items first stage the factors of some rows, a row each. Then each sums one term, over
// its share of those rows. After the terms' sums comes one whose high part counts the rows.
KERNEL sum_equations(LEAF_PARAMETERS, FACTOR_PARAMETERS, BIN_ROWS_PARAMETERS) {
  __local Real staged[STAGED_FACTORS];
  __local u32 counted;
  const LeafTask task = OWN_TASK_IN_LIST(LeafTask);
  const u32 item = get_local_id(0);
  const u32 factors = factor_count(task.features);
  const u32 step = min((u32)GROUP_SIZE, STAGED_FACTORS / factors);
  const u32 terms = min((u32)GROUP_SIZE, term_count(task.features) - task.first_term);
  const u32 term = task.first_term + item % terms;
  const u32 shares = GROUP_SIZE / terms;
  const TermFactors places = factors_of_term(task.features, term);
  const i32 exponent = term_exponent(MAIL(const u32, task.exponents_at), places);
  const FactorSource source = FACTOR_SOURCE(task);
  const RowRange rows = own_rows(task);
  if (item == 0) counted = 0;
  WideSum sum = {0, 0, 0};
  u32 own_count = 0;
  for (u32 first = rows.begin; first < rows.end; first += step) {
    const u32 count = min(step, rows.end - first);
    if (item < count) {
      __local Real* own = staged + item * factors;
      const u32 row = row_at(order, rows.list, first + item);
      bool takes_part = REACHES_LEAF(task, row);
      for (u32 factor = 0; factor < factors; ++factor) {
        own[factor] = factor_of(source, row, factor);
        if (exponent_of(own[factor]) == kNotFinite) takes_part = false;
      }
      if (!takes_part) own[kGradientFactor] = own[kHessianFactor] = real_zero();
      own_count += takes_part ? 1 : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (u32 at = item / terms; item < shares * terms && at < count; at += shares) {
      __local const Real* row = staged + at * factors;
      sum = add_wide_term(sum, row[places.weight], row[places.first], row[places.second], exponent);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  __global WideSum* sums = MAIL(WideSum, task.sums_at);
  if (sum.high != 0) add_atomically(&sums[term].high, sum.high);
  if (sum.middle != 0) add_atomically(&sums[term].middle, sum.middle);
  if (sum.low != 0) add_atomically(&sums[term].low, sum.low);
  if (own_count != 0) atomic_add(&counted, own_count);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0 && task.first_term == 0)
    add_atomically(&sums[term_count(task.features)].high, counted);
}
