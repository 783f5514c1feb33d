#pragma once

#include "treelearner/opencl/histogram_shape.h"
#include "treelearner/seating.h"

namespace ramet {

GradientForm gradient_form(const TreeGrower& grower);

// The device memory of a member's training scores and its lists of rows.
size_t seat_bytes(const SeatRequest& request);
// And of a workspace for it, without the histograms.
size_t workspace_bytes(const TreeGrower& grower);
// A learner's mailboxes and the like.
inline constexpr size_t kLearnerBytes = size_t{3} << 20;

// Members of one dataset share a learner, and so its launches. A few learners run side by side, so
// that the device has work while the host plans.
Seating plan_device_seating(std::span<const SeatRequest> requests,
                            const ocl::DeviceSettings& settings, const Collective& collective);

}  // namespace ramet
