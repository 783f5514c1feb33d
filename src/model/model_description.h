#pragma once

#include "model/model.h"

namespace ramet {

// For people: what a model predicts, which columns it needs, and how it was made.
std::string describe_model(const Model& model);

}  // namespace ramet
