#include "c_api/boundary.h"
#include "model/model_file.h"
#include "predict/predictor.h"

using ramet::call;
using ramet::Config;
using ramet::required;

ramet_status ramet_model_load(const char* path, ramet_model** model) {
  return call(nullptr, [&](const Config&) {
    required(model, "model");
    *model = new ramet_model{ramet::load_model(required(path, "path"))};
  });
}

ramet_status ramet_model_save(const ramet_model* model, const char* path) {
  return call(nullptr, [&](const Config&) {
    ramet::save_model(required(model, "model")->model, required(path, "path"));
  });
}

ramet_status ramet_model_prediction_width(const ramet_model* model, const char* parameters,
                                          int64_t* width) {
  return call(parameters, [&](const Config& config) {
    const ramet::Predictor predictor(required(model, "model")->model, config);
    *required(width, "width") = static_cast<int64_t>(predictor.values_per_row());
  });
}

ramet_status ramet_model_predict(const ramet_model* model, const ramet_matrix* features,
                                 const char* parameters, double* results, int64_t capacity) {
  return call(parameters, [&](const Config& config) {
    const ramet::Predictor predictor(required(model, "model")->model, config);
    const ramet::MatrixView matrix = ramet::view_of(features, "features");
    const size_t width = predictor.values_per_row();
    ramet::require_capacity(capacity, matrix.rows, width);
    if (matrix.rows > 0 && width > 0) predictor.predict(matrix, required(results, "results"));
  });
}

void ramet_model_free(ramet_model* model) { delete model; }
