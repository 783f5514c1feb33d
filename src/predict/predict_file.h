#pragma once

#include "common/files.h"
#include "predict/predictor.h"

namespace ramet {

// A line for each row, with tabs between its `width` values.
void write_predictions(std::span<const double> values, size_t width, OutputFile& file);

// Streams `config.data` through the predictor into `config.output_result`. Returns the number of
// rows.
size_t predict_file(const Predictor& predictor, const Config& config);

}  // namespace ramet
