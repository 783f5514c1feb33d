#include "support/options.h"

#include <algorithm>

namespace ramet {

RandomTable table_for(const std::string& parameters, u64 seed) {
  const Config config = test_config(parameters);
  const std::string& objective = config.objective;
  const bool ranks = objective == "lambdarank" || objective == "rank_xendcg";
  const bool has_classes = ranks || objective.starts_with("multiclass");
  const bool has_events = objective == "cox" || objective == "aft";
  RandomTable table({.rows = 1200,
                     .smooth = 7,
                     .categories = {3, 25},
                     .labels = has_classes             ? Labels::kThreeClasses
                               : objective == "binary" ? Labels::kBinary
                                                       : Labels::kReal,
                     .weighted = seed % 2 == 0,
                     .seed = seed});
  table.objective = objective.starts_with("multiclass") ? "num_class=3" : "";
  for (double& label : table.targets.labels) {
    if (objective == "poisson" || objective == "gamma" || objective == "tweedie" || has_events)
      label = 0.1 + label * label / 8;
    if (objective.starts_with("cross_entropy")) label = std::clamp(label / 8, 0.0, 1.0);
  }
  Draws draws(seed);
  for (size_t row = 0; has_events && row < table.rows; ++row) {
    table.targets.labels[row] = std::ceil(4 * table.targets.labels[row]);
    table.targets.events.push_back(draws.below(3) > 0 ? 1 : 0);
  }
  for (u32 start = 0; start < table.rows; start += 1 + draws.below(50))
    table.targets.query_starts.push_back(start);
  table.targets.query_starts.push_back(table.rows);
  for (size_t row = 0; ranks && seed % 2 == 0 && row < table.rows; ++row)
    table.targets.positions.push_back(static_cast<i32>(row % 4));
  return table;
}

RandomTable OutputCase::table(u64 seed) const {
  RandomTable made = table_for(parameters, seed);
  if (targets == 1) return made;
  const std::vector<double> first = std::exchange(made.targets.labels, {});
  const bool is_binary = test_config(parameters).objective == "binary";
  Draws draws(seed);
  for (size_t target = 0; target < targets; ++target) {
    for (size_t row = 0; row < made.rows; ++row) {
      const bool is_high = made.at(row, target % 7) > 0;
      const double label = is_binary ? (is_high ? first[row] : 1 - first[row])
                                     : (is_high ? 2 : 1) * first[row] * std::pow(30, target % 3);
      made.targets.labels.push_back(draws.below(10) < target % 4 ? std::nan("") : label);
    }
  }
  made.targets.label_width = targets;
  return made;
}

const std::vector<OutputCase>& output_cases() {
  static const std::vector<OutputCase> cases = [] {
    const std::string vector = "multi_strategy=multi_output_tree ";
    std::vector<OutputCase> all{{"objective=cox metric=cox_nloglik,c_index"},
                                {"objective=aft metric=aft_nloglik,c_index"},
                                {"objective=aft aft_loss_distribution=logistic"},
                                {"objective=aft aft_loss_distribution=extreme"},
                                {"interval=0.8 nfold=2"},
                                {vector + "objective=multiclass"},
                                {vector + "objective=multiclassova max_channels=2"}};
    for (const std::string& strategy : {std::string(), vector}) {
      all.insert(all.end(),
                 {{strategy + "metric=l2,r2,relative_loss", 3},
                  {strategy + "objective=binary metric=auc,binary_logloss", 11},
                  {strategy + "objective=poisson metric=poisson_deviance", 2},
                  {strategy + "objective=l1 bagging_fraction=0.6 bagging_freq=2", 2},
                  {strategy + "objective=quantile alpha=0.1,0.5,0.9 mc=1,0,0,0,0,-1,0,0,0"},
                  {strategy + "objective=quantile alpha=0.4,0.5 use_quantized_grad=true", 2}});
    }
    for (const char* more : {"", "bagging_fraction=0.7 bagging_freq=1", "mc=1,0,0,0,0,-1,0,0,0"})
      all.push_back({vector + "objective=quantile alpha=0.1,0.5,0.9 max_channels=1 " + more});
    all.push_back({vector + "max_channels=1", 3});
    all.insert(all.end(), {{"boosting=goss eta=0.5", 3}, {"linear_tree=true", 3}});
    for (const std::string& option : option_cases()) {
      const auto has = [&](const char* word) { return option.find(word) != std::string::npos; };
      if (!has("goss") && !has("linear") && !has("cegb") && !has("seed"))
        all.push_back({fmt::format("{}max_channels=3 {}", vector, option), 4});
    }
    return all;
  }();
  return cases;
}

const std::vector<std::string>& objective_cases() {
  static const std::vector<std::string> cases{
      "objective=regression",
      "objective=regression reg_sqrt=true",
      "objective=l1",
      "objective=huber alpha=0.5",
      "objective=fair fair_c=2",
      "objective=quantile alpha=0.8",
      "objective=mape",
      "objective=poisson",
      "objective=poisson poisson_max_delta_step=0.1",
      "objective=gamma",
      "objective=tweedie tweedie_variance_power=1.2",
      "objective=binary",
      "objective=binary pos_bagging_fraction=0.8 neg_bagging_fraction=0.3 bagging_freq=1",
      "objective=multiclass",
      "objective=multiclassova",
      "objective=multiclassova is_unbalance=true",
      "objective=cross_entropy",
      "objective=cross_entropy_lambda",
      "objective=lambdarank",
      "objective=lambdarank lambdarank_norm=false",
      "objective=lambdarank lambdarank_truncation_level=3",
      "objective=lambdarank label_gain=0,1,9",
      "objective=rank_xendcg",
      "objective=rank_xendcg objective_seed=1"};
  return cases;
}

const std::vector<std::string>& option_cases() {
  static const TemporaryFolder folder;
  static const std::string forced = folder.write(
      "forced.json", R"({"feature": 4, "threshold": 0.5, "left": {"feature": 8, "threshold": 3},
                         "right": {"feature": 6, "threshold": -0.2, "left": {"feature": 0, "threshold": 99}}})");
  const std::string monotone = "monotone_constraints=1,-1,1,0,0,1,0,0,0 ";
  static const std::vector<std::string> cases{
      "boosting=dart drop_rate=0.5 skip_drop=0.1",
      "boosting=dart drop_rate=0.5 skip_drop=0.1 drop_seed=1",
      "boosting=dart drop_rate=0.9 skip_drop=0 max_drop=1",
      "boosting=dart drop_rate=0.9 skip_drop=0 uniform_drop=true",
      "boosting=dart drop_rate=0.5 skip_drop=0.1 xgboost_dart_mode=true",
      "boosting=rf bagging_fraction=0.6 bagging_freq=1",
      "bagging_fraction=0.5 bagging_freq=1",
      "bagging_fraction=0.5 bagging_freq=2",
      "bagging_fraction=0.5 bagging_freq=1 bagging_seed=9",
      "bagging_fraction=0.5 bagging_freq=1 seed=9",
      "bagging_fraction=0.5 bagging_freq=1 bagging_by_query=true",
      "data_sample_strategy=goss eta=0.5",
      "boosting=goss eta=0.5 top_rate=0.3 other_rate=0.3",
      "feature_fraction=0.5",
      "feature_fraction=0.5 feature_fraction_seed=1",
      "feature_fraction_bynode=0.5",
      "extra_trees=true",
      "extra_trees=true extra_seed=1",
      "num_parallel_tree=3 feature_fraction=0.7",
      "grow_policy=depthwise",
      monotone,
      monotone + "mc_method=intermediate",
      monotone + "mc_method=advanced",
      monotone + "monotone_penalty=1.5",
      "interaction_constraints=[0,1],[1,2,8],[5]",
      "forced_splits=" + forced,
      "feature_contri=0.1,1,1,2,1,0,1,1,0.5",
      "path_smooth=30",
      "cegb_penalty_split=0.1",
      "cegb_penalty_split=0.1 cegb_tradeoff=0.3",
      "cegb_penalty_feature_coupled=0,50,50,50,50,50,50,50,50",
      "cegb_penalty_feature_lazy=0,0.1,0.1,0.1,0.1,0.1,0,0.1,0.1",
      "linear_tree=true",
      "linear_tree=true linear_lambda=50",
      "use_quantized_grad=true",
      "use_quantized_grad=true num_grad_quant_bins=126",
      "use_quantized_grad=true stochastic_rounding=false",
      "use_quantized_grad=true quant_train_renew_leaf=true",
      "cat_encoding=target"};
  return cases;
}

}  // namespace ramet
