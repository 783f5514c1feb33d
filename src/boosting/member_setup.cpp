#include "boosting/member_setup.h"

#include "boosting/model_header.h"
#include "common/error.h"
#include "config/parameter_table.h"
#include "io/named_constraints.h"
#include "objective/ranking_objective.h"
#include "treelearner/registry.h"

namespace ramet {
namespace {

RowSet trainable(const RowSet& rows, Collective& collective) {
  check_rows(rows, collective);
  const Dataset& data = *rows.data();
  // Gradients and scores are computed for the whole dataset, which is a waste for a small part of
  // it.
  const bool is_small = 3 * rows.size() < data.rows;
  // A query's gradients, and a category's label means, would take in rows outside the set.
  const bool mixes_rows = data.targets.queries() > 0 || may_use_label_means(data);
  return is_small || mixes_rows || rows.has_repeats() ? RowSet(rows.as_dataset()) : rows;
}

void require_same_parameters(const Config& config, Collective& collective) {
  if (!collective.is_shared()) return;
  for (const Setting& setting : settings_with_role(config, Role::kModel)) {
    const std::string first = collective.gather(setting.value)[0];
    if (first != setting.value)
      fail(ErrorKind::kArgument, "{} is {}, but {} on rank 0", setting.key, setting.value, first);
  }
}

// With the data's bin parameters, and with `num_class` from the labels of the whole dataset: some
// of its rows may lack the last class.
Config resolve(Config config, const RowSet& rows, Collective& collective) {
  config = with_bin_parameters(std::move(config), *rows.data()->binning);
  config = with_names_resolved(std::move(config), rows.data()->binning->schema);
  settle_classes(config, RowSet(rows.data()), collective);
  require_same_parameters(config, collective);
  return config;
}

std::shared_ptr<Objective> objective_for(const Config& config, const RowSet& rows,
                                         Collective& collective, const MemberSetup* previous) {
  const ObjectiveSettings settings(config);
  const bool has_same_rows = previous != nullptr && previous->rows == rows;
  if (has_same_rows && settings == ObjectiveSettings(previous->config)) return previous->objective;
  std::shared_ptr<Objective> objective = make_objective(settings, rows, collective);
  if (has_same_rows && objective->ranking() != nullptr && previous->objective->ranking() != nullptr)
    std::ranges::copy(previous->objective->ranking()->position_biases(),
                      objective->ranking()->position_biases().begin());
  return objective;
}

std::shared_ptr<const TargetEncoding> encoding_for(const MemberSetup& setup, Collective& collective,
                                                   const MemberSetup* previous) {
  const EncodingSettings settings(setup.config);
  if (previous != nullptr && previous->rows == setup.rows && previous->encoding &&
      previous->encoding->settings() == settings)
    return previous->encoding;
  return TargetEncoding::of(setup.data(), settings, *setup.objective, collective);
}

}  // namespace

MemberSetup::MemberSetup(RowSet training_rows, Config wanted, Collective& collective,
                         const MemberSetup* previous)
    : given_rows(std::move(training_rows)),
      rows(trainable(given_rows, collective)),
      config(resolve(std::move(wanted), given_rows, collective)),
      device(checked_device_settings(config, collective)),
      objective(objective_for(config, rows, collective, previous)),
      encoding(encoding_for(*this, collective, previous)),
      metrics(config, *objective),
      grower(config, encoding ? RowSet(encoding->encoded()) : rows, objective, collective),
      sampler(config, rows, outputs(), collective),
      fitter(config, grower, collective),
      dropout(config),
      largest_step(ramet::largest_step(*objective, config)),
      is_forest(config.boosting == "rf") {
  check_initial_scores(rows, *this);
  if (const std::string& positive = data().binning->schema.positive_class;
      !positive.empty() &&
      !collective.any(std::ranges::count(given_rows.data()->targets.labels, 1) > 0))
    fail(ErrorKind::kData, "positive_class={}: no training row has that label", positive);
  if (config.follows_lightgbm && (objective->parts() > 1 || config.interval > 0))
    fail(ErrorKind::kArgument,
         "LightGBM's API has no room for several quantiles, or for intervals");
}

void check_rows(const RowSet& rows, Collective& collective) {
  const Targets& targets = rows.targets();
  if (targets.labelled_rows() != rows.size())
    fail(ErrorKind::kArgument, "the dataset has no labels");
  if (count_targets(rows, collective) != targets.label_width && rows.size() > 0)
    fail(ErrorKind::kData, "this shard has fewer targets than another");
  if (rows.first_rank() != collective.total_before(rows.size()))
    fail(ErrorKind::kArgument, "the dataset was not made by these ranks together");
  for (const auto& [name, size] : {std::pair("weights", targets.weights.size()),
                                   {"queries", targets.queries()},
                                   {"events", targets.events.size()},
                                   {"initial scores", targets.initial_scores.size()},
                                   {"positions", targets.positions.size()}}) {
    if (collective.any(size > 0) && size == 0 && rows.size() > 0)
      fail(ErrorKind::kData, "this shard has no {}, but another has", name);
  }
}

void check_initial_scores(const RowSet& rows, const MemberSetup& setup) {
  const size_t given = rows.targets().initial_scores.size() / std::max<size_t>(rows.size(), 1);
  const bool is_common = given == 1 && !setup.config.objective.starts_with("multiclass");
  if (given != 0 && given != setup.outputs() && !is_common) {
    fail(ErrorKind::kData, "there are {} initial scores for each row, but the objective has {}",
         given, setup.outputs());
  }
  if (given != 0 && setup.is_forest) {
    fail(ErrorKind::kArgument,
         "boosting=rf averages its trees, and so cannot start from initial scores or input_model");
  }
}

}  // namespace ramet
