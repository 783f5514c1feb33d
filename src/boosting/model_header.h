#pragma once

#include "model/model.h"
#include "objective/objective.h"

namespace ramet {

// The config, with the bin parameters that the data was in fact binned by. Throws if it asks for
// others.
Config with_bin_parameters(Config config, const Binning& binning);

// Records the objective and the parameters in a model.
void describe_training(const Config& config, const Binning& binning, const Objective& objective,
                       Model& model);

// A model with no trees yet. It records only what shapes the trees: nothing of devices or files.
Model empty_model(const Config& config, const Binning& binning, const Objective& objective);

// Puts an earlier model's trees first. Throws if the two do not fit together.
void continue_from(const Model& earlier, Model& model);

}  // namespace ramet
