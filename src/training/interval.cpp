#include "training/interval.h"

#include "common/error.h"
#include "common/log.h"
#include "config/parameter_table.h"
#include "dataset/dataset_copy.h"
#include "training/cross_validation.h"
#include "training/inner_runs.h"

namespace ramet {
namespace {

// More held-out rows than this hardly sharpen the bounds.
constexpr size_t kEnoughRows = 200'000;
constexpr size_t kMostBoundRounds = 300;

[[noreturn]] void refuse_few_rows(double coverage) {
  fail(ErrorKind::kData,
       "interval={} needs at least {} rows that can be held out, to be calibrated on", coverage,
       std::max(4.0, std::ceil(coverage / (1 - coverage) - 1e-9)));
}

struct OutOfFold {
  RowSet rows;                      // that some fold held out
  std::vector<double> predictions;  // for those, row after row
  size_t rounds;                    // that the folds kept
};

// None if the rows are too few.
std::optional<OutOfFold> predict_out_of_fold(const RowSet& whole, const Config& config,
                                             Collective& collective, const Progress& progress) {
  const std::vector<Fold> folds =
      inner_folds(whole, config,
                  ceil_div(kEnoughRows * config.nfold, collective.total(whole.size())), collective);
  if (folds.empty()) return std::nullopt;
  std::deque<Member> members;
  Job job(add_fold_members(folds, config, nullptr, collective, members), Observer(), kInnerJob);
  run_quietly({&job, 1}, progress);
  std::vector<u32> held_out;
  for (const Fold& fold : folds)
    held_out.insert(held_out.end(), fold.held_out.list().begin(), fold.held_out.list().end());
  std::ranges::sort(held_out);
  const RowSet rows(whole.data(), std::move(held_out), collective);
  return OutOfFold{rows, out_of_fold_predictions(job, rows), job.kept().round};
}

// The held-out rows, with their errors as labels.
RowSet errors_of(const OutOfFold& points) {
  const auto data = std::make_shared<Dataset>(copy_rows(*points.rows.data(), points.rows.list()));
  data->first_row = points.rows.first_rank();
  for (size_t row = 0; row < data->rows; ++row)
    data->targets.labels[row] -= points.predictions[row];
  return RowSet(data);
}

// The errors of a small category's rows hang together, since each fold's labels shape the others'
// predictions. Bounds that follow them look narrow on the folds, and then cover too few new rows.
void leave_out_small_categories(const Binning& binning, Config& config) {
  constexpr u32 kMostCategories = 256;
  config.feature_contri.resize(binning.schema.features, 1);
  for (const BinnedFeature& feature : binning.features) {
    if (feature.mapper.is_categorical() && feature.mapper.bins() > kMostCategories &&
        !binning.schema.is_derived(feature.index))
      config.feature_contri[feature.index] = 0;
  }
}

// Only what the user demands of the model holds for its bounds too. A leaf gets enough rows for
// several to lie beyond each bound.
Config config_for_bounds(const Config& point, size_t rows, size_t most_rounds) {
  constexpr std::string_view kKept[] = {"seed", "monotone_constraints", "interaction_constraints",
                                        "feature_contri"};
  Settings defaults = settings_with_role(Config(), Role::kModel);
  std::erase_if(defaults,
                [&](const Setting& setting) { return std::ranges::count(kKept, setting.key) > 0; });
  for (Setting& setting : defaults) setting.value.clear();
  Config config = for_inner_member(point);
  config.apply(defaults);
  config.forcedsplits_filename.clear();
  const double tail = (1 - point.interval) / 2;
  const auto size = static_cast<double>(rows);
  config.apply(parse_parameter_string(fmt::format(
      "objective=quantile alpha={},{} multi_strategy=one_output_per_tree num_iterations={} "
      "learning_rate={} num_leaves={} "
      "min_data_in_leaf={} "
      "feature_fraction_bynode=0.5 early_stopping_round=20",
      tail, 1 - tail, most_rounds, clamped(10 / static_cast<double>(most_rounds), 0.1, 0.5),
      std::llround(clamped(std::sqrt(size) / 10, 4, 31)),
      std::llround(smaller(4 / tail, size / 5)))));
  return config;
}

// How far both bounds must move outwards. A new row is as likely to need any place among the
// margins of these n rows and its own, so the share of n + 1 counts.
double find_margin(const OutOfFold& bounds, double coverage, Collective& collective) {
  const Targets& targets = bounds.rows.targets();
  const auto rows = static_cast<double>(collective.total(bounds.rows.size()));
  const double share = coverage * (rows + 1) / rows;
  if (share > 1 + 1e-12) refuse_few_rows(coverage);
  const auto needed = [&](size_t rank) {
    const double error = targets.labels[rank];
    return error < 0 ? bounds.predictions[2 * rank] - error
                     : error - bounds.predictions[2 * rank + 1];
  };
  return percentile_of(
      {share, true, weight_of_rows(bounds.rows, collective)}, bounds.rows.size(), needed,
      [&](size_t rank) { return targets.weight(rank); }, collective);
}

}  // namespace

void check_interval(const Member& member) {
  const Config& config = member.config();
  if (config.interval == 0) return;
  const Objective& objective = *member.setup().objective;
  const bool is_regression =
      objective.has_residuals() || (objective.link().kind == kExpLink && !objective.is_survival());
  if (!is_regression || objective.outputs() > 1)
    fail(ErrorKind::kArgument,
         "interval needs a regression objective, and one target and quantile");
  if (member.collective().any(!member.rows().targets().initial_scores.empty())) {
    fail(ErrorKind::kArgument,
         "interval cannot start from offsets or input_model: its bounds would not know the first, "
         "and the second may have seen the rows that they are calibrated on");
  }
}

std::vector<Tree> fit_bounds(const RowSet& rows, const Config& config, size_t rounds,
                             Collective& collective, const Progress& progress) {
  std::optional<QuietScope> quiet(std::in_place);
  Config own = for_inner_member(config);
  own.num_iterations = static_cast<int>(rounds);
  own.metric = {"none"};
  const auto points = predict_out_of_fold(RowSet(rows.as_dataset()), own, collective, progress);
  if (!points) refuse_few_rows(config.interval);
  const RowSet errors = errors_of(*points);

  own = config_for_bounds(config, collective.total(errors.size()),
                          std::clamp<size_t>(rounds, 1, kMostBoundRounds));
  leave_out_small_categories(*errors.data()->binning, own);
  const auto bounds = predict_out_of_fold(errors, own, collective, progress);
  if (!bounds) refuse_few_rows(config.interval);
  const double margin = find_margin(*bounds, config.interval, collective);

  own = for_inner_member(own);
  own.num_iterations = static_cast<int>(std::max<size_t>(bounds->rounds, 1));
  Member member(errors, own, nullptr, collective);
  Job job({&member}, Observer(), kInnerJob);
  run_quietly({&job, 1}, progress);
  std::vector<Tree> trees = member.ensemble().model_trees(member.rounds(), member.setup());
  trees[0].add_bias(-margin);
  trees[1].add_bias(margin);
  quiet.reset();
  log(LogLevel::kInfo,
      "interval={}: the bounds have {} rounds, and are calibrated on {} held-out rows",
      config.interval, member.rounds(), collective.total(bounds->rows.size()));
  return trees;
}

}  // namespace ramet
