#pragma once

#include <string>

#include "model/model.h"

namespace ramet {

// A file of C99, which is C++ too, that predicts the same bits as the model and needs no library.
std::string model_to_code(const Model& model);

}  // namespace ramet
