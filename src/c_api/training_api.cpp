#include <cmath>

#include "boosting/training.h"
#include "c_api/boundary.h"
#include "common/call_scope.h"

struct ramet_trainer {  // NOLINT(readability-identifier-naming)
  ramet_trainer(const ramet_dataset& training, const ramet::Config& config)
      : booster(training.data, config, times) {
    if (config.is_provide_training_metric) booster.watch(training.data, "training");
  }
  void add_validation(const ramet_dataset* valid) {
    booster.watch(ramet::required(valid, "a validation set")->data,
                  fmt::format("valid_{}", valid_count + 1));
    ++valid_count;
  }

  ramet::PhaseTimes times;
  ramet::Booster booster;
  size_t valid_count = 0;
  std::vector<ramet::MetricValue> metrics;  // of the last evaluation
};

namespace ramet {
namespace {

const Config& without_input_model(const Config& config) {
  if (!config.input_model.empty()) {
    fail(ErrorKind::kArgument,
         "input_model needs raw values, which a dataset does not keep; set the model's raw "
         "predictions as RAMET_FIELD_INITIAL_SCORE instead");
  }
  return config;
}

// Runs `body` with the trainer's own parameters in force.
template <typename Trainer, typename Body>
ramet_status with_trainer(Trainer* trainer, const Body& body) {
  return call(nullptr, [&](const Config&) {
    const Config& config = required(trainer, "trainer")->booster.config();
    const CallScope scope(config.num_threads, config.verbosity);
    body(trainer->booster);
  });
}

std::vector<GradientPair> read_pairs(const Booster& booster, const ramet_matrix* gradients,
                                     const ramet_matrix* hessians) {
  const size_t rows = booster.data()->rows;
  std::vector<GradientPair> pairs(rows * booster.outputs());
  std::vector<double> values(rows);
  const auto read = [&](const ramet_matrix* given, std::string_view name,
                        float GradientPair::*field) {
    const MatrixView matrix = view_of(given, name);
    if (matrix.rows != rows || matrix.columns != booster.outputs()) {
      fail(ErrorKind::kArgument, "{} must have {} rows and {} columns", name, rows,
           booster.outputs());
    }
    for (size_t output = 0; output < matrix.columns; ++output) {
      matrix.read_column(output, 0, values);
      for (size_t row = 0; row < rows; ++row) {
        if (!std::isfinite(values[row]))
          fail(ErrorKind::kData, "{}: row {} is {}", name, row, values[row]);
        pairs[output * rows + row].*field = storable(values[row]);
      }
    }
  };
  read(gradients, "gradients", &GradientPair::gradient);
  read(hessians, "hessians", &GradientPair::hessian);
  return pairs;
}

}  // namespace
}  // namespace ramet

using ramet::Booster;
using ramet::Config;
using ramet::ErrorKind;
using ramet::required;
using ramet::with_trainer;

ramet_status ramet_train(const ramet_dataset* training, const ramet_dataset* const* valid,
                         int64_t valid_count, const char* parameters, ramet_model** model) {
  return ramet::call(parameters, [&](const Config& config) {
    required(model, "model");
    if (valid_count < 0) ramet::fail(ErrorKind::kArgument, "valid_count is {}", valid_count);
    ramet_trainer trainer(*required(training, "training"), ramet::without_input_model(config));
    for (int64_t i = 0; i < valid_count; ++i) trainer.add_validation(required(valid, "valid")[i]);
    *model = new ramet_model{ramet::run_training(trainer.booster).value()};
    trainer.times.log_table();
  });
}

ramet_status ramet_trainer_create(const ramet_dataset* training, const char* parameters,
                                  ramet_trainer** trainer) {
  return ramet::call(parameters, [&](const Config& config) {
    required(trainer, "trainer");
    *trainer =
        new ramet_trainer(*required(training, "training"), ramet::without_input_model(config));
  });
}

ramet_status ramet_trainer_add_validation(ramet_trainer* trainer, const ramet_dataset* valid) {
  return with_trainer(trainer, [&](Booster&) { trainer->add_validation(valid); });
}

ramet_status ramet_trainer_change(ramet_trainer* trainer, const ramet_dataset* training,
                                  const char* parameters) {
  return with_trainer(trainer, [&](Booster& booster) {
    Config config = booster.config();
    config.apply(ramet::parse_parameter_string(parameters == nullptr ? "" : parameters));
    const ramet::CallScope scope(config.num_threads, config.verbosity);
    booster.reconfigure(training == nullptr ? booster.data() : training->data,
                        ramet::without_input_model(config));
  });
}

ramet_status ramet_trainer_step(ramet_trainer* trainer, const ramet_matrix* gradients,
                                const ramet_matrix* hessians, int32_t* has_split) {
  return with_trainer(trainer, [&](Booster& booster) {
    const bool is_custom = gradients != nullptr || hessians != nullptr;
    const bool found = is_custom
                           ? booster.train_round(ramet::read_pairs(booster, gradients, hessians))
                           : booster.train_round();
    if (has_split != nullptr) *has_split = found ? 1 : 0;
  });
}

ramet_status ramet_trainer_scores(ramet_trainer* trainer, double* scores, int64_t capacity) {
  return with_trainer(trainer, [&](Booster& booster) {
    const size_t rows = booster.data()->rows;
    ramet::require_capacity(capacity, rows, booster.outputs());
    required(scores, "scores");
    std::vector<double> by_output(rows * booster.outputs());
    booster.read_training_scores(by_output);
    for (size_t i = 0; i < by_output.size(); ++i)
      scores[i % rows * booster.outputs() + i / rows] = by_output[i];
  });
}

ramet_status ramet_trainer_evaluate(ramet_trainer* trainer, ramet_metric* metrics, int64_t capacity,
                                    int64_t* count) {
  return with_trainer(trainer, [&](Booster& booster) {
    required(count, "count");
    if (capacity > 0) required(metrics, "metrics");
    trainer->metrics = booster.evaluate();
    *count = std::ssize(trainer->metrics);
    for (int64_t i = 0; i < std::min(capacity, *count); ++i) {
      const ramet::MetricValue& value = trainer->metrics[i];
      metrics[i] = {value.dataset.c_str(), value.metric.c_str(), value.value,
                    value.higher_is_better ? 1 : 0};
    }
  });
}

ramet_status ramet_trainer_model(const ramet_trainer* trainer, ramet_model** model) {
  return with_trainer(trainer, [&](const Booster& booster) {
    required(model, "model");
    *model = new ramet_model{booster.model()};
  });
}

void ramet_trainer_free(ramet_trainer* trainer) { delete trainer; }
