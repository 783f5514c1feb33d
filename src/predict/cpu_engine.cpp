#include "predict/cpu_engine.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace ramet {
namespace {

#ifdef __x86_64__
constexpr size_t kWidth = 32;
#else
constexpr size_t kWidth = 16;
#endif

// In explicit vectors, so that all lanes' leaves stay in registers.
RAMET_VECTORIZED void sweep(std::span<const CpuEngine::Move> moves, const double* values,
                            const u8* block, double* __restrict scores) {
  using Bytes [[gnu::vector_size(kWidth), gnu::aligned(1), gnu::may_alias]] = i8;
  Bytes parts[kLanes / kWidth] = {};
  for (const CpuEngine::Move move : moves) {
    const Bytes* ranks = reinterpret_cast<const Bytes*>(block + place_of_test(move.test));
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes / kWidth; ++i) {
      parts[i] += (parts[i] == static_cast<i8>(move.from)) & (ranks[i] > rank_of_test(move.test)) &
                  static_cast<i8>(move.by);
    }
  }
  const auto leaves = std::bit_cast<std::array<u8, kLanes>>(parts);
#pragma GCC unroll 8
  for (size_t lane = 0; lane < kLanes; ++lane) scores[lane] += values[leaves[lane]];
}

// Leaves the position of each lane's leaf in `positions`.
template <bool kHasSets>
void walk(const u64* nodes, const u32* sets, u32 root, const u8* block, std::span<const u32> lanes,
          u32* positions) {
  std::array<u32, kLanes> moving;
  size_t count = 0;
  for (const u32 lane : lanes) {
    positions[lane] = root;
    moving[count++] = lane;
  }
  for (count = is_at_leaf(root) ? 0 : count; count > 0;) {
    const size_t before = std::exchange(count, 0);
    for (size_t i = 0; i < before; ++i) {
      const u32 lane = moving[count] = moving[i];
      const u32 position = positions[lane] =
          step_down(nodes, kHasSets, sets, positions[lane], block, lane);
      count += is_at_leaf(position) ? 0 : 1;
    }
  }
}

RAMET_VECTORIZED void add_paths(ShapTables tables, u32 paired_columns,
                                std::span<const ShapPath> paths, const u8* block,
                                double* __restrict shares) {
  for (const ShapPath& path : paths)
    add_path(tables, true, paired_columns, path, block, 0, shares, kShapLanes);
}

}  // namespace

// A worker's room for the rows that it has in hand.
struct CpuEngine::Block {
  void walk_tree(const CompiledModel& model, size_t tree) {
    (model.plan.sets.empty() ? walk<false> : walk<true>)(model.forest.nodes.data(),
                                                         model.plan.sets.data(),
                                                         model.forest.roots[tree], cells.data(),
                                                         lanes, positions.data());
  }

  size_t first = 0;
  size_t rows = 0;
  std::vector<u8> cells;
  std::vector<u32> lanes;  // that still take trees
  std::array<u32, kLanes> positions{};
  std::vector<double> sums;
  std::vector<double> shares;
};

CpuEngine::CpuEngine(const CompiledModel& model) : model_(model) {
  const Request& request = model.request;
  for (size_t tree = 0; request.output <= Output::kRawScores && tree < request.trees.size(); ++tree)
    sweeps_.push_back(sweep_of(request.trees[tree], model.plan.tests_of(tree)));
}

CpuEngine::Sweep CpuEngine::sweep_of(const Tree& tree, std::span<const u32> tests) {
  constexpr size_t kMostSweptLeaves = 256;
  Sweep made;
  if (tree.leaves.size() > kMostSweptLeaves || !tree.is_plain()) return made;
  const LeafOrder order(tree);
  for (const LeafOrder::Fork& fork : order.forks)
    made.moves.push_back(
        {tests[fork.node], static_cast<u8>(fork.first), static_cast<u8>(fork.lefts)});
  for (const u32 leaf : order.leaves) made.values.push_back(tree.leaves[leaf].value);
  return made;
}

void CpuEngine::add_tree(size_t tree, Block& block, double* scores) const {
  const Sweep& swept = sweeps_[tree];
  // A sweep costs the same for any number of rows, and cannot leave some out.
  const bool is_repaid =
      block.rows * std::bit_width(swept.values.size()) >= 2 * swept.values.size() + 64;
  if (!swept.values.empty() && block.lanes.size() == block.rows && is_repaid)
    return sweep(swept.moves, swept.values.data(), block.cells.data(), scores);
  block.walk_tree(model_, tree);
  const FlatForest& forest = model_.forest;
  const u32* first_terms = forest.terms.empty() ? nullptr : forest.first_terms.data();
  for (const u32 lane : block.lanes) {
    scores[lane] += value_at(forest.nodes.data(), first_terms, forest.terms.data(),
                             index_at(block.positions[lane]), block.cells.data(), lane);
  }
}

