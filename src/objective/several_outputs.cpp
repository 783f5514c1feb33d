#include "objective/several_outputs.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

// Pearson's dispersion around a constant score: the variance, for squared error.
double dispersion_at(double score, const Objective& alone, const Targets& targets,
                     Collective& collective) {
  const auto total = [&](const auto& term) {
    return sum_over_rows(targets.labels.size(),
                         [&](size_t row) {
                           GradientPair pair{};
                           row_gradients(alone.rule(), alone.class_weights().data(), {&score, 1},
                                         outcome_of(targets.labels[row], 1, 1), &pair);
                           return targets.weight(row) * term(pair.gradient, pair.hessian);
                         })
        .total(collective);
  };
  return total([](double gradient, double) { return gradient * gradient; }) /
         total([](double, double hessian) { return hessian; });
}

// What is kept of an output's own objective. That has a copy of the labels, and so does not last.
struct Output {
  Output(const Objective& alone, const Targets& labelled, Collective& collective)
      : rule(alone.rule()),
        class_weights(alone.class_weights().begin(), alone.class_weights().end()),
        constant(alone.best_constants()[0]),
        has_unit_hessians(alone.has_unit_hessians()) {
    if (alone.percentile() != nullptr) percentile = *alone.percentile();
    const double dispersion = rule.kind == kQuantileObjective
                                  ? rule.parameter * (1 - rule.parameter)
                                  : dispersion_at(constant, alone, labelled, collective);
    if (dispersion > 0 && std::isfinite(dispersion)) gradient_factor = 1 / std::sqrt(dispersion);
  }

  GradientRule rule;
  std::vector<double> class_weights;
  double constant;
  bool has_unit_hessians;
  std::optional<PercentileRule> percentile;
  double gradient_factor = 1;
  u32 target = 0;
  std::string name;
};

class SeveralOutputs final : public Objective {
 public:
  // `alone` is the objective of any one output.
  SeveralOutputs(std::vector<Output> outputs, const Objective& alone, size_t quantiles,
                 const RowSet& rows, Collective& collective)
      : Objective(alone.traits(), rows, collective, outputs.size(),
                  alone.description().substr(alone.traits().name.size()) +
                      (quantiles > 1 ? fmt::format(" quantiles:{}", quantiles) : "")),
        outputs_(std::move(outputs)),
        has_residuals_(alone.has_residuals()),
        lacks_labels_(outputs_.back().target > 0 &&
                      collective.any(std::ranges::any_of(
                          rows.targets().labels, [](double label) { return is_nan(label); }))) {}

  size_t label_width() const override { return outputs_.back().target + size_t{1}; }
  size_t parts() const override { return outputs_.size(); }
  ObjectivePart part(size_t number) const override {
    const Output& own = outputs_[number];
    return {own.rule, own.class_weights, own.percentile ? &*own.percentile : nullptr, own.target,
            own.name};
  }
  bool lacks_labels() const override { return lacks_labels_; }
  double gradient_factor(size_t output) const override { return outputs_[output].gradient_factor; }
  bool has_unit_hessians() const override {
    return std::ranges::all_of(outputs_, &Output::has_unit_hessians);
  }
  std::vector<double> best_constants() const override {
    std::vector<double> constants(outputs_.size());
    std::ranges::transform(outputs_, constants.begin(), &Output::constant);
    return constants;
  }
  bool has_residuals() const override { return has_residuals_; }
  const PercentileRule* percentile() const override { return part(0).percentile; }

 private:
  std::vector<Output> outputs_;
  bool has_residuals_;
  bool lacks_labels_;
};

// Its errors say which target they are about.
std::unique_ptr<Objective> objective_of_target(const ObjectiveSettings& settings,
                                               const RowSet& labelled, const std::string& name,
                                               Collective& collective) {
  if (collective.total(labelled.size()) == 0)
    fail(ErrorKind::kData, "no training row has a label for the target {}", in_quotes(name));
  try {
    return make_objective(settings, labelled, collective);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kData || name.empty()) throw;
    fail(ErrorKind::kData, "{} (target {})", error.what(), name);
  }
}

}  // namespace

std::unique_ptr<Objective> make_several_outputs(const ObjectiveSettings& settings,
                                                const RowSet& rows, Collective& collective) {
  const std::vector<double>& alphas = settings.alphas;
  if (std::ranges::adjacent_find(alphas, std::greater_equal()) != alphas.end())
    fail(ErrorKind::kArgument, "alpha={}: the quantiles must rise", join_numbers(alphas, ','));
  const size_t targets = count_targets(rows, collective);
  if (targets * alphas.size() > kMostTargets) {
    fail(ErrorKind::kArgument, "{} targets with {} quantiles each pass the limit of {} outputs",
         targets, alphas.size(), kMostTargets);
  }
  const InputSchema& schema = rows.data()->binning->schema;
  InputSchema bare;
  bare.classes = schema.classes;
  bare.preparation = schema.preparation;

  std::vector<Output> outputs;
  std::unique_ptr<Objective> alone;
  for (u32 target = 0; target < targets; ++target) {
    const RowSet labelled = targets == 1 ? rows : rows_with(rows.targets().of_target(target), bare);
    const std::string name = schema.output_name(targets, target, "");
    for (const double alpha : alphas) {
      ObjectiveSettings own = settings;
      own.alphas = {alpha};
      alone = objective_of_target(own, labelled, name, collective);
      Output& output = outputs.emplace_back(*alone, labelled.targets(), collective);
      output.target = target;
      output.name =
          schema.output_name(targets, target, alphas.size() > 1 ? fmt::format("{}", alpha) : "");
    }
  }
  return std::make_unique<SeveralOutputs>(std::move(outputs), *alone, alphas.size(), rows,
                                          collective);
}

}  // namespace ramet
