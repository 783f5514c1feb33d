#pragma once

#include "treelearner/leaf_sums.h"
#include "treelearner/opencl/device_gradients.h"

namespace ramet {

// For a tree that a member of the round has just grown.
class DeviceLeafSums final : public LeafSums {
 public:
  struct Device {
    ocl::Queue& queue;
    ocl::Mailbox& mail;
    const DeviceBins& blocks;
    const DeviceRowOrder& order;
    DeviceGradients& gradients;
  };

  // `output` is among those of all members of the round.
  DeviceLeafSums(const Device& device, const TreeGrower& grower, size_t member, size_t output,
                 GrownTree tree)
      : device_(device),
        grower_(grower),
        member_(member),
        output_(output),
        tree_(std::move(tree)) {}

  std::vector<double> find_percentiles(std::span<const PercentileRule> rules,
                                       Collective& collective) override;
  std::vector<Sums> sum_outputs(std::span<const FixedScale> scales) override;
  std::vector<u32> find_exponents(std::span<const LeafEquations> leaves) override;
  std::vector<WideSum> sum_equations(std::span<const LeafEquations> leaves,
                                     std::span<const u32> exponents) override;

 private:
  // A task for each leaf, without its rows and its sums.
  std::vector<LeafTask> put_equations(std::span<const LeafEquations> leaves, u32 exponents_at);
  // Each task is to run on all regions of its leaf.
  void put_tasks(std::span<const LeafTask> tasks);
  // `arguments_for(index, block)` gives a tuple of the kernel's own arguments.
  template <typename ArgumentsFor>
  void launch(std::string_view kernel_name, const ArgumentsFor& arguments_for);
  // Both of those. It then waits for the mailbox from `results_at` on.
  template <typename ArgumentsFor>
  void run(std::string_view kernel_name, std::span<const LeafTask> tasks, u32 results_at,
           const ArgumentsFor& arguments_for);
  void run_searches(std::span<PercentileSearch> searches, size_t first, Collective& collective);
  void run_on_factors(std::string_view kernel_name, std::span<const LeafTask> tasks,
                      u32 results_at);

  Device device_;
  const TreeGrower& grower_;
  size_t member_;
  size_t output_;
  GrownTree tree_;

  // In the mailbox.
  u32 nodes_at_ = 0;
  u32 bitsets_at_ = 0;
  std::vector<TaskList> tasks_;  // for each block
};

}  // namespace ramet
