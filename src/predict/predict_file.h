#pragma once

#include "common/files.h"
#include "predict/predictor.h"

namespace ramet {

// Streams `config.data` through the predictor into `config.output_result`. Returns the number of
// rows.
size_t predict_file(const Predictor& predictor, const Config& config);

// Writes predictions that were made for the rows of `data` while training on it, with their ids.
void write_predictions(const Model& model, std::span<const double> predictions,
                       const Config& config);

}  // namespace ramet
