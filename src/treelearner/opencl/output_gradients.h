#pragma once

#include "ocl/mailbox.h"
#include "treelearner/opencl/output_buffers.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Under vector leaves, the gradients of all outputs would take as much memory as the scores. So
// unless they cannot be computed again, only one block's are held at a time, in this many bytes.
inline constexpr size_t kMostHeldPairBytes = size_t{256} << 20;
bool holds_one_block_of_pairs(const TreeGrower& grower);

// Computes the gradients of each output of each member, for the objectives that take a row at a
// time.
class OutputGradients {
 public:
  OutputGradients(ocl::Queue& queue, const DeviceBins& blocks, size_t outputs, size_t workspaces)
      : queue_(queue), blocks_(blocks), outputs_(outputs), workspaces_(workspaces), mail_(queue) {}

  // `scores` has those of all seats. They must not change while the round's gradients are needed.
  void start_round(std::span<const RoundMember> members, const OutputBuffers& scores);
  void compute(size_t index, const ocl::Buffer& pairs);
  // In a buffer that the next block's will take over.
  const ocl::Buffer& held_pairs(size_t block);
  // Of each output of each workspace, if the leaves are percentiles.
  const OutputBuffers& residuals() const { return residuals_.value(); }

 private:
  ocl::Queue& queue_;
  const DeviceBins& blocks_;
  size_t outputs_;
  size_t workspaces_;
  ocl::Mailbox mail_;
  std::optional<OutputBuffers> residuals_;
  ocl::Buffer held_pairs_;

  // Of the current round.
  const OutputBuffers* scores_ = nullptr;
  ocl::Kernel kernel_;
  u32 tasks_at_ = 0;
  size_t task_count_ = 0;
  bool keeps_residuals_ = false;
  std::optional<size_t> held_block_;
};

}  // namespace ramet
