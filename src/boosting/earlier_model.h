// Training that starts from a finished model: adding trees to it, and refitting its leaves.
#pragma once

#include "common/function_ref.h"
#include "config/config.h"
#include "io/table.h"
#include "model/model.h"

namespace ramet {

// The model's objective and its options stand in for those that the config leaves out.
Config with_objective_of(const Model& model, Config config);

// Adds the model's raw predictions to the table's initial scores, and makes the table keep the
// model's codes for categories and classes. Throws if the table has other features.
void start_from(const Model& model, Table& table);

// The preparation of the model, as parameters, where the config leaves it open.
Config with_preparation_of(const Model& model, Config config);

// Keeps every split, and moves each leaf's value towards the one that the table would give it.
Model refit(Model model, const Table& table, const Config& config);
// The same from the leaves that the rows reach in a round, row after row.
Model refit(Model model, const Targets& targets, const Config& config,
            FunctionRef<std::vector<double>(size_t round)> leaves_of);

}  // namespace ramet
