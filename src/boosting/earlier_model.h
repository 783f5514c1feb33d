// Training that starts from a finished model: adding trees to it, and refitting its leaves.
#pragma once

#include "config/config.h"
#include "io/table.h"
#include "model/model.h"

namespace ramet {

// The model's objective and its options stand in for those that the config leaves out.
Config with_objective_of(const Model& model, Config config);

// Adds the model's raw predictions to the table's initial scores, and makes the table keep the
// model's codes for categories and classes. Throws if the table has other features.
void start_from(const Model& model, Table& table);

// Keeps every split, and moves each leaf's value towards the one that the table would give it.
Model refit(Model model, Table table, const Config& config);

}  // namespace ramet
