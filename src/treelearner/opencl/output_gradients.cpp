#include "treelearner/opencl/output_gradients.h"

#include "math/leaf_terms.h"
#include "ocl/kernels/rule_tasks.h"

namespace ramet {

bool holds_one_block_of_pairs(const TreeGrower& grower) {
  // Each of a round's parallel trees changes the scores.
  return grower.has_vector_leaves() && !grower.objective()->is_custom() &&
         grower.settings().parallel_trees == 1;
}

void OutputGradients::start_round(std::span<const RoundMember> members,
                                  const OutputBuffers& scores) {
  const Objective& first = *members[0].grower->objective();
  scores_ = &scores;
  held_block_.reset();
  keeps_residuals_ = first.percentile() != nullptr;
  if (keeps_residuals_ && !residuals_)
    residuals_.emplace(queue_, blocks_, workspaces_ * outputs_, sizeof(Residual));
  mail_.clear();
  std::vector<GradientTask> tasks;
  for (size_t member = 0; member < members.size(); ++member) {
    const Objective& objective = *members[member].grower->objective();
    for (size_t number = 0; number < objective.parts(); ++number) {
      const ObjectivePart part = objective.part(number);
      tasks.push_back({part.rule, static_cast<u32>(members[member].seat * outputs_ + number),
                       static_cast<u32>(member * outputs_ + number), part.target,
                       mail_.put(part.class_weights)});
    }
  }
  tasks_at_ = mail_.put(tasks);
  task_count_ = tasks.size();
  mail_.send_if_changed();
  kernel_ = queue_.kernel("gradients.cl", "compute_gradients",
                          fmt::format("-DOBJECTIVE={}", first.rule().kind));
}

void OutputGradients::compute(size_t index, const ocl::Buffer& pairs) {
  const RowBlock& block = blocks_[index];
  const u32 groups = ceil_div(block.rows, kernel_.group_size);
  queue_.run(kernel_, groups * task_count_, mail_.buffer(), tasks_at_, groups, (*scores_)[index],
             block.labels, block.weights, block.events, block.rows, pairs,
             keeps_residuals_ ? residuals()[index] : ocl::Buffer());
}

const ocl::Buffer& OutputGradients::held_pairs(size_t block) {
  if (std::exchange(held_block_, block) == block) return held_pairs_;
  const size_t rows = std::ranges::max_element(blocks_, {}, &RowBlock::rows)->rows;
  queue_.reserve(held_pairs_, rows * workspaces_ * outputs_ * sizeof(GradientPair));
  compute(block, held_pairs_);
  return held_pairs_;
}

}  // namespace ramet
