#pragma once

#include <memory>

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// One kind of learner.
struct LearnerKind {
  std::string_view name;
  Seating (*plan)(std::span<const SeatRequest> requests, const ocl::DeviceSettings& device,
                  const Collective& collective);
  std::unique_ptr<SerialTreeLearner> (*make)(const LearnerContext& context);
};

// The one that `device_type` asks for, for all these members. It never settles for another.
const LearnerKind& choose_learner(std::span<const SeatRequest> requests,
                                  const ocl::DeviceSettings& device);

// With this rank's place on its machine. Fails if the config asks for a device that is not there,
// or for other ranks than there are, so call it before a long load of data too.
ocl::DeviceSettings checked_device_settings(const Config& config, Collective& collective);

}  // namespace ramet
