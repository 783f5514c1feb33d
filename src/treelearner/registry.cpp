#include "treelearner/registry.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/parallel.h"
#include "ocl/auto_choice.h"
#include "treelearner/cpu/cpu_seating.h"
#include "treelearner/cpu/cpu_tree_learner.h"
#if RAMET_OPENCL
#include "treelearner/opencl/device_seating.h"
#include "treelearner/opencl/opencl_tree_learner.h"
#endif

namespace ramet {
namespace {

template <typename Learner>
std::unique_ptr<SerialTreeLearner> make(const LearnerContext& context) {
  // A rank with no rows only follows the others.
  if (context.seats[0].grower->data().rows == 0) return std::make_unique<CpuTreeLearner>(context);
  return std::make_unique<Learner>(context);
}

constexpr LearnerKind kLearners[] = {
    {"cpu", plan_cpu_seating, make<CpuTreeLearner>},
#if RAMET_OPENCL
    {"opencl", plan_device_seating, make<OpenCLTreeLearner>},
#endif
};

// Whether a GPU would finish first. The constants are fitted to the tables of docs/performance.md.
bool repays_gpu(std::span<const SeatRequest> requests) {
  constexpr double kSecondsPerCell = 1e-9;  // and level of a tree, on one core
  constexpr double kSecondsPerBin = 6e-9;   // of a leaf, on one core
  constexpr double kThreadExponent = 0.6;   // threads that share a member also share its bandwidth
  constexpr double kGpuSecondsPerLevel = 1e-4;  // in round trips, which all members share
  constexpr double kGpuSecondsPerLeaf = 1e-6;
  double core_seconds = 0;
  double round_trip_seconds = 0;
  double gpu_seconds = ocl::is_any_device_open() ? ocl::kReopenSeconds : ocl::kStartUpSeconds;
  for (const SeatRequest& request : requests) {
    const TreeGrower& grower = *request.grower;
    const Dataset& data = grower.data();
    double bins = 0;
    for (const BinnedFeature& feature : data.features()) bins += feature.mapper.bins();
    const auto leaves = static_cast<double>(grower.most_leaves());
    const double levels = std::log2(leaves + 1);
    const auto batches_of_trees =
        static_cast<double>(request.rounds * grower.settings().parallel_trees);
    const double trees = batches_of_trees * static_cast<double>(grower.channels());
    core_seconds += trees * (count_cells(grower.rows()) * levels * kSecondsPerCell +
                             leaves * bins * kSecondsPerBin);
    gpu_seconds += trees * leaves * kGpuSecondsPerLeaf;
    round_trip_seconds =
        std::max(round_trip_seconds, batches_of_trees * levels * kGpuSecondsPerLevel);
  }
  const auto threads = static_cast<double>(thread_count());
  const double speedup = std::max(std::pow(threads, kThreadExponent),
                                  std::min(threads, static_cast<double>(requests.size())));
  return core_seconds / speedup > gpu_seconds + round_trip_seconds;
}

// A launcher that shows each rank other GPUs, or another one first, has dealt them out already.
std::string visible_devices() {
  std::string lists;
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}) {
    if (const char* list = std::getenv(name)) lists += fmt::format("{}={} ", name, list);
  }
  return lists;
}

}  // namespace

const LearnerKind& choose_learner(std::span<const SeatRequest> requests,
                                  const ocl::DeviceSettings& device) {
  const bool takes_opencl =
      device.insists_on_opencl() ||
      (device.type == "auto" && repays_gpu(requests) && ocl::has_gpu_for_auto(device));
  if (takes_opencl) ocl::choose_device(device);
  std::string_view name = device.type == "auto" ? "cpu" : std::string_view(device.type);
  if (takes_opencl) name = "opencl";
  return *std::ranges::find(kLearners, name, &LearnerKind::name);
}

ocl::DeviceSettings checked_device_settings(const Config& config, Collective& collective) {
  constexpr std::string_view kRest = "ramet config=train.conf tree_learner=data";
  const auto refuse = [&](std::string_view name, int processes) {
    fail(ErrorKind::kArgument,
         "{0}={1}: each process drives one device, and MPI starts them. Leave it out, and run: "
         "mpirun -n {1} {2}",
         name, processes, kRest);
  };
  if (config.num_gpu > 1) refuse("num_gpu", config.num_gpu);
  if (config.num_machines > 1 && static_cast<size_t>(config.num_machines) != collective.ranks())
    refuse("num_machines", config.num_machines);
  const std::vector<int>& ids = config.gpu_device_id_list;
  if (ids.size() > 1 && !collective.is_shared()) {
    fail(ErrorKind::kArgument,
         "gpu_device_id_list names a device for each rank of a machine; run: mpirun -n {} {}",
         ids.size(), kRest);
  }
  ocl::DeviceSettings device(config);
  device.local_rank = collective.local_rank(visible_devices());
  if (!ids.empty()) device.device_id = ids[device.local_rank % ids.size()];
  if (device.insists_on_opencl()) ocl::choose_device(device);
  return device;
}

}  // namespace ramet
