#include "config/unused_parameters.h"

#include <algorithm>

#include "common/log.h"
#include "common/text.h"
#include "config/parameter_table.h"

namespace ramet {
namespace {

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::count(split(words, ' '), word) > 0;
}

bool is_changed(const Config& config, const Parameter& parameter) {
  static const Config defaults;
  return config.is_given(parameter.name) && parameter.text(config) != parameter.text(defaults);
}

// The tasks that read a parameter.
std::string_view tasks_of(const Parameter& parameter) {
  constexpr std::string_view kAll =
      "train cv tune refit predict save_binary convert_model dump eval describe";
  static constexpr std::pair<std::string_view, std::string_view> kByName[] = {
      {"config task verbosity num_threads", kAll},
      {"data base_margin", "train cv tune refit predict save_binary eval"},
      {"metric eval_at multi_error_top_k auc_mu_weights alpha label_gain",
       "train cv tune refit eval"},
      {"output_format", "cv predict"},
      {"valid", "train tune save_binary"},
      {"input_model", "train cv refit predict convert_model dump eval describe"},
      {"output_model", "train cv tune refit"},
      {"snapshot_freq resume", "train tune"},
      {"importance_file saved_feature_importance_type", "train cv tune"},
      {"metrics_file", "train cv eval"},
      {"nfold cv_folds cv_shuffle cv_seed", "train cv tune"},
      {"trials", "train tune"},
      {"search_space trials_file output_config", "tune"},
      {"convert_model convert_model_language", "train convert_model"},
      {"refit_decay_rate", "refit"},
      {"objective seed linear_tree", "train cv tune refit save_binary"},
      {"save_binary hash_feature hash_buckets hash_seed categorical_feature text_feature "
       "date_feature",
       "train cv tune save_binary"},
      {"output_result", "cv predict dump"},
      {"start_iteration_predict num_iteration_predict", "predict convert_model dump eval"}};
  static constexpr std::pair<std::string_view, std::string_view> kBySection[] = {
      {"Boosting", "train cv tune refit"},
      {"Trees", "train cv tune refit"},
      {"Sampling", "train cv tune"},
      {"Constraints", "train cv tune refit"},
      {"Evaluation", "train cv tune"},
      {"Data files", "train cv tune refit predict save_binary eval"},
      {"Bins", "train cv tune save_binary"},
      {"Prediction", "predict"}};
  for (const auto& [names, tasks] : kByName) {
    if (is_among(parameter.name, names)) return tasks;
  }
  for (const auto& [section, tasks] : kBySection) {
    if (parameter.section == section) return tasks;
  }
  return kAll;
}

void report(std::span<const std::string> names, std::string_view reason) {
  if (!names.empty())
    alert("{} {} no effect {}", join(names, ", "), names.size() > 1 ? "have" : "has", reason);
}

}  // namespace

void report_unused_options(const Config& c) {
  const auto needs = [&](std::string_view names, bool is_met, std::string_view need) {
    if (!is_met) report_unused(c, names, fmt::format("without {}", need));
  };
  const auto uses = [&](std::string_view losses) {
    return is_among(c.objective, losses) ||
           std::ranges::any_of(c.metric, [&](const auto& name) { return is_among(name, losses); });
  };
  const auto needs_loss = [&](std::string_view names, std::string_view losses) {
    if (!uses(losses))
      report_unused(c, names, "with objective=" + c.objective + " and these metrics");
  };
  needs_loss("is_unbalance scale_pos_weight", "binary multiclassova");
  needs_loss("sigmoid", "binary multiclassova lambdarank");
  needs_loss("alpha", "huber quantile");
  needs_loss("fair_c", "fair");
  needs_loss("poisson_max_delta_step", "poisson");
  needs_loss("tweedie_variance_power", "tweedie");
  needs_loss("lambdarank_truncation_level lambdarank_norm", "lambdarank");
  needs_loss("lambdarank_position_bias_regularization", "lambdarank rank_xendcg");
  needs_loss("label_gain eval_at", "lambdarank rank_xendcg ndcg map");
  needs_loss("aft_loss_distribution aft_loss_distribution_scale", "aft aft_nloglik");
  needs("max_channels",
        c.multi_strategy == "multi_output_tree" ||
            (c.multi_strategy == "auto" && c.objective == "quantile"),
        "multi_strategy=multi_output_tree");
  needs_loss("multi_error_top_k", "multi_error");
  needs_loss("auc_mu_weights", "auc_mu");
  needs("drop_rate max_drop skip_drop xgboost_dart_mode uniform_drop", c.boosting == "dart",
        "boosting=dart");
  needs("top_rate other_rate", uses_goss(c), "data_sample_strategy=goss");
  needs("bagging_fraction pos_bagging_fraction neg_bagging_fraction bagging_by_query",
        c.bagging_freq > 0, "bagging_freq");
  needs("linear_lambda", c.linear_tree, "linear_tree");
  needs("num_grad_quant_bins quant_train_renew_leaf stochastic_rounding", c.use_quantized_grad,
        "use_quantized_grad");
  needs("monotone_constraints_method monotone_penalty", is_monotone(c), "monotone_constraints");
  needs("hash_buckets hash_seed", !c.hash_feature.empty(), "hash_feature");
  needs("convert_model", !c.convert_model_language.empty(), "convert_model_language");
}

void report_unused(const Config& config, std::string_view names, std::string_view reason) {
  std::vector<std::string> unused;
  for (const std::string_view name : split(names, ' ')) {
    if (is_changed(config, *find_parameter(name))) unused.emplace_back(name);
  }
  report(unused, reason);
}

void report_unused_by_task(const Config& config, std::string_view task) {
  std::vector<std::string> unused;
  for (const std::string& name : config.given) {
    const Parameter& parameter = *find_parameter(name);
    if (is_changed(config, parameter) && !is_among(task, tasks_of(parameter)))
      unused.push_back(name);
  }
  report(unused, fmt::format("on task={}", task));
  if (task == "predict" && !config.pred_early_stop)
    report_unused(config, "pred_early_stop_freq pred_early_stop_margin", "without pred_early_stop");
}

}  // namespace ramet
