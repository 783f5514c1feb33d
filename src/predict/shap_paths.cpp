#include "predict/shap_paths.h"

#include <algorithm>
#include <numbers>
#include <utility>

#include "common/error.h"

namespace ramet {
namespace {

constexpr size_t kMostSteps = size_t{1} << 27;
constexpr size_t kMostGains = size_t{1} << 29;

// Only for a first guess, but the C library's could make it differ between machines.
double rough_cosine(double x) {
  double sum = 1;
  for (double n = 24; n > 0; n -= 2) sum = 1 - sum * x * x / (n * (n - 1));
  return sum;
}

// The roots of the Legendre polynomial of that degree, by Newton's method, moved onto [0, 1].
void add_gauss_points(size_t count, std::vector<ShapPoint>& points) {
  constexpr int kNewtonSteps = 8;
  const auto degree = static_cast<double>(count);
  for (size_t root = 0; root < count; ++root) {
    double x = rough_cosine(std::numbers::pi * (static_cast<double>(root) + 0.75) / (degree + 0.5));
    double slope = 0;
    for (int step = 0; step < kNewtonSteps; ++step) {
      double lower = 0;
      double value = 1;
      for (double n = 1; n <= degree; ++n)
        lower = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * lower) / n);
      slope = degree * (lower - x * value) / ((1 - x) * (1 + x));
      x -= value / slope;
    }
    const double rest = (1 - x) / 2;
    points.push_back({(1 + x) / 2, rest, 1 / ((1 - x) * (1 + x) * slope * slope), -1 / rest});
  }
}

class PathWriter {
 public:
  PathWriter(const CellPlan& plan, double scale, ShapPaths& shap)
      : plan_(plan), scale_(scale), shap_(shap) {}

  // Returns the tree's mean value over its training rows.
  double add_tree(const Tree& tree, size_t index) {
    if (tree.nodes.empty()) return scale_ * tree.leaves[0].value;
    const auto rows_at = [&](i32 at) {
      return static_cast<double>(at < 0 ? tree.leaves[~at].count : tree.nodes[at].stats.count);
    };
    struct Visit {
      i32 node;
      u32 side;
      size_t depth;
    };
    for (std::vector<Visit> pending{{0, 1, 0}, {0, 0, 0}}; !pending.empty();) {
      const auto [parent, side, depth] = pending.back();
      pending.pop_back();
      const TreeNode& node = tree.nodes[parent];
      const i32 child = side == 0 ? node.left : node.right;
      if (rows_at(parent) <= 0 || rows_at(child) < 0)
        fail(ErrorKind::kData,
             "predict_contrib needs the row counts of the nodes, which tree {} lacks", index);
      edges_.resize(depth);
      edges_.push_back({static_cast<u32>(plan_.column_of(node.feature)),
                        {plan_.tests_of(index)[parent], side},
                        rows_at(child) / rows_at(parent)});
      if (child < 0) {
        add_leaf(scale_ * tree.leaves[~child].value, index);
      } else {
        pending.insert(pending.end(), {{child, 1, depth + 1}, {child, 0, depth + 1}});
      }
    }
    double mean = 0;
    for (const NodeStats& leaf : tree.leaves)
      mean += static_cast<double>(leaf.count) / rows_at(0) * leaf.value;
    return scale_ * mean;
  }

 private:
  struct Edge {
    u32 column;
    ShapStep step;
    double passed;
  };

  void add_leaf(double value, size_t tree) {
    sorted_ = edges_;
    std::ranges::stable_sort(sorted_, {}, &Edge::column);
    ShapPath& path =
        shap_.paths.emplace_back(ShapPath{value, static_cast<u32>(shap_.factors.size()), 0});
    for (const Edge& edge : sorted_) {
      const auto step = static_cast<u32>(shap_.steps.size());
      shap_.steps.push_back(edge.step);
      if (path.factors == 0 || shap_.factors.back().column != edge.column) {
        shap_.factors.push_back({1, 0, edge.column, step, step, 0});
        ++path.factors;
      }
      ShapFactor& factor = shap_.factors.back();
      factor.passed *= edge.passed;
      factor.stopped = 1 - factor.passed;
      factor.last_step = step;
    }
    if (path.factors > kMostFactors) {
      fail(ErrorKind::kData,
           "predict_contrib takes paths of at most {} different features, but tree {} has more",
           static_cast<int>(kMostFactors), tree);
    }
    if (shap_.steps.size() > kMostSteps) {
      fail(
          ErrorKind::kData,
          "predict_contrib takes trees whose leaves' depths add up to at most {}; use fewer rounds",
          kMostSteps);
    }
  }

  const CellPlan& plan_;
  double scale_;
  ShapPaths& shap_;
  std::vector<Edge> edges_;  // from the root on
  std::vector<Edge> sorted_;
};

void list_gains(ShapPaths& shap) {
  for (const ShapPath& path : shap.paths) {
    const size_t groups = point_groups(path.factors);
    const auto points = std::span(shap.points).subspan(first_point(groups), groups * kGroupPoints);
    for (ShapFactor& factor : std::span(shap.factors).subspan(path.first_factor, path.factors)) {
      factor.first_gain = shap.gains.size();
      for (const ShapPoint& point : points) shap.gains.push_back(passed_gain(factor, point));
    }
    if (shap.gains.size() > kMostGains)
      fail(ErrorKind::kData,
           "predict_interactions: the trees have too many long paths; use fewer rounds");
  }
}

}  // namespace

ShapPaths::ShapPaths(const Request& request, const CellPlan& plan)
    : has_pairs(request.output == Output::kInteractions),
      shares(count_shares(plan.features.size(), has_pairs)),
      expected(request.outputs()) {
  size_t leaves = 0;
  for (const Tree& tree : request.trees) {
    if (!tree.linear.empty())
      fail(ErrorKind::kArgument, "predict_contrib cannot explain linear leaves");
    leaves += tree.leaves.size();
  }
  // A segment has a sum for each share, and must repay them.
  constexpr size_t kMostSegments = 32;
  const size_t repaid = leaves / std::max<size_t>(256, 4 * shares);
  segments_per_output = std::max<size_t>(1, std::min(repaid, kMostSegments) / request.outputs());

  PathWriter writer(plan, request.contribution_scale, *this);
  for (size_t output = 0; output < request.outputs(); ++output) {
    const size_t first = paths.size();
    for (size_t tree = output; tree < request.trees.size(); tree += request.outputs())
      expected[output] += writer.add_tree(request.trees[tree], tree);
    for (size_t segment = 1; segment <= segments_per_output; ++segment)
      segment_starts.push_back(first + (paths.size() - first) * segment / segments_per_output);
  }
  u32 most_groups = 0;
  for (const ShapPath& path : paths)
    most_groups = std::max(most_groups, point_groups(path.factors));
  for (size_t groups = 1; groups <= most_groups; ++groups)
    add_gauss_points(groups * kGroupPoints, points);
  if (has_pairs) list_gains(*this);
}

}  // namespace ramet
