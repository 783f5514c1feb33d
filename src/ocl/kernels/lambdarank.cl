// The gradients of LambdaRank and XE-NDCG, and the metrics of queries.
#include "math/ranking.h"
#include "ocl/kernels/exact_sum.cl"
#include "ocl/kernels/rule_tasks.h"

// For a work-item per row. One that looks at its row's whole query may take long, so a launch has
// only the rows from `begin` to `end`.
#define ROW_PARAMETERS \
  u32 begin, u32 end, __global const u32 *query_starts, __global const u32 *query_of_row

typedef struct {
  u32 rank;
  u64 best_key;
} Standing;

static inline Standing standing_of(__global const Real* scores, u32 first, u32 end, u32 row) {
  const u64 key = ordered_key(scores[row]);
  Standing standing = {0, key};
  for (u32 other = first; other < end; ++other) {
    const u64 other_key = ordered_key(scores[other]);
    standing.rank += ranks_before(other_key, other, key, row) ? 1 : 0;
    standing.best_key = max(standing.best_key, other_key);
  }
  return standing;
}

// LambdaRank has four steps: rank, sum over pairs, normalise, store.
KERNEL rank_documents(ROW_PARAMETERS, RankingRule rule, __global const Real* gains,
                      __global const Real* scores, u64 first_score, __global const Real* labels,
                      __global Document* ranked) {
  scores += first_score;
  const u32 row = begin + get_global_id(0);
  if (row >= end) return;
  const u32 first = query_starts[query_of_row[row]];
  const Standing standing = standing_of(scores, first, query_starts[query_of_row[row] + 1], row);
  ranked[first + standing.rank] = make_document(rule, gains, row, standing.rank, scores[row],
                                                value_of_key(standing.best_key), labels[row]);
}

KERNEL sum_lambdas(ROW_PARAMETERS, RankingRule rule, __global const Real* inverse_ideals,
                   __global const Document* ranked, __global Lambdas* lambdas) {
  const u32 place = begin + get_global_id(0);
  if (place >= end) return;
  const u32 query = query_of_row[place];
  const u32 first = query_starts[query];
  lambdas[place] = lambdas_of(rule, ranked + first, query_starts[query + 1] - first, place - first,
                              inverse_ideals[query]);
}

KERNEL normalize_queries(RankingRule rule, __global const u32* query_starts, u32 queries,
                         __global const Lambdas* lambdas, __global Real* normalizers) {
  const u32 query = get_global_id(0);
  if (query >= queries) return;
  const u32 first = query_starts[query];
  normalizers[query] = query_normalizer(rule, lambdas + first, query_starts[query + 1] - first);
}

// Without `ranked`, the lambdas are in the order of the rows.
KERNEL store_lambdas(u32 rows, __global const u32* query_of_row, __global const Document* ranked,
                     __global const Lambdas* lambdas, __global const Real* normalizers,
                     __global const float* weights, __global GradientPair* pairs, u64 first_pair) {
  const u32 place = get_global_id(0);
  if (place >= rows) return;
  const u32 row = ranked != 0 ? ranked[place].row : place;
  pairs[first_pair + row] =
      pair_of_lambdas(lambdas[place], normalizers[query_of_row[place]], weight_of(weights, row));
}

KERNEL sum_xendcg(RankingRule rule, __global const u32* query_starts, u32 queries, u64 first_row,
                  __global const Real* scores, u64 first_score, __global const Real* labels,
                  __global Lambdas* lambdas) {
  if (get_global_id(0) >= queries) return;
  const u32 first = query_starts[get_global_id(0)];
  xendcg_lambdas(rule, scores + first_score + first, labels + first,
                 query_starts[get_global_id(0) + 1] - first, first_row + first, lambdas + first);
}

KERNEL add_position_biases(__global const Real* scores, u64 first_score,
                           __global const i32* positions, __global const Real* biases, u32 rows,
                           __global Real* biased) {
  const u32 row = get_global_id(0);
  if (row < rows) biased[row] = plus(scores[first_score + row], biases[positions[row]]);
}

// Lists each query's rows by falling score, counted from its first.
KERNEL order_queries(ROW_PARAMETERS, __global const Real* scores, u64 first_score,
                     __global u32* order) {
  const u32 row = begin + get_global_id(0);
  if (row >= end) return;
  const u32 first = query_starts[query_of_row[row]];
  const u32 last = query_starts[query_of_row[row] + 1];
  order[first + standing_of(scores + first_score, first, last, row).rank] = row - first;
}

KERNEL sum_query_quality(__global u8* mail, u32 tasks_at, u32 groups_per_task,
                         __global const u32* query_starts, u32 queries, __global const Real* scores,
                         u64 first_score, __global const Real* labels, __global const u32* order) {
  __local i32 digits[SUM_WORDS];
  const QueryTask task = MAIL(const QueryTask, tasks_at)[get_group_id(0) / groups_per_task];
  const u32 index = item_in_task(groups_per_task);
  begin_sum(digits);
  if (index < queries) {
    const u32 first = query_starts[index];
    const OrderedQuery query = {scores + first_score + first, labels + first, order + first,
                                query_starts[index + 1] - first};
    add_term(digits, weighted_quality(task.rule, query, MAIL(const Real, task.gains_at),
                                      MAIL(const QueryScale, task.scales_at)[index]));
  }
  end_sum(digits, MAIL(i64, task.sum_at));
}
