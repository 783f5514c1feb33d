// Training that starts from a finished model: adding trees to it.
#pragma once

#include <memory>

#include "config/config.h"
#include "dataset/data_file.h"
#include "model/model.h"

namespace ramet {

// Sets a parameter to the model's value, unless it is given or that is empty.
void inherit_setting(Config& config, const char* key, const std::string& value);
// The model's objective and its options stand in for those that the config leaves out.
Config with_objective_of(const Model& model, Config config);
// So do its constraints. Throws if the model cannot be changed.
Config with_parameters_of(const Model& model, Config config);

// The model's schema, with the config's roles on top, for reading rows that the model goes on with.
// `given` is the table, or null for a file. Throws if the config contradicts the model.
InputSchema schema_to_continue(const Model& model, const Config& wanted, const Table* given);

// Throws unless rows that the model goes on with can have so many initial scores each.
void check_offsets(const Model& model, size_t columns, const std::string& source);

// Makes datasets read their tables as the model did, keep its codes for categories and classes, and
// add its raw predictions to their initial scores. The model must outlive it.
TableHook hook_to_continue(const Model& model, const Config& config);

// On the CPU, row after row, for a table that was read by the model's schema.
std::vector<double> predict_table(const Model& model, const Table& table,
                                  const std::string& parameters);

}  // namespace ramet
