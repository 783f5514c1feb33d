// A member that is being trained has a *seat* on a learner, which keeps its scores. Gradients, row
// order and histograms are needed only during a round, so members take turns in the learner's
// *workspaces*. Those that are in them together share every launch.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ocl/devices.h"
#include "treelearner/tree_grower.h"

namespace ramet {

// What a member asks of a learner.
struct SeatRequest {
  const TreeGrower* grower;  // as it is now; the learner does not keep it
  // Further rows of the training data, whose metrics come from the training scores.
  std::vector<RowSet> held_out;
  // Each of these gets scores of its own.
  std::vector<std::shared_ptr<const Dataset>> other_data;
  size_t rounds = 0;  // that it expects to train
};

// One learner's part of some requests. They have the same training data, outputs and channels.
struct LearnerPlan {
  std::vector<size_t> requests;
  size_t workspaces = 1;
  size_t memory_bytes = 0;  // that it may use besides the bins; 0 for all that is free
};

// Learners for as many of the first requests as fit in memory together: at least one.
struct Seating {
  size_t size() const {
    size_t members = 0;
    for (const LearnerPlan& learner : learners) members += learner.requests.size();
    return members;
  }

  std::vector<LearnerPlan> learners;
  // Whether each learner should get one thread, instead of all threads in turn.
  bool side_by_side = false;
  // Seating more members than this at once gains nothing.
  size_t enough_members = SIZE_MAX;
};

// What a learner is made from.
struct LearnerContext {
  std::span<const SeatRequest> seats;
  const LearnerPlan& plan;
  const ocl::DeviceSettings& device;
  Collective& collective;
};

}  // namespace ramet
