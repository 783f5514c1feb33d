// SHAP values, path by path.
//
// The path to a leaf of value v has a factor for each distinct feature. With z the share of the
// training rows that the feature's nodes let through, and o = 1 if they let this row through and 0
// if not, the factor is f(t) = z (1 - t) + o t. Shapley's weights are Beta integrals, so feature i
// gets
//
//   v (o_i - z_i) * integral from 0 to 1 of (product of all factors) / f_i(t) dt.
//
// That is a polynomial, which Gauss-Legendre points integrate exactly. All terms have one sign, so
// nothing cancels at any depth. The interaction of features i and j is the same with both of their
// terms before the integral, and both of their factors taken out of it.
#ifndef RAMET_MATH_SHAP_H
#define RAMET_MATH_SHAP_H

#include "math/cells.h"

RAMET_SHARED_BEGIN

// Points are taken in groups, each of which is good for twice as many factors as it has points.
enum { kMostFactors = 256, kGroupPoints = 4 };

// The rows of one call, which the host vectorises over, and the factors that a call has room for. A
// GPU reserves that room for each of its threads, so its kernel is built for the model's paths. It
// reads several shares ahead, to keep that many loads in flight.
#ifdef __OPENCL_C_VERSION__
enum { kShapLanes = 1, kFactorRoom = FACTOR_ROOM, kSharesAhead = 4 };
#else
enum { kShapLanes = 16, kFactorRoom = kMostFactors, kSharesAhead = 1 };
#endif

typedef struct {
  Real value;
  u32 first_factor;
  u32 factors;
} ShapPath;

typedef struct {
  Real passed;   // z
  Real stopped;  // 1 - z
  u32 column;    // among the features that the trees use
  u32 first_step;
  u32 last_step;
  u32 first_gain;  // for interactions: where its passed_gain() at each point is kept
} ShapFactor;

typedef struct {
  u32 test;
  u32 side;
} ShapStep;

typedef struct {
  Real at;    // t
  Real rest;  // 1 - t
  Real weight;
  Real stopped_gain;  // (0 - z) / f(t) = -1 / (1 - t), whatever z is
} ShapPoint;

typedef struct {
  RAMET_GLOBAL const ShapFactor* factors;
  RAMET_GLOBAL const ShapStep* steps;
  RAMET_GLOBAL const ShapPoint* points;  // the rule of one group, then that of two...
  RAMET_GLOBAL const Real* gains;
  RAMET_GLOBAL const u32* sets;
} ShapTables;

RAMET_FUNCTION u32 point_groups(u32 factors) {
  return (factors + 2 * kGroupPoints - 1) / (2 * kGroupPoints);
}

RAMET_FUNCTION u32 first_point(u32 groups) { return groups * (groups - 1) / 2 * kGroupPoints; }

RAMET_FUNCTION Real factor_at(ShapFactor factor, ShapPoint point, bool lets_through) {
  const Real without = times(factor.passed, point.rest);
  return lets_through ? plus(without, point.at) : without;
}

// (1 - z) / f(t), for a row that the factor lets through.
RAMET_FUNCTION Real passed_gain(ShapFactor factor, ShapPoint point) {
  return over(factor.stopped, factor_at(factor, point, true));
}

// There is a share for each column, and after those perhaps one for each pair of columns.
RAMET_FUNCTION u32 count_shares(u32 columns, bool has_pairs) {
  return has_pairs ? columns * (columns + 1) / 2 : columns;
}

RAMET_FUNCTION u32 share_of_pair(u32 columns, u32 lower, u32 higher) {
  return columns + higher * (higher - 1) / 2 + lower;
}

// Puts a share into one output's results, which have `side` values in a row, or one row if that is
// 0. Of a pair's interaction, half goes to either side of the diagonal, and leaves the features'
// own values there. So those must have been placed before.
RAMET_FUNCTION void place_share(RAMET_GLOBAL Real* results, u64 side, u32 first, u32 second,
                                Real share) {
  if (first == second) {
    results[first * side + first] = with_plain_nan(share);
    return;
  }
  const Real each = with_plain_nan(halved(share));
  results[first * side + second] = results[second * side + first] = each;
  results[first * side + first] = with_plain_nan(minus(results[first * side + first], each));
  results[second * side + second] = with_plain_nan(minus(results[second * side + second], each));
}

// A path as some rows take it. They stray at a factor whose nodes send them another way.
typedef struct {
  ShapPath path;
  RAMET_GLOBAL const ShapFactor* factors;
  u32 strays[kFactorRoom][kShapLanes];
} TakenPath;

// The path's value times all its factors, at `count` points and with their weights.
RAMET_FUNCTION void multiply_factors(const TakenPath* taken, RAMET_GLOBAL const ShapPoint* points,
                                     u32 count, Real products[][kShapLanes]) {
  for (u32 p = 0; p < count; ++p) {
    for (u32 i = 0; i < kShapLanes; ++i)
      products[p][i] = times(points[p].weight, taken->path.value);
  }
  for (u32 f = 0; f < taken->path.factors; ++f) {
    for (u32 p = 0; p < count; ++p) {
      const Real without = factor_at(taken->factors[f], points[p], false);
      const Real with = factor_at(taken->factors[f], points[p], true);
      for (u32 i = 0; i < kShapLanes; ++i)
        products[p][i] = times(products[p][i], taken->strays[f][i] != 0 ? without : with);
    }
  }
}

// The integral for a factor at which the rows stray. It is the same for all such factors.
RAMET_FUNCTION void integrate_strays(Real terms[][kShapLanes], RAMET_GLOBAL const ShapPoint* points,
                                     u32 count, Real* sums) {
  for (u32 i = 0; i < kShapLanes; ++i) {
    sums[i] = real_zero();
    for (u32 p = 0; p < count; ++p)
      sums[i] = plus(sums[i], times(terms[p][i], points[p].stopped_gain));
  }
}

