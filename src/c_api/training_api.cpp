#include <algorithm>

#include "boosting/custom_gradients.h"
#include "boosting/earlier_model.h"
#include "boosting/training.h"
#include "c_api/handles.h"
#include "c_api/views.h"
#include "common/call_scope.h"
#include "common/output_checks.h"
#include "config/unused_parameters.h"

using namespace ramet;

struct ramet_trainer {
  ramet_trainer(const ramet_dataset& training, const Config& config)
      : earlier(training.earlier),
        collective(training.collective),
        booster(training.data, earlier ? with_parameters_of(*earlier, config) : config, times,
                earlier.get(), *collective),
        first_set(config.is_provide_training_metric ? 0 : 1),
        files(training.files) {
    report_unused_by_task(config, "train");
    report_unused_options(booster.config());
    report_unused(config, "data valid save_binary convert_model_language",
                  "outside the command line");
    if (first_set == 0) booster.watch(training.data, "training");
  }

  const std::shared_ptr<Dataset>& data_of(const ramet_dataset& dataset) const {
    if (dataset.earlier != earlier)
      fail(ErrorKind::kArgument, "the dataset does not build on the training set's earlier model");
    return dataset.data;
  }

  std::shared_ptr<const Model> earlier;
  std::shared_ptr<Collective> collective;
  PhaseTimes times;
  Booster booster;
  size_t first_set;                // the number of the first that the booster watches
  std::vector<std::string> files;  // of its datasets
  bool is_spoilt = false;
  std::vector<MetricValue> metrics;  // of the last evaluation
};

namespace {

const Config& without_input_model(const Config& config) {
  if (!config.input_model.empty())
    fail(ErrorKind::kArgument, "input_model: load it, and give it as the basis of the dataset");
  return config;
}

// On all ranks together, with the trainer's own parameters in force.
ramet_status with_trainer(ramet_trainer* trainer, FunctionRef<void(Booster&)> body) {
  return guarded([&] {
    const Config& config = required(trainer, "trainer")->booster.config();
    const CallScope scope(config.num_threads, config.verbosity);
    trainer->collective->together([&] {
      if (trainer->is_spoilt)
        fail(ErrorKind::kArgument,
             "the trainer has failed in a round; only its model can be taken");
      body(trainer->booster);
    });
  });
}

// A round that fails half way leaves the scores in doubt.
ramet_status train(ramet_trainer* trainer, FunctionRef<void(Booster&)> body) {
  const ramet_status status = with_trainer(trainer, body);
  if (status == RAMET_ERROR_DEVICE || status == RAMET_ERROR_MEMORY || status == RAMET_ERROR_NETWORK)
    trainer->is_spoilt = true;
  return status;
}

}  // namespace

ramet_status ramet_trainer_create(const ramet_dataset* training, const char* parameters,
                                  ramet_trainer** trainer) {
  return guarded([&] {
    std::unique_ptr<ramet_trainer> made;
    required(training, "training")->collective->together([&] {
      required(trainer, "trainer");
      const Config config(settings_of(parameters));
      const CallScope scope(config.num_threads, config.verbosity);
      made = std::make_unique<ramet_trainer>(*training, without_input_model(config));
    });
    *trainer = made.release();
  });
}

ramet_status ramet_trainer_add_validation(ramet_trainer* trainer, const ramet_dataset* valid) {
  return with_trainer(trainer, [&](Booster& booster) {
    booster.watch(trainer->data_of(*required(valid, "valid")),
                  fmt::format("valid_{}", trainer->first_set + booster.watched_sets()));
    trainer->files.insert(trainer->files.end(), valid->files.begin(), valid->files.end());
  });
}

ramet_status ramet_trainer_run(ramet_trainer* trainer, ramet_progress_callback progress,
                               void* context, ramet_model** model) {
  std::unique_ptr<ramet_model> made;
  const ramet_status status = train(trainer, [&](Booster& booster) {
    required(model, "model");
    const Config& config = booster.config();
    const bool writes_files = trainer->collective->rank() == 0;
    std::vector<std::string> inputs = trainer->files;
    inputs.insert(inputs.end(), {config.config, config.forcedsplits_filename, config.resume});
    if (writes_files) {
      check_outputs(
          {{"metrics_file", config.metrics_file}, {"importance_file", config.importance_file}},
          inputs);
    }
    TrainingResult result = run_training(booster, [&](size_t rounds) {
      return progress == nullptr || progress(context, static_cast<int64_t>(rounds)) == 0;
    });
    try {
      if (writes_files) write_reports(result, config);
    } catch (const Error& error) {
      alert("{}", error.what());  // it must not cost the caller the model
    }
    if (!result.model) fail(ErrorKind::kCancelled, "cancelled after round {}", booster.rounds());
    trainer->times.log_table();
    made = std::make_unique<ramet_model>(std::move(*result.model));
  });
  if (status == RAMET_OK) *model = made.release();
  return status;
}

