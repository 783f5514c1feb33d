#include "predict/request.h"

#include "common/error.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/column_choice.h"

namespace ramet {
namespace {

bool has_margin(const Model& model) {
  const std::string name = model.objective_name();
  return (name == "binary" && model.outputs == 1) || model.has_classes() || name == "lambdarank" ||
         name == "rank_xendcg";
}

}  // namespace

Request::Request(const Model& source, const Config& config)
    : model(source),
      trees(source.trees_of(config.start_iteration_predict, config.num_iteration_predict)),
      link(source.link(trees.size())),
      preparation(with_missing_of(config, source.schema.preparation)),
      checks_shape(!config.predict_disable_shape_check),
      contribution_scale(config.follows_lightgbm ? 1 : link.scale),
      offset_feature(source.schema.feature_with(ColumnRole::kOffset)) {
  const std::vector<bool> needed = model.needed_features();
  const std::vector<bool> used = model.used_features();
  for (size_t feature = 0; feature < needed.size(); ++feature)
    needs_.push_back(used[feature]     ? Need::kValues
                     : needed[feature] ? Need::kPresence
                                       : Need::kNothing);
  if (offset_feature) needs_[*offset_feature] = Need::kIfPresent;
  if (config.predict_leaf_index && config.predict_contrib)
    fail(ErrorKind::kArgument, "predict_leaf_index and predict_contrib cannot both be true");
  if (config.predict_raw_score) output = Output::kRawScores;
  if (config.predict_leaf_index) output = Output::kLeaves;
  if (config.predict_contrib) output = Output::kContributions;
  if (config.predict_interactions) {
    constexpr size_t kMostValues = size_t{1} << 21;
    if (output >= Output::kLeaves)
      fail(ErrorKind::kArgument,
           "predict_interactions excludes predict_leaf_index and predict_contrib");
    output = Output::kInteractions;
    if (width() > kMostValues)
      fail(ErrorKind::kArgument,
           "predict_interactions would give {} values for each row; the limit is {}", width(),
           kMostValues);
  }
  if (!config.pred_early_stop) return;
  if (has_margin(model) && output <= Output::kRawScores) {
    stop_rounds = config.pred_early_stop_freq;
    stop_margin = config.pred_early_stop_margin;
  } else {
    alert("pred_early_stop affects only the scores of classifiers and rankers");
  }
}

Needs Request::needs(bool by_name) const {
  Needs wanted = needs_;
  if (checks_shape || by_name) return wanted;
  std::ranges::replace(wanted, Need::kValues, Need::kIfPresent);
  std::ranges::replace(wanted, Need::kPresence, Need::kNothing);
  return wanted;
}

void Request::report_missing_offsets(std::string_view source) const {
  if (!model.schema.has_offsets || output == Output::kLeaves) return;
  alert("the model was trained with offsets, but gets none with {}; give them as base_margin{}",
        source,
        offset_feature ? ", or in " + in_quotes(model.schema.feature_name(*offset_feature)) : "");
}

size_t Request::width_for(size_t features) const {
  if (output == Output::kLeaves) return trees.size();
  return outputs() * (explains() ? features + 1 : 1) *
         (output == Output::kInteractions ? features + 1 : 1);
}

void Request::finish_in_parallel(std::span<double> scores) const {
  parallel_ranges(scores.size(), 4096 * outputs(), [&](size_t begin, size_t end) {
    finish_scores(scores.subspan(begin, end - begin));
  });
}

void Request::finish_scores(std::span<double> scores) const {
  for (size_t at = 0; output == Output::kPredictions && at < scores.size(); at += outputs())
    link_row(link, &scores[at]);
  for (double& score : scores) score = with_plain_nan(score);
}

}  // namespace ramet
