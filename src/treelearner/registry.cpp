#include "treelearner/registry.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "ocl/devices.h"
#include "treelearner/cpu/cpu_tree_learner.h"
#if RAMET_OPENCL
#include <cmath>

#include "treelearner/opencl/opencl_tree_learner.h"
#endif

namespace ramet {
namespace {

struct LearnerEntry {
  std::string_view name;
  std::unique_ptr<SerialTreeLearner> (*make)(const LearnerContext&);
};

template <typename Learner>
std::unique_ptr<SerialTreeLearner> make(const LearnerContext& context) {
  return std::make_unique<Learner>(context);
}

constexpr LearnerEntry kLearners[] = {
    {"cpu", make<CpuTreeLearner>},
#if RAMET_OPENCL
    {"opencl", make<OpenCLTreeLearner>},
#endif
};

// Whether the CPU would take longer than a GPU takes to start. The constants are fitted to the CPU
// tables of docs/performance.md.
bool repays_start_up(const LearnerContext& context) {
  constexpr double kSecondsPerCell = 1e-9;  // and level of a tree, on one core
  constexpr double kThreadExponent = 0.6;   // threads share the memory's bandwidth
  constexpr double kSecondsPerBin = 6e-9;   // of a leaf
  const Dataset& data = context.data;
  const Config& config = context.config;
  double bins = 0;
  for (const BinnedFeature& feature : data.features()) bins += feature.mapper.bins();
  const auto cells =
      static_cast<double>(data.rows * data.layout.bundles.size() + data.sparse_values.size());
  const double leaves = std::min<double>(
      config.num_leaves, static_cast<double>(data.rows) / (config.min_data_in_leaf + 1.0));
  const double trees = config.num_iterations * static_cast<double>(context.objective.outputs());
  return trees *
             (cells * std::log2(leaves + 1) * kSecondsPerCell + leaves * bins * kSecondsPerBin) >
         ocl::kStartUpSeconds * std::pow(static_cast<double>(thread_count()), kThreadExponent);
}

std::string_view learner_name(const LearnerContext& context) {
  const Config& config = context.config;
  if (context.data.rows == 0) return "cpu";  // a rank that only follows the others
  if (config.device_type != "auto" && !ocl::is_requested(config)) return config.device_type;
  if (!ocl::is_requested(config) && !(repays_start_up(context) && ocl::has_gpu())) return "cpu";
  ocl::choose_device(config);
  return "opencl";
}

}  // namespace

std::unique_ptr<SerialTreeLearner> make_tree_learner(const LearnerContext& context) {
  return std::ranges::find(kLearners, learner_name(context), &LearnerEntry::name)->make(context);
}

Config with_devices_checked(Config config, Collective& collective) {
  const auto refuse = [](std::string_view setting, size_t processes) {
    fail(ErrorKind::kArgument,
         "{}: each process drives one device, and MPI starts them. Leave it out, and run: mpirun "
         "-n {} ramet "
         "config=train.conf tree_learner=data",
         setting, processes);
  };
  if (config.num_gpu > 1) refuse(fmt::format("num_gpu={}", config.num_gpu), config.num_gpu);
  if (config.num_machines > 1 && static_cast<size_t>(config.num_machines) != collective.ranks())
    refuse(fmt::format("num_machines={}", config.num_machines), config.num_machines);
  if (config.gpu_device_id_list.size() > 1 && !collective.is_shared()) {
    fail(ErrorKind::kArgument,
         "gpu_device_id_list names a device for each rank of a machine; run: mpirun -n {} ramet "
         "config=train.conf tree_learner=data",
         config.gpu_device_id_list.size());
  }
  config.local_rank = collective.local_rank();
  if (const auto& ids = config.gpu_device_id_list; !ids.empty())
    config.gpu_device_id = ids[config.local_rank % ids.size()];
  if (ocl::is_requested(config)) ocl::choose_device(config);
  return config;
}

}  // namespace ramet