ramet_status ramet_trainer_step(ramet_trainer* trainer, const ramet_matrix* gradients,
                                const ramet_matrix* hessians, int32_t* has_split) {
  return train(trainer, [&](Booster& booster) {
    std::vector<GradientPair> pairs;
    if (gradients != nullptr || hessians != nullptr)
      pairs = read_gradient_pairs(view_of(gradients, "gradients"), view_of(hessians, "hessians"),
                                  booster.data()->rows, booster.outputs());
    const bool found = booster.train_round(pairs);
    if (has_split != nullptr) *has_split = found ? 1 : 0;
  });
}

ramet_status ramet_trainer_roll_back(ramet_trainer* trainer) {
  return train(trainer, [](Booster& booster) { booster.roll_back(); });
}

ramet_status ramet_trainer_change(ramet_trainer* trainer, const ramet_dataset* training,
                                  const char* parameters) {
  return with_trainer(trainer, [&](Booster& booster) {
    Config config = booster.config();
    config.apply(settings_of(parameters));
    const CallScope scope(config.num_threads, config.verbosity);
    booster.reconfigure(training == nullptr ? booster.data() : trainer->data_of(*training),
                        without_input_model(config));
  });
}

ramet_status ramet_trainer_scores(ramet_trainer* trainer, int64_t set, int32_t is_raw,
                                  double* scores, int64_t capacity) {
  return with_trainer(trainer, [&](Booster& booster) {
    const size_t watched = count_of(set, "set") - trainer->first_set;
    if (set > 0 && watched >= booster.watched_sets())
      fail(ErrorKind::kArgument, "the trainer has no set {}", set);
    const size_t rows = (set == 0 ? booster.data() : booster.watched_data(watched))->rows;
    const size_t outputs = booster.outputs();
    require_capacity(capacity, rows, outputs);
    if (rows > 0) required(scores, "scores");
    std::vector<double> by_output(rows * outputs);
    set == 0 ? booster.read_training_scores(by_output)
             : booster.read_watched_scores(watched, by_output);
    const Link link = booster.link();
    for (size_t row = 0; row < rows; ++row) {
      for (size_t output = 0; output < outputs; ++output)
        scores[row * outputs + output] = by_output[output * rows + row];
      if (is_raw == 0) link_row(link, scores + row * outputs);
    }
  });
}

ramet_status ramet_trainer_evaluate(ramet_trainer* trainer, ramet_metric* metrics, int64_t capacity,
                                    int64_t* count) {
  return with_trainer(trainer, [&](Booster& booster) {
    required(count, "count");
    if (count_of(capacity, "capacity") > 0) required(metrics, "metrics");
    trainer->metrics = booster.evaluate();
    *count = std::ssize(trainer->metrics);
    auto set = static_cast<int64_t>(trainer->first_set);
    for (int64_t i = 0; i < std::min(capacity, *count); ++i) {
      const MetricValue& value = trainer->metrics[i];
      if (i > 0 && value.dataset != trainer->metrics[i - 1].dataset) ++set;
      metrics[i] = {set, value.metric.c_str(), value.value, value.higher_is_better ? 1 : 0};
    }
  });
}

ramet_status ramet_trainer_rounds(const ramet_trainer* trainer, int64_t* rounds) {
  return guarded([&] {
    *required(rounds, "rounds") =
        static_cast<int64_t>(required(trainer, "trainer")->booster.rounds());
  });
}

ramet_status ramet_trainer_model(const ramet_trainer* trainer, int64_t rounds,
                                 ramet_model** model) {
  return guarded([&] {
    const Booster& booster = required(trainer, "trainer")->booster;
    if (count_of(rounds, "rounds") > booster.rounds())
      fail(ErrorKind::kArgument, "the trainer has only {} rounds", booster.rounds());
    required(model, "model");
    *model = new ramet_model(booster.model(rounds == 0 ? booster.rounds() : rounds));
  });
}

void ramet_trainer_free(ramet_trainer* trainer) { delete trainer; }