// What one group of points adds to the share of each of the path's columns.
RAMET_FUNCTION void add_columns(const TakenPath* taken, RAMET_GLOBAL const ShapPoint* points,
                                bool has_gains, RAMET_GLOBAL const Real* kept_gains,
                                RAMET_GLOBAL Real* shares, u64 stride) {
  Real products[kGroupPoints][kShapLanes];
  multiply_factors(taken, points, kGroupPoints, products);
  Real of_strays[kShapLanes];
  integrate_strays(products, points, kGroupPoints, of_strays);
  for (u32 f = 0; f < taken->path.factors; ++f) {
    Real gains[kGroupPoints];
    for (u32 p = 0; p < kGroupPoints; ++p)
      gains[p] = has_gains ? kept_gains[taken->factors[f].first_gain + p]
                           : passed_gain(taken->factors[f], points[p]);
    RAMET_GLOBAL Real* share = shares + taken->factors[f].column * stride;
    for (u32 i = 0; i < kShapLanes; ++i) {
      Real sum = real_zero();
      for (u32 p = 0; p < kGroupPoints; ++p) sum = plus(sum, times(products[p][i], gains[p]));
      share[i] = plus(share[i], taken->strays[f][i] != 0 ? of_strays[i] : sum);
    }
  }
}

// What `count` points add to the share of each pair of its columns.
RAMET_FUNCTION void add_pairs(const TakenPath* taken, RAMET_GLOBAL const ShapPoint* points,
                              RAMET_GLOBAL const Real* gains, u32 count, u32 columns,
                              RAMET_GLOBAL Real* shares, u64 stride) {
  Real products[2 * kGroupPoints][kShapLanes];
  multiply_factors(taken, points, count, products);
  for (u32 f = 1; f < taken->path.factors; ++f) {
    const ShapFactor factor = taken->factors[f];
    Real terms[2 * kGroupPoints][kShapLanes];
    for (u32 p = 0; p < count; ++p) {
      const Real stopped = points[p].stopped_gain;
      const Real passed = gains[factor.first_gain + p];
      for (u32 i = 0; i < kShapLanes; ++i)
        terms[p][i] = times(products[p][i], taken->strays[f][i] != 0 ? stopped : passed);
    }
    Real of_strays[kShapLanes];
    integrate_strays(terms, points, count, of_strays);
    RAMET_GLOBAL Real* pairs = shares + share_of_pair(columns, 0, factor.column) * stride;
    for (u32 first = 0; first < f; first += kSharesAhead) {
      Real totals[kSharesAhead][kShapLanes];
      for (u32 k = 0; k < kSharesAhead; ++k) {
        const u32 other = first + k < f ? first + k : first;
        RAMET_GLOBAL const Real* share = pairs + taken->factors[other].column * stride;
        for (u32 i = 0; i < kShapLanes; ++i) totals[k][i] = share[i];
      }
      for (u32 k = 0; k < kSharesAhead; ++k) {
        const u32 other = first + k;
        if (other >= f) continue;
        RAMET_GLOBAL const Real* own = gains + taken->factors[other].first_gain;
        RAMET_GLOBAL Real* share = pairs + taken->factors[other].column * stride;
        for (u32 i = 0; i < kShapLanes; ++i) {
          Real sum = times(terms[0][i], own[0]);
          for (u32 p = 1; p < count; ++p) sum = plus(sum, times(terms[p][i], own[p]));
          share[i] = plus(totals[k][i], taken->strays[other][i] != 0 ? of_strays[i] : sum);
        }
      }
    }
  }
}

// Adds to shares[share * stride + i] for lanes `lane` + i. `paired_columns` is the number of all
// columns if their pairs are wanted, and else 0.
RAMET_FUNCTION void add_path(ShapTables tables, bool has_sets, u32 paired_columns, ShapPath path,
                             RAMET_CELLS const u8* block, u32 lane, RAMET_GLOBAL Real* shares,
                             u64 stride) {
  TakenPath taken;
  taken.path = path;
  taken.factors = tables.factors + path.first_factor;
  for (u32 f = 0; f < path.factors; ++f) {
    for (u32 i = 0; i < kShapLanes; ++i) taken.strays[f][i] = 0;
    for (u32 at = taken.factors[f].first_step; at <= taken.factors[f].last_step; ++at) {
      const ShapStep step = tables.steps[at];
      for (u32 i = 0; i < kShapLanes; ++i)
        taken.strays[f][i] |=
            side_of(step.test, has_sets, tables.sets, block, (size_t)lane + i) ^ step.side;
    }
  }
  const u32 groups = point_groups(path.factors);
  const u32 count = groups * kGroupPoints;
  RAMET_GLOBAL const ShapPoint* points = tables.points + first_point(groups);
  for (u32 p = 0; p < count; p += kGroupPoints)
    add_columns(&taken, points + p, paired_columns > 0, tables.gains + (paired_columns > 0 ? p : 0),
                shares, stride);
  // Adding to a share costs a GPU more than the sums do, so pairs take two groups at once.
  for (u32 p = 0; paired_columns > 0 && p < count; p += 2 * kGroupPoints) {
    if (p + kGroupPoints < count) {
      add_pairs(&taken, points + p, tables.gains + p, 2 * kGroupPoints, paired_columns, shares,
                stride);
    } else {
      add_pairs(&taken, points + p, tables.gains + p, kGroupPoints, paired_columns, shares, stride);
    }
  }
}

RAMET_SHARED_END

#endif
