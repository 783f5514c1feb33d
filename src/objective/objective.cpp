#include "objective/objective.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "math/split_gain.h"
#include "model/model.h"
#include "network/exact_sum.h"
#include "objective/class_objective.h"
#include "objective/ranking_objective.h"
#include "objective/regression_objectives.h"
#include "objective/several_outputs.h"
#include "objective/survival_objectives.h"

namespace ramet {
namespace {

class CustomObjective final : public Objective {
 public:
  CustomObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                  const RowSet& rows, Collective& collective)
      : Objective(traits, rows, collective,
                  settings.classes.value_or(count_targets(rows, collective)), ""),
        label_width_(count_targets(rows, collective)) {}

  size_t label_width() const override { return label_width_; }

 private:
  size_t label_width_;
};

template <typename Kind>
std::unique_ptr<Objective> make(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                                const RowSet& rows, Collective& collective) {
  return std::make_unique<Kind>(traits, settings, rows, collective);
}

struct ObjectiveEntry {
  ObjectiveTraits traits;
  decltype(&make<CustomObjective>) make;
  bool may_fit_square_root = false;
};

using enum LabelRange;
constexpr ObjectiveEntry kObjectives[] = {
    {{"regression", kSquaredObjective, kAny, "l2"}, make<MeanObjective>, true},
    {{"huber", kHuberObjective, kAny, "huber"}, make<MeanObjective>},
    {{"fair", kFairObjective, kAny, "fair"}, make<MeanObjective>, true},
    {{"poisson", kPoissonObjective, kNotNegative, "poisson"}, make<MeanObjective>},
    {{"gamma", kGammaObjective, kPositive, "gamma"}, make<MeanObjective>},
    {{"tweedie", kTweedieObjective, kNotNegative, "tweedie"}, make<MeanObjective>},
    {{"cross_entropy", kCrossEntropyObjective, kProbability, "cross_entropy"}, make<MeanObjective>},
    {{"cross_entropy_lambda", kIntensityObjective, kProbability, "cross_entropy_lambda"},
     make<MeanObjective>},
    {{"regression_l1", kAbsoluteObjective, kAny, "l1"}, make<PercentileObjective>, true},
    {{"quantile", kQuantileObjective, kAny, "quantile"}, make<PercentileObjective>, true},
    {{"mape", kPercentageObjective, kAny, "mape"}, make<PercentileObjective>, true},
    {{"binary", kBinaryObjective, kBinary, "binary_logloss"}, make<ClassObjective>},
    {{"multiclass", kSoftmaxObjective, kClass, "multi_logloss"}, make<ClassObjective>},
    {{"multiclassova", kOneVersusAllObjective, kClass, "multi_logloss"}, make<ClassObjective>},
    {{"lambdarank", kLambdarankObjective, kAny, "ndcg"}, make<RankingObjective>},
    {{"rank_xendcg", kXendcgObjective, kAny, "ndcg"}, make<RankingObjective>},
    {{"cox", kCoxObjective, kNotNegative, "cox_nloglik"}, make<CoxObjective>},
    {{"aft", kFailureTimeObjective, kPositive, "aft_nloglik"}, make<FailureTimeObjective>},
    {{"custom", kCustomObjective, kAny, "none"}, make<CustomObjective>},
};

const ObjectiveEntry& entry_of(std::string_view name) {
  return *std::ranges::find(kObjectives, name,
                            [](const ObjectiveEntry& entry) { return entry.traits.name; });
}

// Labels that were given as text must be as many classes as the objective takes.
void check_named_classes(const InputSchema& schema, const ObjectiveTraits& traits, size_t outputs) {
  const size_t named = schema.classes.size();
  const size_t takes = traits.labels == kBinary ? 2 : traits.labels == kClass ? outputs : 0;
  if (named == 0 || named == takes) return;
  const std::span first_few(schema.classes.data(), std::min<size_t>(named, 6));
  fail(ErrorKind::kData, "the labels name {} classes ({}{}), but objective={} takes {}", named,
       join(first_few, ", "), named > first_few.size() ? ", ..." : "", traits.name,
       takes == 0 ? "numbers" : std::to_string(takes));
}

}  // namespace

