#include "presets/good.h"

#include "common/log.h"
#include "config/parameter_table.h"

namespace ramet {
namespace {

// More held-out rows than this hardly sharpen a choice between recipes.
constexpr size_t kEnoughHeldOutRows = 15'000;
// All rows bear a few more rounds than the folds' training rows did.
constexpr double kMoreRounds = 1.15;

int most_rounds(const TableFacts& facts) { return facts.is_large() ? 1000 : 2500; }

// The user may have given all that they differ in.
std::vector<Recipe> different_recipes(const PresetTask& task) {
  std::vector<Recipe> recipes;
  std::set<std::string> seen;
  for (Recipe& recipe : good_recipes(task.facts)) {
    std::string text;
    for (const Setting& setting : settings_with_role(recipe.applied_to(task.config), Role::kModel))
      text += setting.value + '\n';
    if (seen.insert(text).second) recipes.push_back(std::move(recipe));
  }
  return recipes;
}

// Trials take long steps to save time. The model takes up to three short ones for each.
void choose_pace(double trial_rounds, const TableFacts& facts, const Config& given,
                 Config& config) {
  const double rate = config.learning_rate;
  if (given.is_given("learning_rate")) {
    choose(config, "num_iterations", std::llround(trial_rounds));
  } else if (given.is_given("num_iterations")) {
    config.learning_rate =
        rounded(std::clamp(rate * trial_rounds / std::max(config.num_iterations, 1), 0.002, 0.3));
  } else {
    config.learning_rate = rounded(rate / std::clamp(most_rounds(facts) / trial_rounds, 1.0, 3.0));
    choose(config, "num_iterations", std::llround(trial_rounds * rate / config.learning_rate));
  }
}

// The final run then finds its rounds by itself.
void stop_on_validation(const Settings& metric, const TableFacts& facts, Config& config) {
  config.num_iterations = 3 * most_rounds(facts);
  choose(config, "early_stopping_round",
         std::llround(std::clamp(4 / config.learning_rate, 20.0, 300.0)));
  choose(config, "first_metric_only", true);
  for (const Setting& setting : config.is_given("metric") ? Settings() : metric)
    choose(config, setting.key.c_str(), setting.value);
}

Config choose_parameters(const PresetTask& task, const Member& member) {
  const Config& given = task.config;
  const auto valid = std::ranges::find_if(member.watched(), &WatchedSet::is_validation);
  const bool has_valid = valid != member.watched().end();
  // Metrics such as AUC stop rising long before the chances are right, so unless the user asks for
  // early stopping, only the objective's own loss may end the run.
  const bool stops_itself = has_valid && !valid->metrics.empty() &&
                            !given.is_given("num_iterations") &&
                            (!given.is_given("metric") || given.early_stopping_round > 0);
  const Settings metric = judging_metric(given, *member.setup().objective);
  const std::vector<Recipe> recipes = different_recipes(task);
  Config config = recipes[0].applied_to(given);

  const bool knows_pace =
      stops_itself || (given.is_given("num_iterations") && given.is_given("learning_rate"));
  if (recipes.size() > 1 || !knows_pace) {
    const std::vector<Fold> folds =
        has_valid ? std::vector{Fold{task.rows, valid->given_rows}}
                  : task.folds(ceil_div(kEnoughHeldOutRows * given.nfold, task.facts.rows));
    if (folds.empty()) {
      log(LogLevel::kInfo, "no rows can be held out, so the rounds are not searched for");
      return config;
    }
    const RecipeTrials trials(task, folds, recipes, metric, most_rounds(task.facts));
    for (size_t i = 0; i < recipes.size(); ++i) {
      log(LogLevel::kInfo, "{}: {} {:.6g} on {}, in {} rounds", recipes[i].name,
          trials.result(i).metric, trials.result(i).value,
          has_valid ? valid->name : "held-out rows", trials.rounds(i));
    }
    config = recipes[trials.winner()].applied_to(given);
    const bool ran_out = !trials.job(trials.winner()).curves().has_stalled();
    choose_pace(static_cast<double>(trials.rounds(trials.winner())) *
                    (has_valid || ran_out ? 1 : kMoreRounds),
                task.facts, given, config);
  }
  if (stops_itself) stop_on_validation(metric, task.facts, config);
  return config;
}

void log_choices(const Config& given, const Config& chosen, const Dataset& data) {
  std::string text;
  for (const Parameter& parameter : parameter_table()) {
    if (parameter.role == Role::kModel && parameter.text(chosen) != parameter.text(given))
      text += fmt::format(" {}={}", parameter.name, parameter.text(chosen));
  }
  if (!text.empty()) log(LogLevel::kInfo, "preset=good chose{}", text);
  const Binning& binning = *data.binning;
  if (const size_t count = binning.features.size() - binning.number_of(binning.schema.features))
    log(LogLevel::kInfo, "it derives {} features from dates and free text", count);
}

}  // namespace

void prepare_good(const PresetTask& task, Member& member) {
  Config config = task.config;
  if (task.facts.is_tiny) {
    log(LogLevel::kInfo,
        "too few rows differ for any to be held out, so LightGBM's defaults apply");
  } else {
    config = choose_parameters(task, member);
  }
  const std::shared_ptr<const Dataset> data = task.features.basic(task.rows).data;
  log_choices(task.config, config, *data);
  config.preset = "good";
  choose(config, "metric_freq", 100);
  // The user's patience has served the held-out rows.
  if (std::ranges::none_of(member.watched(), &WatchedSet::is_validation))
    config.early_stopping_round = 0;
  member.start_again(data == task.rows.data() ? member.rows() : RowSet(data), config, task.earlier);
}

}  // namespace ramet
