#include "predict/device_engine.h"

#include <fmt/core.h>

#include <algorithm>

namespace ramet {
namespace {

constexpr size_t kMostLocalBytes = size_t{31} << 10;
constexpr size_t kNodesPerLaunch = (size_t{96} << 10) / sizeof(u64);
constexpr size_t kRowsPerUnit = 8192;

// A row's interactions take so much room that a smaller pass would leave most of a large GPU idle.
size_t room_for_pass(const ocl::DeviceInfo& device, bool has_pairs = false) {
  const size_t wanted = has_pairs ? device.compute_units * (size_t{8} << 20) : 0;
  return std::min(
      {std::max(size_t{256} << 20, wanted), device.buffer_bytes, device.memory_bytes / 8});
}

// A launch for each run of rounds that fits the cache, or that lies between two checks.
std::vector<WalkTask> plan_walks(const CompiledModel& model) {
  const Request& request = model.request;
  std::vector<WalkTask> walks;
  size_t nodes = 0;
  for (u32 round = 0; round < request.rounds(); ++round) {
    size_t own = 0;
    for (const Tree& tree : request.trees.subspan(round * request.outputs(), request.outputs()))
      own += 2 * tree.leaves.size();
    nodes += own;
    const bool checks = request.checks_margin_at(round);
    if (round == 0 || checks || (request.stop_rounds == 0 && nodes > kNodesPerLaunch)) {
      walks.push_back({request.stop_margin, static_cast<u32>(request.outputs()), round, 0,
                       checks ? 1U : 0U, static_cast<u32>(model.plan.block_bytes),
                       static_cast<u32>(request.width())});
      nodes = own;
    }
    walks.back().end_round = round + 1;
  }
  return walks;
}

u32 factor_room(const CompiledModel& model) {
  constexpr u32 kUsualRoom = 32;
  const auto is_long = [](const ShapPath& path) { return path.factors > kUsualRoom; };
  return model.shap && std::ranges::any_of(model.shap->paths, is_long) ? u32{kMostFactors}
                                                                       : kUsualRoom;
}

}  // namespace

DeviceEngine::DeviceEngine(const CompiledModel& model, ocl::Launcher& launcher)
    : model_(model),
      start_(launcher.kernel("columns.cl", "start_scores")),
      sets_(launcher.upload(model.plan.sets)) {
  const ocl::DeviceInfo& device = launcher.device();
  const size_t block_bytes = model.plan.block_bytes;
  // A few sizes serve all models, so that programs are seldom compiled.
  const size_t local_bytes =
      std::min(std::bit_ceil(std::max<size_t>(block_bytes, 8192)), kMostLocalBytes);
  const std::string defines = fmt::format(
      "-DLOCAL_BYTES={} -DHAS_SETS={:d} -DIS_LINEAR={:d} -DHAS_PAIRS={:d} -DFACTOR_ROOM={}",
      block_bytes <= local_bytes ? local_bytes : 0, !model.plan.sets.empty(),
      !model.forest.terms.empty(), model.shap && model.shap->has_pairs, factor_room(model));
  main_ = launcher.kernel("predict.cl", model.shap ? "add_paths" : "walk_trees", defines);
  if (model.shap) sum_ = launcher.kernel("predict.cl", "sum_segments", defines);
  if (!model.shap) {
    find_values_ = launcher.kernel("predict.cl", "find_leaf_values", defines);
    add_values_ = launcher.kernel("predict.cl", "add_leaf_values", defines);
  }
  if (model.request.output == Output::kPredictions && changes_scores(model.request.link))
    link_ = launcher.kernel("predict.cl", "link_scores", defines);

  const size_t row_bytes =
      std::max({block_bytes / kLanes,
                sizeof(double) * std::max(model.request.width(), shares_per_row()), size_t{1}});
  const size_t rows =
      std::min(device.compute_units * kRowsPerUnit,
               room_for_pass(device, model.shap && model.shap->has_pairs) / row_bytes);
  rows_per_pass_ = std::max<size_t>(1, rows / kLanes) * kLanes;
  model.shap ? upload_paths(launcher) : upload_trees(launcher);
}

size_t DeviceEngine::shares_per_row() const {
  return model_.shap ? model_.shap->segments() * model_.shap->shares : 0;
}

void DeviceEngine::upload_trees(ocl::Launcher& launcher) {
  const FlatForest& forest = model_.forest;
  walks_ = plan_walks(model_);
  nodes_ = launcher.upload(forest.nodes);
  roots_ = launcher.upload(forest.roots);
  first_terms_ = launcher.upload(forest.first_terms);
  terms_ = launcher.upload(forest.terms);
  if (model_.request.output == Output::kLeaves)
    leaf_numbers_ = launcher.upload(forest.leaf_numbers);
}

void DeviceEngine::upload_paths(ocl::Launcher& launcher) {
  const ShapPaths& shap = model_.shap.value();
  const ocl::DeviceInfo& device = launcher.device();
  const size_t row_paths_per_unit =
      (device.has_fp64 ? size_t{1} << 22 : size_t{1} << 16) / (shap.has_pairs ? 8 : 1);
  paths_per_launch_ =
      ceil_div(device.compute_units * row_paths_per_unit, rows_per_pass_ * shap.segments());
  paths_ = launcher.upload(shap.paths);
  factors_ = launcher.upload(shap.factors);
  steps_ = launcher.upload(shap.steps);
  points_ = launcher.upload(shap.points);
  gains_ = launcher.upload(shap.gains);
  segment_starts_ = launcher.upload(shap.segment_starts);
  used_features_ = launcher.upload(model_.plan.features);
  expected_ = launcher.upload(shap.expected);
}

void DeviceEngine::walk_trees(ocl::Launcher& launcher, const Pass& pass) const {
  const size_t blocks = ceil_div(pass.rows, kLanes);
  for (const WalkTask& walk : walks_) {
    launcher.run(main_, blocks, pass.blocks, nodes_, roots_, sets_, first_terms_, terms_,
                 leaf_numbers_, walk, pass.rows, pass.results, pass.first_result);
  }
  if (link_.handle != nullptr)
    launcher.run(link_, blocks, model_.request.link, pass.rows, pass.results, pass.first_result);
}

bool DeviceEngine::has_few_rows(const ocl::DeviceInfo& device, const Pass& pass) const {
  const Request& request = model_.request;
  const size_t blocks = ceil_div(pass.rows, kLanes);
  return !model_.shap && request.output != Output::kLeaves && request.stop_rounds == 0 &&
         blocks <= device.compute_units &&
         blocks * kLanes * request.trees.size() * sizeof(double) <= room_for_pass(device);
}

void DeviceEngine::walk_trees_apart(ocl::Launcher& launcher, const Pass& pass) const {
  constexpr size_t kGroupsPerUnit = 8;
  const Request& request = model_.request;
  const size_t blocks = ceil_div(pass.rows, kLanes);
  const u32 trees = request.trees.size();
  const u32 step = 1 + blocks * trees / (kGroupsPerUnit * launcher.device().compute_units);
  launcher.reserve(pass.scratch, blocks * kLanes * trees * sizeof(double));
  launcher.run(find_values_, blocks * ceil_div(trees, step), pass.blocks,
               static_cast<u32>(model_.plan.block_bytes), nodes_, roots_, sets_, first_terms_,
               terms_, trees, step, pass.rows, pass.scratch);
  const Link link = link_.handle != nullptr ? request.link : identity_link(request.outputs());
  launcher.run(add_values_, blocks, pass.scratch, trees, pass.margins.values,
               pass.margins.shape_from(pass.first_margin), pass.output_stride, link, pass.rows,
               pass.results, pass.first_result);
}

void DeviceEngine::add_paths(ocl::Launcher& launcher, const Pass& pass) const {
  const ShapPaths& shap = model_.shap.value();
  const size_t blocks = ceil_div(pass.rows, kLanes);
  const u32 segments = shap.segments();
  const u32 columns = model_.plan.features.size();
  u32 longest = 1;
  for (u32 segment = 0; segment < segments; ++segment)
    longest = std::max(longest, shap.segment_starts[segment + 1] - shap.segment_starts[segment]);
  const u32 count = std::min<size_t>(paths_per_launch_, longest);
  launcher.reserve(pass.scratch, blocks * kLanes * shares_per_row() * sizeof(double));
  for (u32 done = 0; done < longest; done += count) {
    launcher.run(main_, blocks * segments, pass.blocks, static_cast<u32>(model_.plan.block_bytes),
                 paths_, factors_, steps_, points_, gains_, sets_, segment_starts_, segments, done,
                 count, columns, pass.rows, pass.scratch);
  }
  launcher.run(sum_, blocks, pass.scratch, used_features_, columns, expected_,
               static_cast<u32>(shap.expected.size()), static_cast<u32>(shap.segments_per_output),
               static_cast<u32>(model_.request.model.schema.all_features()), pass.rows,
               pass.results, pass.first_result);
}

void DeviceEngine::run(ocl::Launcher& launcher, const Pass& pass) const {
  const Request& request = model_.request;
  if (has_few_rows(launcher.device(), pass)) return walk_trees_apart(launcher, pass);
  if (request.output != Output::kLeaves) {
    launcher.run(start_, ceil_div(pass.rows, kLanes), pass.margins.values,
                 pass.margins.shape_from(pass.first_margin), pass.output_stride,
                 static_cast<u32>(request.outputs()),
                 static_cast<u32>(request.width() / request.outputs()), pass.rows, pass.results,
                 pass.first_result);
  }
  model_.shap ? add_paths(launcher, pass) : walk_trees(launcher, pass);
}

}  // namespace ramet
