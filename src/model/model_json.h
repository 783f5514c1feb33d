#pragma once

#include <string>

#include "model/model.h"

namespace ramet {

// As LightGBM dumps a model. A split of a feature with a dictionary also has `categories`, the
// names of those that go left, and `column_names` has the features' names as they were given.
std::string model_to_json(const Model& model);

// All but the trees: names, classes, dictionaries and parameters.
std::string model_summary(const Model& model);

}  // namespace ramet
