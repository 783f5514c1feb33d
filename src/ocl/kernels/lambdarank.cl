// The gradients of LambdaRank and XE-NDCG, and the metrics of queries.
#include "math/ranking.h"
#include "ocl/kernels/exact_sum.cl"

#define QUERY_PARAMETERS \
  __global const u32 *query_starts, __global const u32 *query_of_row, u32 rows

// LambdaRank takes three launches of a work-item per row: rank, sum over pairs, normalise.
KERNEL rank_documents(RankingRule rule, QUERY_PARAMETERS, __global const double* gains,
                      __global const double* scores, u64 first_score, __global const double* labels,
                      __global Document* ranked) {
  scores += first_score;
  const u32 row = get_global_id(0);
  if (row >= rows) return;
  const u32 first = query_starts[query_of_row[row]];
  const u32 end = query_starts[query_of_row[row] + 1];
  const double score = scores[row];
  double best = score;
  u32 rank = 0;
  for (u32 other = first; other < end; ++other) {
    rank += ranks_before(scores[other], other, score, row) ? 1 : 0;
    best = larger(best, scores[other]);
  }
  ranked[first + rank] = make_document(rule, gains, row, rank, score, best, labels[row]);
}

KERNEL sum_lambdas(RankingRule rule, QUERY_PARAMETERS, __global const double* inverse_ideals,
                   __global const Document* ranked, __global Lambdas* lambdas) {
  const u32 place = get_global_id(0);
  if (place >= rows) return;
  const u32 query = query_of_row[place];
  const u32 first = query_starts[query];
  lambdas[place] = lambdas_of(rule, ranked + first, query_starts[query + 1] - first, place - first,
                              inverse_ideals[query]);
}

// Without `ranked`, the lambdas are in the order of the rows.
KERNEL store_lambdas(RankingRule rule, QUERY_PARAMETERS, __global const Document* ranked,
                     __global const Lambdas* lambdas, __global const float* weights,
                     __global GradientPair* pairs, u64 first_pair) {
  const u32 place = get_global_id(0);
  if (place >= rows) return;
  const u32 first = query_starts[query_of_row[place]];
  const u32 row = ranked != 0 ? ranked[place].row : place;
  const double factor =
      query_normalizer(rule, lambdas + first, query_starts[query_of_row[place] + 1] - first) *
      weight_of(weights, row);
  pairs[first_pair + row] =
      gradient_pair(lambdas[place].gradient * factor, lambdas[place].hessian * factor);
}

KERNEL sum_xendcg(RankingRule rule, __global const u32* query_starts, u32 queries, u64 first_row,
                  __global const double* scores, u64 first_score, __global const double* labels,
                  __global Lambdas* lambdas) {
  if (get_global_id(0) >= queries) return;
  const u32 first = query_starts[get_global_id(0)];
  xendcg_lambdas(rule, scores + first_score + first, labels + first,
                 query_starts[get_global_id(0) + 1] - first, first_row + first, lambdas + first);
}

KERNEL add_position_biases(__global const double* scores, u64 first_score,
                           __global const i32* positions, __global const double* biases, u32 rows,
                           __global double* biased) {
  const u32 row = get_global_id(0);
  if (row < rows) biased[row] = scores[first_score + row] + biases[positions[row]];
}

KERNEL sum_query_quality(__global u8* mail, u32 sum_at, u32 gains_at, QueryRule rule,
                         __global const u32* query_starts, u32 queries,
                         __global const double* scores, u64 first_score,
                         __global const double* labels, __global const float* weights) {
  __local i32 digits[SUM_WORDS];
  begin_sum(digits);
  if (get_global_id(0) < queries) {
    const u32 first = query_starts[get_global_id(0)];
    const u32 count = query_starts[get_global_id(0) + 1] - first;
    add_term(digits, query_quality(rule, scores + first_score + first, labels + first, count,
                                   MAIL(const double, gains_at)) *
                         (weights != 0 ? query_weight(weights + first, count) : 1.0));
  }
  end_sum(digits, MAIL(i64, sum_at));
}
