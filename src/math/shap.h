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
// GPU reserves that room for each of its threads, so its kernel is built for the model's paths.
#ifdef __OPENCL_C_VERSION__
enum { kShapLanes = 1, kFactorRoom = FACTOR_ROOM };
#else
enum { kShapLanes = 16, kFactorRoom = kMostFactors };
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
  u32 padding;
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
  RAMET_GLOBAL const u32* sets;
} ShapTables;

RAMET_FUNCTION u32 point_groups(u32 factors) {
  return (factors + 2 * kGroupPoints - 1) / (2 * kGroupPoints);
}

RAMET_FUNCTION Real factor_at(ShapFactor factor, ShapPoint point, bool lets_through) {
  const Real without = times(factor.passed, point.rest);
  return lets_through ? plus(without, point.at) : without;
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

// Adds to shares[share * stride + i] for lanes `lane` + i. `paired_columns` is the number of all
// columns if their pairs are wanted, and else 0.
RAMET_FUNCTION void add_path(ShapTables tables, bool has_sets, u32 paired_columns, ShapPath path,
                             RAMET_CELLS const u8* block, u32 lane, RAMET_GLOBAL Real* shares,
                             u64 stride) {
  RAMET_GLOBAL const ShapFactor* factors = tables.factors + path.first_factor;
  Real earlier_gains[kFactorRoom][kGroupPoints];
  u32 strays[kFactorRoom][kShapLanes];
  for (u32 f = 0; f < path.factors; ++f) {
    for (u32 i = 0; i < kShapLanes; ++i) strays[f][i] = 0;
    for (u32 at = factors[f].first_step; at <= factors[f].last_step; ++at) {
      const ShapStep step = tables.steps[at];
      for (u32 i = 0; i < kShapLanes; ++i)
        strays[f][i] |=
            side_of(step.test, has_sets, tables.sets, block, (size_t)lane + i) ^ step.side;
    }
  }
  const u32 groups = point_groups(path.factors);
  RAMET_GLOBAL const ShapPoint* points = tables.points + groups * (groups - 1) / 2 * kGroupPoints;
  for (u32 group = 0; group < groups; ++group, points += kGroupPoints) {
    Real products[kGroupPoints][kShapLanes];
    for (u32 p = 0; p < kGroupPoints; ++p) {
      for (u32 i = 0; i < kShapLanes; ++i) products[p][i] = times(points[p].weight, path.value);
    }
    for (u32 f = 0; f < path.factors; ++f) {
      for (u32 p = 0; p < kGroupPoints; ++p) {
        const Real without = factor_at(factors[f], points[p], false);
        const Real with = factor_at(factors[f], points[p], true);
        for (u32 i = 0; i < kShapLanes; ++i)
          products[p][i] = times(products[p][i], strays[f][i] != 0 ? without : with);
      }
    }
    Real of_strays[kShapLanes];
    for (u32 i = 0; i < kShapLanes; ++i) {
      of_strays[i] = real_zero();
      for (u32 p = 0; p < kGroupPoints; ++p)
        of_strays[i] = plus(of_strays[i], times(products[p][i], points[p].stopped_gain));
    }
    for (u32 f = 0; f < path.factors; ++f) {
      Real gains[kGroupPoints];
      for (u32 p = 0; p < kGroupPoints; ++p)
        gains[p] = over(factors[f].stopped, factor_at(factors[f], points[p], true));
      RAMET_GLOBAL Real* share = shares + factors[f].column * stride;
      for (u32 i = 0; i < kShapLanes; ++i) {
        Real sum = real_zero();
        for (u32 p = 0; p < kGroupPoints; ++p) sum = plus(sum, times(products[p][i], gains[p]));
        share[i] = plus(share[i], strays[f][i] != 0 ? of_strays[i] : sum);
      }
      if (paired_columns == 0) continue;
      Real terms[kGroupPoints][kShapLanes];
      for (u32 p = 0; p < kGroupPoints; ++p) {
        earlier_gains[f][p] = gains[p];
        for (u32 i = 0; i < kShapLanes; ++i)
          terms[p][i] =
              times(products[p][i], strays[f][i] != 0 ? points[p].stopped_gain : gains[p]);
      }
      for (u32 other = 0; other < f; ++other) {
        share = shares +
                share_of_pair(paired_columns, factors[other].column, factors[f].column) * stride;
        for (u32 i = 0; i < kShapLanes; ++i) {
          Real sum = real_zero();
          for (u32 p = 0; p < kGroupPoints; ++p)
            sum = plus(sum, times(terms[p][i], strays[other][i] != 0 ? points[p].stopped_gain
                                                                     : earlier_gains[other][p]));
          share[i] = plus(share[i], sum);
        }
      }
    }
  }
}

RAMET_SHARED_END

#endif
