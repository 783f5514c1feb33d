#include "c_api/handles.h"
#include "c_api/views.h"
#include "common/call_scope.h"
#include "config/unused_parameters.h"
#include "predict/fetched_prediction.h"
#include "predict/predict_file.h"
#include "predict/predictor.h"
#include "predict/resident_rows.h"
#include "predict/row_scorer.h"

using namespace ramet;

struct ramet_predictor {
  ramet_predictor(const ramet_model& source, const Config& wanted)
      : model(source.model), config(wanted), batches(*model, config), rows(batches.compiled()) {}

  std::shared_ptr<const Model> model;
  Config config;
  Predictor batches;
  RowScorer rows;
};

namespace {

// With the predictor's own parameters in force.
ramet_status with_predictor(const ramet_predictor* predictor, FunctionRef<void()> body) {
  return guarded([&] {
    const CallScope scope(required(predictor, "predictor")->config.num_threads,
                          predictor->config.verbosity);
    body();
  });
}

}  // namespace

ramet_status ramet_predictor_create(const ramet_model* model, const char* parameters,
                                    ramet_predictor** predictor) {
  return call(parameters, [&](const Config& config) {
    required(predictor, "predictor");
    report_unused_by_task(config, "predict");
    *predictor = new ramet_predictor(*required(model, "model"), config);
  });
}

ramet_status ramet_predictor_width(const ramet_predictor* predictor, int64_t* width) {
  return guarded([&] {
    *required(width, "width") =
        static_cast<int64_t>(required(predictor, "predictor")->batches.width());
  });
}

ramet_status ramet_predictor_run(const ramet_predictor* predictor, const ramet_table* table,
                                 const ramet_matrix* margins, void* results, int64_t capacity) {
  return with_predictor(predictor, [&] {
    const size_t rows = required(table, "table")->rows();
    const ramet_queue* queue = table->queue ? &*table->queue : nullptr;
    const MatrixView starts =
        margins == nullptr ? MatrixView() : view_of(margins, "margins", queue);
    require_capacity(capacity, rows, predictor->batches.width());
    if (rows == 0 || predictor->batches.width() == 0) return;
    const Address target = address_of(required(results, "results"), queue);
    if (queue == nullptr)
      return predictor->batches.predict(table->table, starts, static_cast<double*>(results));
    const DeviceTable on_device{table->columns, rows, starts, target};
    const auto open_launcher = [&] { return launcher_of(*queue, target, predictor->config); };
    if (!predictor->model->schema.derived.empty())
      return predict_fetched(predictor->batches, table->table, on_device, open_launcher);
    predictor->batches.predict_in_place(*open_launcher(), on_device);
  });
}

ramet_status ramet_predictor_run_row(const ramet_predictor* predictor, const void* row,
                                     ramet_type type, int64_t count, double* results,
                                     int64_t capacity) {
  return guarded([&] {
    const Request& request = required(predictor, "predictor")->batches.compiled().request;
    if (static_cast<size_t>(count) != request.model.schema.features)
      fail(ErrorKind::kData, "the row has {} values, but the model has {} features", count,
           request.model.schema.features);
    if (request.explains())
      fail(ErrorKind::kArgument,
           "predict_contrib and predict_interactions need ramet_predictor_run");
    require_capacity(capacity, 1, request.width());
    required(results, "results");
    required(row, "row");
    if (type == RAMET_FLOAT32)
      return predictor->rows.score(static_cast<const float*>(row), results);
    if (type != RAMET_FLOAT64)
      fail(ErrorKind::kArgument, "a single row must be of floats or doubles");
    predictor->rows.score(static_cast<const double*>(row), results);
  });
}

ramet_status ramet_predictor_run_dataset(const ramet_predictor* predictor,
                                         const ramet_dataset* dataset, double* results,
                                         int64_t capacity) {
  return with_predictor(predictor, [&] {
    require_capacity(capacity, required(dataset, "dataset")->rows.size(),
                     predictor->batches.width());
    dataset->scores.predict(*predictor->model, predictor->config, *dataset->rows.as_dataset(),
                            required(results, "results"));
  });
}

ramet_status ramet_predictor_run_file(const ramet_predictor* predictor, const char* data_path,
                                      const char* results_path) {
  return with_predictor(predictor, [&] {
    Config config = predictor->config;
    config.data = required(data_path, "data_path");
    config.output_result = required(results_path, "results_path");
    predict_file(predictor->batches, config);
  });
}

void ramet_predictor_free(ramet_predictor* predictor) { delete predictor; }
