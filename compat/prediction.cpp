#include "prediction.h"

#include <cstring>

#include "predict/predict_file.h"
#include "tables.h"

namespace ramet::compat {
namespace {

Config config_of(const PredictionRequest& request) {
  if (request.kind < PredictionRequest::kNormal || request.kind > PredictionRequest::kContributions)
    fail(ErrorKind::kArgument, "{} is not a type of prediction", request.kind);
  Config config = compat::config_of(parse(request.parameters));
  // LightGBM always predicts on the CPU, and its estimators pass their training parameters on.
  if (config.device_type == "gpu") {
    config.device_type = "auto";
    config.gpu_platform_id = config.gpu_device_id = -1;
  }
  config.predict_raw_score = request.kind == PredictionRequest::kRawScore;
  config.predict_leaf_index = request.kind == PredictionRequest::kLeafIndex;
  config.predict_contrib = request.kind == PredictionRequest::kContributions;
  config.start_iteration_predict = std::max(request.first_round, 0);
  config.num_iteration_predict = request.rounds;
  return config;
}

int predict_table(BoosterHandle* handle, const PredictionRequest& request, int64_t* count,
                  double* results, FunctionRef<Table()> table) {
  return answer([&] { predict(*predictor_for(handle, request), table(), count, results); });
}

}  // namespace

std::shared_ptr<const KeptPredictor> predictor_for(BoosterHandle* handle,
                                                   const PredictionRequest& request) {
  const std::string key =
      fmt::format("{} {} {} {}", request.kind, request.first_round, request.rounds,
                  request.parameters == nullptr ? "" : request.parameters);
  const std::scoped_lock lock(required(handle, "handle")->mutex);
  if (!handle->predictor || handle->predictor->model != handle->model() ||
      handle->predictor_key != key) {
    handle->predictor = std::make_shared<KeptPredictor>(handle->model(), config_of(request));
    handle->predictor_key = key;
  }
  return handle->predictor;
}

void check_columns(const KeptPredictor& predictor, size_t columns) {
  const size_t features = predictor.model->schema.features;
  if (columns != features && !predictor.config.predict_disable_shape_check)
    fail(ErrorKind::kData,
         "The number of features in data ({}) is not the same as it was in training data ({}); "
         "predict_disable_shape_check=true allows that",
         columns, features);
}

void predict(const KeptPredictor& predictor, Table table, int64_t* count, double* results) {
  check_columns(predictor, table.schema.features);
  give(count, table.rows() * predictor.batches.width());
  if (*count > 0)
    run_with(predictor.config, [&] {
      predictor.batches.predict(std::move(table), {}, required(results, "out_result"));
    });
}

LGBM_API int LGBM_BoosterCalcNumPredict(BoosterHandle* handle, int rows, int kind, int first,
                                        int rounds, int64_t* count) {
  return answer_for(handle, [&](BoosterHandle& self) {
    give(count, count_of(rows, "num_row") *
                    Request(*self.model(), config_of({kind, first, rounds, ""})).width());
  });
}

LGBM_API int LGBM_BoosterPredictForFile(BoosterHandle* handle, const char* path, int has_header,
                                        int kind, int first, int rounds, const char* parameters,
                                        const char* results_path) {
  return answer([&] {
    const auto predictor = predictor_for(handle, {kind, first, rounds, parameters});
    Config config = predictor->config;
    config.data = required(path, "data_filename");
    config.output_result = required(results_path, "result_filename");
    if (has_header != 0) config.header = true;
    run_with(config, [&] { predict_file(predictor->batches, config); });
  });
}

LGBM_API int LGBM_BoosterPredictForMat(BoosterHandle* handle, const void* data, int type,
                                       int32_t rows, int32_t columns, int is_by_row, int kind,
                                       int first, int rounds, const char* parameters,
                                       int64_t* count, double* results) {
  return predict_table(handle, {kind, first, rounds, parameters}, count, results, [&] {
    return matrix_table(matrix_of(data, type, rows, columns, is_by_row != 0));
  });
}

LGBM_API int LGBM_BoosterPredictForMatSingleRow(BoosterHandle* handle, const void* data, int type,
                                                int columns, int is_by_row, int kind, int first,
                                                int rounds, const char* parameters, int64_t* count,
                                                double* results) {
  return LGBM_BoosterPredictForMat(handle, data, type, 1, columns, is_by_row, kind, first, rounds,
                                   parameters, count, results);
}

// Each pointer is to one row.
LGBM_API int LGBM_BoosterPredictForMats(BoosterHandle* handle, const void** data, int type,
                                        int32_t rows, int32_t columns, int kind, int first,
                                        int rounds, const char* parameters, int64_t* count,
                                        double* results) {
  std::vector<u8> cells;
  return predict_table(handle, {kind, first, rounds, parameters}, count, results, [&] {
    for (int32_t row = 0; row < rows; ++row) {
      const MatrixView view = matrix_of(required(data, "data")[row], type, 1, columns, true);
      const auto* bytes = static_cast<const u8*>(view.data);
      cells.insert(cells.end(), bytes, bytes + view.row_stride);
    }
    return matrix_table(matrix_of(cells.data(), type, rows, columns, true));
  });
}

LGBM_API int LGBM_BoosterPredictForCSR(BoosterHandle* handle, const void* starts, int start_type,
                                       const int32_t* indices, const void* values, int type,
                                       int64_t start_count, int64_t entries, int64_t columns,
                                       int kind, int first, int rounds, const char* parameters,
                                       int64_t* count, double* results) {
  return predict_table(handle, {kind, first, rounds, parameters}, count, results, [&] {
    return table_of({starts, start_type, indices, values, type, start_count, entries, columns},
                    false);
  });
}

LGBM_API int LGBM_BoosterPredictForCSRSingleRow(
    BoosterHandle* handle, const void* starts, int start_type, const int32_t* indices,
    const void* values, int type, int64_t /*start_count*/, int64_t entries, int64_t columns,
    int kind, int first, int rounds, const char* parameters, int64_t* count, double* results) {
  return LGBM_BoosterPredictForCSR(handle, starts, start_type, indices, values, type, 2, entries,
                                   columns, kind, first, rounds, parameters, count, results);
}

LGBM_API int LGBM_BoosterPredictForCSC(BoosterHandle* handle, const void* starts, int start_type,
                                       const int32_t* indices, const void* values, int type,
                                       int64_t start_count, int64_t entries, int64_t rows, int kind,
                                       int first, int rounds, const char* parameters,
                                       int64_t* count, double* results) {
  return predict_table(handle, {kind, first, rounds, parameters}, count, results, [&] {
    return table_of({starts, start_type, indices, values, type, start_count, entries, rows}, true);
  });
}

LGBM_API int LGBM_BoosterPredictForArrow(BoosterHandle* handle, int64_t chunk_count,
                                         ArrowArray* chunks, ArrowSchema* schema, int kind,
                                         int first, int rounds, const char* parameters,
                                         int64_t* count, double* results) {
  return predict_table(handle, {kind, first, rounds, parameters}, count, results,
                       [&] { return table_of(chunk_count, chunks, schema); });
}

LGBM_API int LGBM_BoosterPredictForArrowStream(BoosterHandle* handle, ArrowArrayStream* stream,
                                               int kind, int first, int rounds,
                                               const char* parameters, int64_t* count,
                                               double* results) {
  return predict_table(handle, {kind, first, rounds, parameters}, count, results,
                       [&] { return table_of(stream); });
}

}  // namespace ramet::compat
