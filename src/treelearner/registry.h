#pragma once

#include <memory>

#include "treelearner/serial_tree_learner.h"

namespace ramet {

// The learner that `device_type` asks for. It never settles for another.
std::unique_ptr<SerialTreeLearner> make_tree_learner(const LearnerContext& context);

// Fails if the config asks for a device that is not there, or for other ranks than there are. Call
// it before a long load of data. Returns the config with this rank's place on its machine.
Config with_devices_checked(Config config, Collective& collective);

}  // namespace ramet
