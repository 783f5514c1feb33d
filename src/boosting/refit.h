// Keeps every split of a model, and moves each leaf towards what new rows would make of it.
#pragma once

#include <span>

#include "common/function_ref.h"
#include "config/config.h"
#include "io/table.h"
#include "model/model.h"

namespace ramet {

// What refitting needs of the rows, besides their targets.
struct RefitRows {
  // The leaves that the rows reach in a round, row after row.
  FunctionRef<std::vector<double>(size_t round)> leaves_of;
  // A feature's value in each row, for linear leaves.
  FunctionRef<const double*(size_t feature)> values_of;
};

Model refit(Model model, const Targets& targets, const RefitRows& rows, const Config& config);
// For a table that was read by the model's schema.
Model refit(const Model& model, const Table& table, const Config& wanted);

}  // namespace ramet
