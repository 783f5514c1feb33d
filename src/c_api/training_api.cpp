#include "boosting/training.h"
#include "c_api/boundary.h"

ramet_status ramet_train(const ramet_dataset* training, const ramet_dataset* const* valid,
                         int64_t valid_count, const char* parameters, ramet_model** model) {
  using namespace ramet;
  return call(parameters, [&](const Config& config) {
    required(model, "model");
    if (valid_count < 0) fail(ErrorKind::kArgument, "valid_count is {}", valid_count);
    PhaseTimes times;
    Booster booster(required(training, "training")->data, config, times);
    if (config.is_provide_training_metric) booster.watch(training->data, "training");
    for (int64_t i = 0; i < valid_count; ++i) {
      booster.watch(required(required(valid, "valid")[i], "a validation set")->data,
                    fmt::format("valid_{}", i + 1));
    }
    *model = new ramet_model{run_training(booster)};
    times.log_table();
  });
}
