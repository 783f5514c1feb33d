#include "training/tuning.h"

#include <algorithm>

#include "common/error.h"
#include "common/fingerprint.h"
#include "common/log.h"
#include "common/section_file.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "config/task_files.h"
#include "config/unused_parameters.h"
#include "training/cross_validation.h"
#include "training/training_loop.h"

namespace ramet {
namespace {

// A fingerprint of the search, the numbers of its finished trials, and their results. What they
// tried follows from those.
constexpr SectionFormat kCheckpointFormat{"\x89RametSearch_\r\n\x1a", 1, "checkpoint of a search"};
constexpr JobOptions kQuietJob{.logs_metrics = false, .has_checkpoints = false};

// Unless the rounds are given, early stopping finds them.
Config config_for_trials(Config config) {
  if (!config.is_given("num_iterations")) config.num_iterations = 1000;
  if (!config.is_given("early_stopping_round")) config.early_stopping_round = 50;
  config.first_metric_only = true;
  config.is_provide_training_metric = false;
  config.interval = 0;
  return config;
}

bool belongs_in_config_file(const Parameter& parameter, const Model& model) {
  if (parameter.name == "early_stopping_round" || parameter.name == "save_binary") return false;
  const bool says_how_to_run = parameter.section == "Task" || parameter.section == "Devices" ||
                               parameter.section == "Evaluation" || parameter.section == "Network";
  // Those that the model lists shape it too, such as the folds of an interval.
  return parameter.role == Role::kModel || parameter.name == "data" ||
         !model.parameter(parameter.name).empty() ||
         (parameter.role != Role::kNoEffect && !says_how_to_run);
}

class Search {
 public:
  Search(const RowSet& rows, std::span<const RowSet> valid, const Config& config,
         Collective& collective, const TuningProgress& progress)
      : rows_(rows),
        valid_(valid),
        config_(config),
        collective_(collective),
        progress_(progress),
        space_(config, rows, collective),
        folds_(valid.empty() ? make_folds(rows, FoldSettings(config), collective)
                             : std::vector<Fold>()),
        trials_(start_trials()) {}

  std::optional<TuningResult> run() {
    if (!config_.resume.empty()) load_checkpoint();
    std::optional<TuningResult> result;
    try {
      if (run_trials()) result = train_winner();
    } catch (const std::exception&) {
      if (!results_.empty()) save_checkpoint();
      throw;
    }
    if (!result) save_checkpoint();
    return result;
  }

 private:
  Config config_of(const Settings& settings, Config base) const {
    base.apply(space_.fixed_settings());
    base.apply(settings);
    return base;
  }

  std::vector<Member*> add_members(const Settings& settings, std::deque<Member>& members) const {
    const Config config = config_of(settings, config_for_trials(config_));
    if (valid_.empty()) return add_fold_members(folds_, config, nullptr, collective_, members);
    Member& member = members.emplace_back(rows_, config, nullptr, collective_);
    member.watch(valid_[0], "valid_1");
    return {&member};
  }

  // A member from the middle of the space names the metric, and stands for the search in a
  // checkpoint.
  Trials start_trials() {
    if (valid_.size() > 1) alert("task=tune judges by the first validation set alone");
    std::deque<Member> members;
    const Member& member =
        *add_members(space_.settings_at(std::vector(space_.size(), 0.5)), members)[0];
    report_unused_options(member.config());
    const WatchedSet& judge = member.watched().back();
    if (judge.metrics.empty() || !judge.is_validation)
      fail(ErrorKind::kArgument,
           "task=tune needs a metric, and validation rows other than the training rows");
    if (may_save() || !config_.resume.empty()) {
      Fingerprint fingerprint;
      fingerprint.add_word(data_fingerprint(member));
      fingerprint.add_word(parameter_fingerprint(member));
      fingerprint.add(join(config_.search_space, ","));
      fingerprint_ = fingerprint.value();
    }
    return {space_, config_, judge.metrics[0].name, judge.metrics[0].higher_is_better};
  }

  bool may_save() const { return config_.snapshot_freq > 0 || config_.is_given("output_model"); }

  void load_checkpoint() {
    SectionReader file(config_.resume, kCheckpointFormat);
    if (file.read<std::vector<u64>>() != std::vector{fingerprint_})
      fail(ErrorKind::kArgument, "{} is of a search with other data, folds or parameters",
           config_.resume);
    const auto numbers = file.read<std::vector<u64>>();
    const auto results = file.read<std::vector<TrialResult>>();
    file.require(numbers.size() == results.size(), "its parts do not match");
    for (size_t i = 0; i < numbers.size(); ++i) results_.emplace(numbers[i], results[i]);
    log(LogLevel::kInfo, "resuming after {} trials of {}", results_.size(), config_.resume);
  }

  void save_checkpoint() const {
    if (!may_save() || collective_.rank() != 0) return;
    std::vector<u64> numbers;
    std::vector<TrialResult> results;
    for (const auto& [number, result] : results_) {
      numbers.push_back(number);
      results.push_back(result);
    }
    SectionWriter file(checkpoint_path(config_), kCheckpointFormat);
    file.write(std::vector{fingerprint_});
    file.write(numbers);
    file.write(results);
    file.commit();
  }

  size_t number_of(const Trial& trial) const { return &trial - trials_.all().data(); }

