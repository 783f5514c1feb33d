#include "training/evaluation.h"

#include "boosting/earlier_model.h"
#include "boosting/score_layout.h"
#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "treelearner/cpu/host_scoreboard.h"

namespace ramet {
namespace {

Config config_for(const Model& model, const Config& wanted) {
  Config config = with_objective_of(model, wanted);
  if (model.objective.empty()) {
    inherit_setting(config, "objective", "custom");
    inherit_setting(config, "num_class", std::to_string(model.outputs));
  }
  for (const char* key : {"eval_at", "multi_error_top_k", "auc_mu_weights"})
    inherit_setting(config, key, model.parameter(key));
  if (lower_case(model.parameter("metric")) != "none")
    inherit_setting(config, "metric", model.parameter("metric"));
  return config;
}

std::vector<MetricValue> interval_metrics(const Link& link, const Targets& targets) {
  std::vector<double> bounds(targets.initial_scores.size());
  export_scores(targets.initial_scores, link, true, true, bounds.data());
  const auto total = [&](const auto& term) {
    return sum_over_rows(targets.labels.size(),
                         [&](size_t row) {
                           return targets.weight(row) *
                                  term(bounds[3 * row], targets.labels[row], bounds[3 * row + 2]);
                         })
        .value();
  };
  const double weight = total([](double, double, double) { return 1; });
  const double covered = total(
      [](double low, double label, double high) { return low <= label && label <= high ? 1 : 0; });
  const double width = total([](double low, double, double high) { return high - low; });
  return {{0, "eval", "coverage", covered / weight, true},
          {0, "eval", "width", width / weight, false}};
}

}  // namespace

std::vector<MetricValue> evaluate_model(const Model& model, Targets targets, const Config& wanted) {
  const size_t rows = targets.initial_scores.size() / model.outputs;
  if (targets.labelled_rows() != rows)
    fail(ErrorKind::kArgument, "the rows to be judged have no labels");
  if (model.schema.has_offsets && !targets.has_offsets())
    alert(
        "the model was trained with offsets, but these rows have none, so its metrics will be off");
  const Link link = model.link(model.trees.size());
  std::vector<MetricValue> of_interval;
  if (std::vector<double>& scores = targets.initial_scores; link.is_interval != 0) {
    of_interval = interval_metrics(link, targets);
    scores = std::vector(&scores[rows], &scores[2 * rows]);
  }
  const RowSet judged = rows_with(std::move(targets), model.schema);
  const Config config = config_for(model, wanted);
  const auto objective = make_objective(ObjectiveSettings(config), judged, single_process());
  if (objective->outputs() * rows != judged.targets().initial_scores.size()) {
    fail(ErrorKind::kData,
         "the model has {} outputs, but these labels and this objective call for {}", model.outputs,
         objective->outputs());
  }
  HostScoreboard board(judged.data(), objective->outputs());
  std::vector<MetricValue> values;
  const auto add = [&](const Metric& metric) {
    values.push_back(
        {0, "eval", metric.name, metric.evaluate(board, link.scale)(), metric.higher_is_better});
  };
  for (const Metric& metric :
       make_metrics(MetricSettings(config, *objective), *objective, judged, single_process())) {
    add(metric);
    std::ranges::for_each(metric.parts, add);
  }
  values.insert(values.end(), of_interval.begin(), of_interval.end());
  if (values.empty()) fail(ErrorKind::kArgument, "the model has no metric of its own; give one");
  return values;
}

}  // namespace ramet
