#pragma once

#include "config/config.h"
#include "model/model.h"
#include "network/collective.h"

namespace ramet {

// Does what `config.task` says, and returns the exit status.
int run_task(const Config& config, Collective& collective);

// Whether `convert_model_language` asks for the model as code. Throws if it names no known
// language.
bool wants_code(const Config& config);
void save_code(const Model& model, const Config& config);

}  // namespace ramet