Objective::Objective(const ObjectiveTraits& traits, RowSet rows, Collective& collective,
                     size_t outputs, const std::string& options)
    : traits_(traits), rows_(std::move(rows)), collective_(collective) {
  if (traits.kind != kCustomObjective) description_ = std::string(traits.name) + options;
  // Training must link its scores just as the finished model will.
  Model shape;
  shape.outputs = outputs;
  shape.objective = description_;
  rule_.link = shape.link();
  rule_.kind = traits.kind;
  check_named_classes(rows_.data()->binning->schema, traits, outputs);
  if (rows_.targets().label_width == 1)
    check_labels(rows_.targets(), traits.labels, outputs, fmt::format("objective={}", traits.name));
  total_weight_ = weight_of_rows(rows_, collective);
}

std::unique_ptr<Objective> make_objective(const ObjectiveSettings& settings, const RowSet& rows,
                                          Collective& collective) {
  const ObjectiveEntry& entry = entry_of(settings.name);
  const bool is_custom = entry.traits.kind == kCustomObjective;
  if (entry.traits.labels != kClass && !is_custom && settings.classes.value_or(1) != 1) {
    fail(ErrorKind::kArgument, "num_class={}: must be 1 for objective={}",
         settings.classes.value_or(1), settings.name);
  }
  if (settings.fits_square_root && !entry.may_fit_square_root && !is_custom)
    fail(ErrorKind::kArgument, "reg_sqrt does not suit objective={}", settings.name);
  if (const std::string& positive = rows.data()->binning->schema.positive_class;
      !positive.empty() && entry.traits.kind != kBinaryObjective && !is_custom)
    fail(ErrorKind::kArgument, "positive_class={} needs objective=binary", positive);
  if (settings.alphas.size() > 1 && entry.traits.kind != kQuantileObjective)
    fail(ErrorKind::kArgument, "alpha has {} values, but only objective=quantile takes several",
         settings.alphas.size());
  const size_t targets = count_targets(rows, collective);
  if (is_custom || targets * settings.alphas.size() == 1)
    return entry.make(entry.traits, settings, rows, collective);
  const bool takes_several = entry.make == make<MeanObjective> ||
                             entry.make == make<PercentileObjective> ||
                             entry.traits.kind == kBinaryObjective;
  if (!takes_several) {
    fail(ErrorKind::kArgument,
         "there are {} targets, but objective={} takes one; regression and binary take several",
         targets, settings.name);
  }
  return make_several_outputs(settings, rows, collective);
}

void settle_classes(Config& config, const RowSet& rows, Collective& collective) {
  if (entry_of(config.objective).traits.labels != kClass || count_targets(rows, collective) > 1)
    return;
  config.num_class = static_cast<int>(count_classes(ObjectiveSettings(config), rows, collective));
  config.given.emplace("num_class");
}

double weight_of_rows(const RowSet& rows, Collective& collective) {
  const std::vector<float>& weights = rows.targets().weights;
  if (!collective.any(!weights.empty())) return static_cast<double>(collective.total(rows.size()));
  const double total =
      sum_over_rows(rows.size(), [&](size_t rank) { return weights[rank]; }).total(collective);
  if (total == 0) fail(ErrorKind::kData, "all weights are zero");
  return total;
}

size_t count_targets(const RowSet& rows, Collective& collective) {
  return collective.largest(rows.targets().label_width);
}

RowSet rows_with(Targets targets, InputSchema schema) {
  auto data =
      std::make_shared<Dataset>(std::make_shared<Binning>(Binning{std::move(schema), {}, {}}),
                                Layout({}, {}), targets.labelled_rows());
  data->targets = std::move(targets);
  return RowSet(std::move(data));
}

double log_odds(double probability) {
  const double bounded = clamped(probability, RAMET_EPSILON, 1 - RAMET_EPSILON);
  return portable_log(bounded / (1 - bounded));
}

}  // namespace ramet