  // Ends a trial at its best round so far, once it is hopeless.
  Observer dropper(double best_loss, size_t most_rounds, std::vector<size_t>& dropped,
                   size_t job) const {
    return {
        .before_round = {},
        .custom_metrics = {},
        .after_round = [=, this, &dropped, least_losses = std::vector<double>()](
                           const LearningCurves::Point& point) mutable -> std::optional<size_t> {
          least_losses.push_back(std::min(trials_.loss_of(point.values[0].value),
                                          least_losses.empty() ? HUGE_VAL : least_losses.back()));
          if (!is_hopeless(least_losses, most_rounds, best_loss)) return std::nullopt;
          dropped.push_back(job);
          return std::ranges::min_element(least_losses) - least_losses.begin() + 1;
        }};
  }

  void record(Trial& trial, const Job& job, bool is_dropped) {
    const TrialResult result{job.kept().round, job.kept().values[0].value, is_dropped ? 1U : 0U};
    trial.result = results_[number_of(trial)] = result;
    std::string tried;
    for (const Setting& setting : trial.settings)
      tried += fmt::format(" {}={}", setting.key, setting.value);
    log(LogLevel::kInfo, "trial {} of {}: {} {:.6g} in {} rounds{};{}", number_of(trial) + 1,
        config_.trials, trials_.metric(), result.value, result.rounds,
        is_dropped ? ", dropped" : "", tried);
  }

  bool run_generation(std::span<Trial> generation) {
    const Trial* best = trials_.best();
    const double best_loss =
        best == nullptr ? HUGE_VAL : trials_.loss_of(best->result.value().value);
    std::deque<Member> members;
    std::vector<Job> jobs;
    std::vector<Trial*> running;
    std::vector<size_t> dropped;
    for (Trial& trial : generation) {
      if (const auto saved = results_.find(number_of(trial)); saved != results_.end()) {
        trial.result = saved->second;
        continue;
      }
      std::vector<Member*> own = add_members(trial.settings, members);
      Observer observer = dropper(best_loss, own[0]->config().num_iterations, dropped, jobs.size());
      jobs.emplace_back(std::move(own), std::move(observer), kQuietJob);
      running.push_back(&trial);
    }
    const auto record_finished = [&] {
      for (size_t job = 0; job < jobs.size(); ++job) {
        if (jobs[job].is_finished() && !running[job]->result)
          record(*running[job], jobs[job], std::ranges::count(dropped, job) > 0);
      }
    };
    const bool is_done = TrainingLoop(jobs, [&](size_t) {
                           record_finished();
                           return goes_on();
                         }).run();
    record_finished();
    return is_done;
  }

  bool goes_on() const {
    return !progress_ || progress_(std::min<size_t>(results_.size(), config_.trials));
  }

  bool run_trials() {
    for (std::span<Trial> generation; !(generation = trials_.add_generation()).empty();) {
      const bool is_done = run_generation(generation);
      if (config_.snapshot_freq > 0) save_checkpoint();
      if (!config_.trials_file.empty() && collective_.rank() == 0)
        write_file(config_.trials_file, trials_.to_csv());
      if (!is_done) return false;
    }
    return true;
  }

  std::optional<TuningResult> train_winner() const {
    const Trial& winner = *trials_.best();
    const TrialResult& result = winner.result.value();
    log(LogLevel::kInfo, "trial {} wins, with {} {:.6g}; training it on all rows",
        number_of(winner) + 1, trials_.metric(), result.value);
    Config config = config_of(winner.settings, config_);
    config.apply(
        {{"num_iterations", std::to_string(result.rounds), {}}, {"early_stopping_round", "", {}}});
    Member member(rows_, config, nullptr, collective_);
    Job job({&member}, {}, kQuietJob);
    if (!TrainingLoop({&job, 1}, [&](size_t) { return goes_on(); }).run()) return std::nullopt;

    Model model = member.model();
    Settings settings;
    for (const Parameter& parameter : parameter_table()) {
      const std::string value = parameter.text(member.config());
      const bool is_set = config.is_given(parameter.name) ||
                          (parameter.role == Role::kBins && value != parameter.text(config));
      if (is_set && belongs_in_config_file(parameter, model))
        settings.push_back({std::string(parameter.name), value, {}});
    }
    return TuningResult{std::move(model),
                        std::move(settings),
                        trials_.metric(),
                        number_of(winner),
                        {trials_.all().begin(), trials_.all().end()}};
  }

  const RowSet& rows_;
  std::span<const RowSet> valid_;
  const Config& config_;
  Collective& collective_;
  const TuningProgress& progress_;
  SearchSpace space_;
  std::vector<Fold> folds_;
  u64 fingerprint_ = 0;
  std::map<size_t, TrialResult> results_;  // by the trial's number
  Trials trials_;
};

}  // namespace

std::optional<TuningResult> tune(const RowSet& rows, std::span<const RowSet> valid,
                                 const Config& config, Collective& collective,
                                 const TuningProgress& progress) {
  return Search(rows, valid, config, collective, progress).run();
}

void write_tuning_reports(const TuningResult& result, const Config& config) {
  if (!config.output_config.empty())
    write_file(config.output_config, to_config_text(result.settings));
  if (!config.importance_file.empty())
    write_file(config.importance_file, importance_as_csv(result.model));
}

}  // namespace ramet
