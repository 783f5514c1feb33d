#include "presets/best.h"

#include "boosting/model_header.h"
#include "common/error.h"
#include "common/log.h"
#include "dataset/dataset_copy.h"
#include "predict/binned_rows.h"
#include "presets/blend.h"
#include "training/cross_validation.h"
#include "training/interval.h"

namespace ramet {
namespace {

constexpr size_t kDefaultTrials = 6;
// All rows bear a few more rounds than the folds' training rows did.
constexpr double kMoreRounds = 1.15;

// One for each member of the blend.
std::vector<BlendPick> search(const PresetTask& task, std::span<const Recipe> recipes,
                              const Objective& objective) {
  const Config& config = task.config;
  const std::vector<Fold> folds = task.facts.is_tiny
                                      ? std::vector<Fold>()
                                      : task.folds(task.facts.is_large() ? 2 : config.nfold);
  if (folds.empty()) {
    log(LogLevel::kInfo, "no rows can be held out, so there is one member, and no estimate");
    return {{0, static_cast<u64>(config.num_iterations)}};
  }
  const bool has_rounds = config.is_given("num_iterations");
  const RecipeTrials trials(task, folds, recipes, judging_metric(config, objective),
                            has_rounds ? config.num_iterations : 2000);
  const size_t members = task.facts.is_large() ? 4 : 8;
  BlendSearch blend(trials, task.collective);
  const std::vector<size_t> counts = blend.pick(members);
  std::vector<BlendPick> picks;
  for (size_t i = 0; i < recipes.size(); ++i) {
    log(LogLevel::kInfo,
        "trial {}, {}: {} {:.6g} on held-out rows, in {} rounds; {} of the {} members", i + 1,
        recipes[i].name, trials.result(i).metric, trials.result(i).value, trials.rounds(i),
        counts[i], members);
    const auto rounds =
        static_cast<u64>(std::llround(kMoreRounds * static_cast<double>(trials.rounds(i))));
    picks.insert(picks.end(), counts[i],
                 {i, has_rounds ? std::min<u64>(rounds, config.num_iterations) : rounds});
  }
  log(LogLevel::kInfo, "estimate for new rows: {} {:.6g}", trials.result(0).metric,
      blend.estimate(members));
  return picks;
}

// Trains the picks on all rows, each with its own seed. The model has only their trees.
Model train_members(const PresetTask& task, std::span<const Recipe> recipes,
                    std::span<const BlendPick> picks) {
  FeatureMaker::Features features = task.features.basic(task.rows);
  const RowSet basic(features.data);
  RowSet rich = basic;
  if (std::ranges::any_of(picks, [&](BlendPick pick) { return recipes[pick.recipe].is_rich; }))
    rich = RowSet(
        task.features.rich(task.rows, std::move(features), scout_gains(task, {&basic, 1})[0]));

  std::vector<RowSet> rows;
  std::vector<Config> configs;
  for (const BlendPick& pick : picks) {
    const Recipe& recipe = recipes[pick.recipe];
    Config& config = configs.emplace_back(recipe.applied_to(task.config));
    config.num_iterations = static_cast<int>(pick.rounds);
    config.seed = static_cast<int>(mix(config.seed, configs.size()) >> 33);
    rows.push_back(recipe.is_rich ? rich : basic);
  }
  std::deque<Member> members = task.train(rows, configs);
  std::vector<std::vector<Tree>> forests;
  forests.reserve(members.size());
  for (const Member& member : members)
    forests.push_back(member.ensemble().model_trees(member.rounds(), member.setup()));
  Model model = empty_model(task.config, *task.rows.data()->binning, *members[0].setup().objective);
  model.schema.derived = rich.data()->binning->schema.derived;
  add_mean_of(std::move(forests), model);
  log(LogLevel::kInfo, "trained {} members on {}", members.size(), members[0].device_name());
  return model;
}

// A copy of the rows that starts from the model's scores.
RowSet scored_by(const Model& model, const RowSet& rows, const Config& config) {
  const std::shared_ptr<const Dataset> whole = rows.as_dataset();
  const auto copy = std::make_shared<Dataset>(
      copy_row_range(*whole, 0, whole->rows, whole->records.is_on_disk()));
  copy->first_row = whole->first_row;
  Config raw = config;
  raw.predict_raw_score = true;
  std::vector<double> scores(whole->rows * model.outputs);
  predict_bins(model, raw, *whole, {}, scores.data());
  copy->targets.add_earlier_scores(scores, model.outputs);
  return RowSet(copy);
}

}  // namespace

void train_best(const PresetTask& task, PresetCheckpoint& checkpoint, Member& member) {
  Config config = task.config;
  if (config.boosting == "rf")
    fail(ErrorKind::kArgument, "preset=best blends boosted trees, so it cannot take boosting=rf");
  const std::vector<Recipe> recipes =
      best_recipes(task.facts, config.is_given("trials") ? config.trials : kDefaultTrials,
                   config.random_key(RandomStream::kSearch, 0));
  if (checkpoint.picks.empty()) {
    checkpoint.picks = search(task, recipes, *member.setup().objective);
    if (config.snapshot_freq > 0) checkpoint.save();
  }
  for (const BlendPick& pick : checkpoint.picks) {
    if (pick.recipe >= recipes.size() || pick.rounds > INT32_MAX)
      fail(ErrorKind::kData, "{} is damaged: a member is out of range", config.resume);
  }
  const Model model = train_members(task, recipes, checkpoint.picks);
  std::vector<Tree> bounds;
  if (config.interval > 0) {
    // Folds of the whole blend would cost as much again. Its main recipe errs only a little more.
    const BlendPick main = std::ranges::max(checkpoint.picks, {}, [&](const BlendPick& pick) {
      return std::ranges::count(checkpoint.picks, pick.recipe, &BlendPick::recipe);
    });
    bounds = fit_bounds(RowSet(task.features.basic(task.rows).data),
                        recipes[main.recipe].applied_to(config), main.rounds, task.collective,
                        task.progress);
  }
  // An earlier model's derived features may need other bins than these rows have.
  Model own = model;
  own.forget_unused_values();
  member.take_finished(model, config, task.earlier,
                       [&](const RowSet& rows) { return scored_by(own, rows, config); });
  member.set_bounds(std::move(bounds));
}

}  // namespace ramet
