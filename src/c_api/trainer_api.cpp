// A trainer, one step at a time.
#include <algorithm>

#include "boosting/custom_gradients.h"
#include "boosting/score_layout.h"
#include "c_api/trainer_handle.h"
#include "c_api/views.h"
#include "common/call_scope.h"
#include "config/unused_parameters.h"
#include "presets/preset.h"

using namespace ramet;

ramet_trainer::ramet_trainer(const ramet_dataset& training, const Config& config)
    : earlier(training.earlier),
      collective(training.collective),
      member(training.rows, config, earlier.get(), *collective),
      first_set(config.is_provide_training_metric ? 0 : 1),
      files(training.files),
      training_use(training.use) {
  report_unused_options(member.config());
  report_unused(config, "data valid save_binary convert_model_language",
                "outside the command line");
  if (first_set > 0) return;
  member.watch(training.rows, "training");
  validation_uses.push_back(training.use);
}

const RowSet& ramet_trainer::take(const ramet_dataset& dataset) {
  if (dataset.earlier != earlier)
    fail(ErrorKind::kArgument, "the dataset does not build on the training set's earlier model");
  files.insert(files.end(), dataset.files.begin(), dataset.files.end());
  return dataset.rows;
}

size_t ramet_trainer::watched_number(int64_t set) const {
  const size_t number = count_of(set, "set") - first_set;
  if (number >= member.watched().size())
    fail(ErrorKind::kArgument, "the trainer has no set {}", set);
  return number;
}

ramet_metric ramet_trainer::describe(const MetricValue& value) const {
  return {static_cast<int64_t>(first_set + value.set), value.metric.c_str(), value.value,
          value.higher_is_better ? 1 : 0};
}

void ramet_trainer::require_unspoilt() const {
  if (is_spoilt)
    fail(ErrorKind::kArgument, "the trainer has failed in a round; only its model can be taken");
}

void ramet_trainer::note(ramet_status status) {
  is_spoilt |=
      status == RAMET_ERROR_DEVICE || status == RAMET_ERROR_MEMORY || status == RAMET_ERROR_NETWORK;
}

namespace {

const Config& without_input_model(const Config& config) {
  if (!config.input_model.empty())
    fail(ErrorKind::kArgument, "input_model: load it, and give it as the basis of the dataset");
  return config;
}

// On all ranks together, with the trainer's own parameters in force.
ramet_status with_member(ramet_trainer* trainer, FunctionRef<void(Member&)> body) {
  return guarded([&] {
    const Config& config = required(trainer, "trainer")->member.config();
    const CallScope scope(config.num_threads, config.verbosity);
    trainer->collective->together([&] {
      trainer->require_unspoilt();
      body(trainer->member);
    });
  });
}

// Returns the rows of the set.
size_t require_room(const ramet_trainer& trainer, int64_t set, const void* scores,
                    int64_t capacity) {
  const Member& member = trainer.member;
  const size_t rows =
      (set == 0 ? member.rows() : member.watched()[trainer.watched_number(set)].given_rows).size();
  require_capacity(capacity, rows, member.outputs());
  if (rows > 0) required(scores, "scores");
  return rows;
}

void give_gradients(Member& member, const ramet_matrix* gradients, const ramet_matrix* hessians) {
  member.set_gradients(read_gradient_pairs(view_of(gradients, "gradients"),
                                           view_of(hessians, "hessians"), member.rows().size(),
                                           member.outputs()));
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
      report_unused_by_task(config, config.task == "cv" ? "cv" : "train");
      made = std::make_unique<ramet_trainer>(*training, without_input_model(config));
    });
    *trainer = made.release();
  });
}

ramet_status ramet_trainer_add_validation(ramet_trainer* trainer, const ramet_dataset* valid) {
  return with_member(trainer, [&](Member& member) {
    member.watch(trainer->take(*required(valid, "valid")),
                 fmt::format("valid_{}", trainer->first_set + member.watched().size()));
    trainer->validation_uses.push_back(valid->use);
  });
}

ramet_status ramet_trainer_set_gradients(ramet_trainer* trainer, const ramet_matrix* gradients,
                                         const ramet_matrix* hessians) {
  return with_member(trainer, [&](Member& member) { give_gradients(member, gradients, hessians); });
}

ramet_status ramet_trainer_add_metric(ramet_trainer* trainer, const ramet_metric* metric) {
  return guarded([&] {
    const size_t set =
        required(trainer, "trainer")->watched_number(required(metric, "metric")->set);
    trainer->custom_metrics.push_back({set,
                                       {},
                                       required(metric->name, "the metric's name"),
                                       metric->value,
                                       metric->higher_is_better != 0});
  });
}