void CpuEngine::write_scores(HostRows& rows, Block& block, double* results) const {
  const Request& request = model_.request;
  const size_t outputs = request.outputs();
  block.sums.resize(outputs * kLanes);
  for (size_t output = 0; output < outputs; ++output)
    rows.read_margins(output, block.first, block.rows, &block.sums[output * kLanes], 1);
  for (size_t round = 0; round < request.rounds() && !block.lanes.empty(); ++round) {
    if (request.checks_margin_at(round)) {
      std::erase_if(block.lanes, [&](u32 lane) {
        return is_decided(&block.sums[lane], outputs, kLanes, request.stop_margin);
      });
    }
    for (size_t output = 0; output < outputs; ++output)
      add_tree(round * outputs + output, block, &block.sums[output * kLanes]);
  }
  for (size_t output = 0; output < outputs; ++output) {
    for (size_t lane = 0; lane < block.rows; ++lane)
      results[lane * outputs + output] = block.sums[output * kLanes + lane];
  }
  request.finish_scores({results, block.rows * outputs});
}

void CpuEngine::write_leaves(Block& block, double* results) const {
  const size_t trees = model_.forest.roots.size();
  for (size_t tree = 0; tree < trees; ++tree) {
    block.walk_tree(model_, tree);
    for (const u32 lane : block.lanes)
      results[lane * trees + tree] = model_.forest.leaf_numbers[index_at(block.positions[lane])];
  }
}

void CpuEngine::write_contributions(HostRows& rows, Block& block, double* results) const {
  const ShapPaths& shap = model_.shap.value();
  const ShapTables tables{shap.factors.data(), shap.steps.data(), shap.points.data(),
                          shap.gains.data(), model_.plan.sets.data()};
  const std::vector<u32>& used = model_.plan.features;
  const size_t side = shap.has_pairs ? model_.request.model.schema.all_features() + 1 : 0;
  const size_t last = model_.request.width() / shap.expected.size() - 1;
  const size_t width = model_.request.width();
  std::fill_n(results, block.rows * width, 0);
  for (size_t output = 0, segment = 0; output < shap.expected.size();
       ++output, results += last + 1) {
    block.sums.assign(shap.shares * kShapLanes, 0);
    for (; segment < (output + 1) * shap.segments_per_output; ++segment) {
      block.shares.assign(block.sums.size(), 0);
      add_paths(tables, shap.has_pairs ? used.size() : 0,
                {shap.paths.data() + shap.segment_starts[segment],
                 shap.paths.data() + shap.segment_starts[segment + 1]},
                block.cells.data(), block.shares.data());
      for (size_t i = 0; i < block.sums.size(); ++i) block.sums[i] += block.shares[i];
    }
    rows.read_margins(output, block.first, block.rows, results + last, width);
    for (const u32 lane : block.lanes) {
      double* own = results + lane * width;
      for (size_t column = 0; column < used.size(); ++column)
        place_share(own, side, used[column], used[column], block.sums[column * kShapLanes + lane]);
      for (u32 higher = 1; shap.has_pairs && higher < used.size(); ++higher) {
        for (u32 lower = 0; lower < higher; ++lower) {
          place_share(own, side, used[lower], used[higher],
                      block.sums[share_of_pair(used.size(), lower, higher) * kShapLanes + lane]);
        }
      }
      own[last] = with_plain_nan(own[last] + shap.expected[output]);
    }
  }
}

void CpuEngine::run(HostRows& rows, size_t first, size_t count, double* results) const {
  const Request& request = model_.request;
  PerWorker<Block> blocks;
  parallel_ranges(count, model_.shap ? size_t{kShapLanes} : size_t{kLanes},
                  [&](size_t begin, size_t end) {
                    Block& block = blocks.local();
                    block.first = first + begin;
                    block.rows = end - begin;
                    block.cells.resize(model_.plan.block_bytes);
                    block.lanes.resize(block.rows);
                    std::iota(block.lanes.begin(), block.lanes.end(), 0);
                    rows.write_block(block.first, block.rows, block.cells.data());
                    double* own = results + begin * request.width();
                    if (request.output == Output::kLeaves) return write_leaves(block, own);
                    if (request.explains()) return write_contributions(rows, block, own);
                    write_scores(rows, block, own);
                  });
}

}  // namespace ramet
