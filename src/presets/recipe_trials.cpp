#include "presets/recipe_trials.h"

#include "training/cross_validation.h"

namespace ramet {
namespace {

// The same rows of another dataset.
RowSet rows_in(const std::shared_ptr<const Dataset>& data, const RowSet& rows,
               Collective& collective) {
  if (rows.data() == data) return rows;
  return rows.is_whole() ? RowSet(data)
                         : RowSet(data, {rows.list().begin(), rows.list().end()}, collective);
}

}  // namespace

PresetTask::PresetTask(const Member& member, Config wanted, const Model* earlier_model,
                       Progress on_progress)
    : config(std::move(wanted)),
      earlier(earlier_model),
      collective(member.collective()),
      progress(std::move(on_progress)),
      rows(member.rows().as_dataset()),
      facts(rows, collective),
      features(rows.data(), config, collective) {}

Settings judging_metric(const Config& config, const Objective& objective) {
  // Weights on classes make the chances wrong on purpose, so only their order can be judged.
  const bool weighs_classes = takes_class_labels(config) && config.objective != "multiclass" &&
                              (config.is_unbalance || config.scale_pos_weight != 1);
  std::string_view metric = objective.traits().default_metric;
  if (weighs_classes) metric = objective.traits().labels == LabelRange::kClass ? "auc_mu" : "auc";
  // The target with the largest values must not decide alone.
  if (objective.label_width() > 1 && !takes_class_labels(config) &&
      objective.rule().kind != kIntensityObjective)
    metric = "relative_loss";
  Settings settings{{"metric", std::string(metric), {}}};
  const int cut = config.is_given("eval_at") ? std::ranges::max(config.eval_at) : 10;
  if (objective.ranking() != nullptr) settings.push_back({"eval_at", std::to_string(cut), {}});
  return settings;
}

std::deque<Member> PresetTask::train(std::span<const RowSet> sets,
                                     std::span<const Config> configs) const {
  const QuietScope quiet;
  std::deque<Member> members;
  std::vector<Job> jobs;
  for (size_t i = 0; i < sets.size(); ++i) {
    Member& member =
        members.emplace_back(sets[i], for_inner_member(configs[i]), earlier, collective);
    jobs.emplace_back(std::vector{&member}, Observer(), kInnerJob);
  }
  run_quietly(jobs, progress);
  return members;
}

std::vector<std::vector<double>> scout_gains(const PresetTask& task, std::span<const RowSet> rows) {
  Config config = good_recipes(task.facts)[0].applied_to(task.config);
  config.apply(parse_parameter_string("num_iterations=60 learning_rate=0.1"));
  std::vector<std::vector<double>> gains;
  for (const Member& member : task.train(rows, std::vector(rows.size(), config))) {
    std::vector<double>& own =
        gains.emplace_back(member.setup().data().binning->schema.all_features());
    for (const Tree& tree : member.ensemble().model_trees(member.rounds(), member.setup())) {
      for (const TreeNode& node : tree.nodes) own[node.feature] += node.gain;
    }
  }
  return gains;
}

RecipeTrials::RecipeTrials(const PresetTask& task, std::span<const Fold> folds,
                           std::span<const Recipe> recipes, const Settings& metric,
                           int most_rounds) {
  const auto fold_in = [&](const std::shared_ptr<const Dataset>& data, const Fold& fold) {
    const bool is_validation = fold.held_out.data() != task.rows.data() || fold.training.is_whole();
    return Fold{rows_in(data, fold.training, task.collective),
                is_validation ? fold.held_out : rows_in(data, fold.held_out, task.collective)};
  };
  std::vector<FeatureMaker::Features> features;
  std::vector<Fold> basic;
  std::vector<RowSet> basic_rows;
  for (const Fold& fold : folds) {
    features.push_back(task.features.basic(fold.training));
    basic_rows.push_back(basic.emplace_back(fold_in(features.back().data, fold)).training);
  }
  // Each fold picks the features to combine by itself, or its held-out rows would have a say.
  std::vector<Fold> rich;
  if (std::ranges::any_of(recipes, &Recipe::is_rich)) {
    const std::vector<std::vector<double>> gains = scout_gains(task, basic_rows);
    for (size_t i = 0; i < folds.size(); ++i)
      rich.push_back(fold_in(
          task.features.rich(folds[i].training, std::move(features[i]), gains[i]), folds[i]));
  }

  const QuietScope quiet;
  for (const Recipe& recipe : recipes) {
    Config config = for_inner_member(recipe.applied_to(task.config));
    config.apply(metric);
    config.num_iterations = most_rounds;
    // A smaller rate takes as many more rounds to show a trend.
    config.early_stopping_round =
        task.config.early_stopping_round > 0
            ? task.config.early_stopping_round
            : static_cast<int>(std::clamp(3 / config.learning_rate, 20.0, 300.0));
    jobs_.emplace_back(add_fold_members(recipe.is_rich ? rich : basic, config, task.earlier,
                                        task.collective, members_),
                       Observer(), kInnerJob);
  }
  run_quietly(jobs_, task.progress);
}

size_t RecipeTrials::winner() const {
  const auto loss_of = [](const Job& job) {
    return as_loss(job.kept().values[0].value, job.kept().values[0].higher_is_better);
  };
  return std::ranges::min_element(jobs_, {}, loss_of) - jobs_.begin();
}

double as_loss(double value, bool higher_is_better) {
  return std::isnan(value) ? HUGE_VAL : higher_is_better ? -value : value;
}

}  // namespace ramet