ramet_status ramet_trainer_step(ramet_trainer* trainer, const ramet_matrix* gradients,
                                const ramet_matrix* hessians, int32_t* has_split) {
  const ramet_status status = with_member(trainer, [&](Member& member) {
    if (!member.has_preset()) refuse_presets(member.config(), "single steps");
    if (member.config().interval > 0)
      fail(ErrorKind::kArgument,
           "interval is calibrated at the end of a whole run, so it does not suit single steps");
    if (gradients != nullptr || hessians != nullptr) give_gradients(member, gradients, hessians);
    const bool goes_on = member.train_round();
    if (has_split != nullptr) *has_split = goes_on ? 1 : 0;
  });
  if (trainer != nullptr) trainer->note(status);
  return status;
}

ramet_status ramet_trainer_roll_back(ramet_trainer* trainer) {
  return with_member(trainer, [](Member& member) {
    member.roll_back_to(std::max<size_t>(member.rounds(), 1) - 1);
  });
}

ramet_status ramet_trainer_change(ramet_trainer* trainer, const ramet_dataset* training,
                                  const char* parameters) {
  return with_member(trainer, [&](Member& member) {
    Config config = member.config();
    config.apply(settings_of(parameters));
    const CallScope scope(config.num_threads, config.verbosity);
    member.reconfigure(training == nullptr ? member.rows() : trainer->take(*training),
                       without_input_model(config));
    if (training != nullptr) trainer->training_use = training->use;
  });
}

ramet_status ramet_trainer_scores(ramet_trainer* trainer, int64_t set, int32_t is_raw,
                                  double* scores, int64_t capacity) {
  return with_member(trainer, [&](Member& member) {
    if (require_room(*trainer, set, scores, capacity) == 0) return;
    export_scores(
        set == 0 ? member.training_scores() : member.watched_scores(trainer->watched_number(set)),
        member.link(), is_raw == 0, true, scores);
  });
}

ramet_status ramet_trainer_device_scores(ramet_trainer* trainer, int64_t set, int32_t is_raw,
                                         const ramet_queue* queue, void* scores, int64_t capacity) {
  return with_member(trainer, [&](Member& member) {
    const size_t rows = require_room(*trainer, set, scores, capacity);
    if (rows == 0) return;
    const Address target = address_of(scores, required(queue, "queue"));
    const auto watched = set == 0 ? std::nullopt : std::optional(trainer->watched_number(set));
    trainer->device_arrays.export_scores(
        *launcher_of(*queue, target, member.config()),
        [&](TakePiece take) { member.read_scores(watched, take); },
        is_raw != 0 ? identity_link(member.outputs()) : member.link(), rows, target);
  });
}

ramet_status ramet_trainer_set_device_gradients(ramet_trainer* trainer,
                                                const ramet_matrix* gradients,
                                                const ramet_matrix* hessians,
                                                const ramet_queue* queue) {
  return with_member(trainer, [&](Member& member) {
    const MatrixView first = view_of(gradients, "gradients", required(queue, "queue"));
    const MatrixView second = view_of(hessians, "hessians", queue);
    require_gradient_shape(first, "gradients", member.rows().size(), member.outputs());
    require_gradient_shape(second, "hessians", member.rows().size(), member.outputs());
    if (first.rows == 0) return member.set_gradients(std::span<const GradientPair>());
    const ocl::Buffer pairs = trainer->device_arrays.import_gradients(
        *launcher_of(*queue, {first.data}, member.config()), first, second);
    // The caller's stream need not outlast this call, but its OpenCL queue is retained.
    const ramet_queue lasting{queue->kind,
                              queue->kind == RAMET_CUDA_STREAM ? nullptr : queue->handle};
    const std::shared_ptr launcher = launcher_of(lasting, {pairs.handle}, member.config());
    member.set_gradients([launcher, pairs](size_t offset, std::span<std::byte> piece) {
      launcher->read(pairs, offset, piece);
    });
  });
}

ramet_status ramet_trainer_evaluate(ramet_trainer* trainer, ramet_metric* metrics, int64_t capacity,
                                    int64_t* count) {
  return with_member(trainer, [&](Member& member) {
    required(count, "count");
    if (count_of(capacity, "capacity") > 0) required(metrics, "metrics");
    trainer->metrics = member.evaluate()();
    *count = std::ssize(trainer->metrics);
    for (int64_t i = 0; i < std::min(capacity, *count); ++i)
      metrics[i] = trainer->describe(trainer->metrics[i]);
  });
}

ramet_status ramet_trainer_rounds(const ramet_trainer* trainer, int64_t* rounds) {
  return guarded([&] {
    *required(rounds, "rounds") =
        static_cast<int64_t>(required(trainer, "trainer")->member.rounds());
  });
}

ramet_status ramet_trainer_model(const ramet_trainer* trainer, int64_t rounds,
                                 ramet_model** model) {
  return guarded([&] {
    const Member& member = required(trainer, "trainer")->member;
    if (count_of(rounds, "rounds") > member.rounds())
      fail(ErrorKind::kArgument, "the trainer has only {} rounds", member.rounds());
    required(model, "model");
    *model = new ramet_model(member.model(rounds == 0 ? member.rounds() : rounds));
  });
}

void ramet_trainer_free(ramet_trainer* trainer) { delete trainer; }
