#pragma once

#include <string>

#include "io/dataset.h"

namespace ramet {

// Loads a text file or a binary dataset. A validation file takes the training data's `binning`.
Dataset load_dataset(const std::string& path, const Config& config,
                     const std::shared_ptr<const Binning>& binning = nullptr);

}  // namespace ramet
