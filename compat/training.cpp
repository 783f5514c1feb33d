
#include "booster_handle.h"
#include "boosting/custom_gradients.h"
#include "boosting/refit.h"
#include "boosting/score_layout.h"
#include "config/parameter_table.h"
#include "data_handle.h"
#include "dataset/dataset_copy.h"
#include "math/link.h"
#include "tables.h"

namespace ramet::compat {
namespace {

// A booster is given its dataset's parameters too, or others that come too late to matter.
Settings without_bins(Settings settings) {
  std::erase_if(settings, [](const Setting& setting) {
    const Parameter* parameter = find_parameter(setting.key);
    return parameter != nullptr && parameter->role == Role::kBins;
  });
  return settings;
}

// To LightGBM's binary objective, any label above 0 is positive.
RowSet rows_for(const DataHandle* handle, const Config& config) {
  auto data = required(handle, "the dataset")->data();
  check_targets(data->targets, data->rows);
  const auto is_plain = [](double label) { return label == 0 || label == 1; };
  if (config.objective != "binary" || std::ranges::all_of(data->targets.labels, is_plain))
    return RowSet(data);
  auto copy = std::make_shared<Dataset>(copy_row_range(*data, 0, data->rows));
  for (double& label : copy->targets.labels) label = label > 0 ? 1 : 0;
  return RowSet(copy);
}

size_t watch(Member& booster, const RowSet& rows) {
  booster.watch(rows, "the validation set");
  return booster.watched().size() - 1;
}

size_t set_of(const BoosterHandle& self, int index) {
  if (static_cast<size_t>(index) >= self.sets.size())
    fail(ErrorKind::kArgument, "the booster has no dataset {}", index);
  return self.sets[index];
}

const std::vector<std::string>& metric_names(BoosterHandle& self) {
  if (self.booster && self.metric_names.empty()) {
    for (const Metric& metric : self.booster->watched()[self.sets[0]].metrics)
      self.metric_names.push_back(metric.name);
  }
  return self.metric_names;
}

size_t count_scores(BoosterHandle& self, int index) {
  return self.training().watched()[set_of(self, index)].given_rows.size() * self.booster->outputs();
}

}  // namespace

LGBM_API int LGBM_BoosterCreate(const DataHandle* data, const char* parameters,
                                BoosterHandle** out) {
  return answer([&] {
    const Config config = config_of(without_bins(parse(parameters)));
    auto self = std::make_unique<BoosterHandle>();
    run_with(config, [&] {
      self->booster = std::make_unique<Member>(rows_for(data, config), config);
      self->sets = {watch(*self->booster, self->booster->rows())};
    });
    required(out, "out");
    *out = self.release();
  });
}

LGBM_API int LGBM_BoosterFree(BoosterHandle* handle) {
  delete handle;
  return 0;
}

LGBM_API int LGBM_BoosterAddValidData(BoosterHandle* handle, const DataHandle* data) {
  return answer_for(handle, [&](BoosterHandle& self) {
    self.sets.push_back(watch(self.training(), rows_for(data, self.training().config())));
  });
}

LGBM_API int LGBM_BoosterResetTrainingData(BoosterHandle* handle, const DataHandle* data) {
  return answer_for(handle, [&](BoosterHandle& self) {
    Member& booster = self.training_to_change();
    booster.reconfigure(rows_for(data, booster.config()), booster.config());
    self.sets[0] = watch(booster, booster.rows());
  });
}

LGBM_API int LGBM_BoosterResetParameter(BoosterHandle* handle, const char* parameters) {
  return answer_for(handle, [&](BoosterHandle& self) {
    Config config = self.booster ? self.booster->config() : Config();
    // LightGBM keeps its metrics when the objective changes.
    if (config.metric.empty() && self.booster && Config(parse(parameters)).is_given("objective")) {
      const auto model = self.model();
      config.apply({*std::ranges::find(model->parameters, "metric", &Setting::key)});
    }
    config.apply(without_bins(parse(parameters)));
    if (!self.booster) return;
    Member& booster = self.training_to_change();
    self.metric_names.clear();
    if (booster.rounds() > 0 || config.objective == booster.config().objective)
      return booster.reconfigure(booster.rows(), config);
    // The new objective has starting scores of its own.
    auto fresh = std::make_unique<Member>(booster.rows(), config);
    for (const WatchedSet& set : booster.watched()) watch(*fresh, set.given_rows);
    self.booster = std::move(fresh);
  });
}

LGBM_API int LGBM_BoosterUpdateOneIter(BoosterHandle* handle, int* is_finished) {
  return answer_for(handle, [&](BoosterHandle& self) {
    required(is_finished, "produced_empty_tree");
    give(is_finished, !self.training_to_change().train_round());
  });
}

LGBM_API int LGBM_BoosterUpdateOneIterCustom(BoosterHandle* handle, const float* gradients,
                                             const float* hessians, int* is_finished) {
  return answer_for(handle, [&](BoosterHandle& self) {
    Member& booster = self.training_to_change();
    const size_t rows = booster.rows().size();
    const auto view = [&](const float* values) {
      return matrix_of(values, kFloats, static_cast<i64>(rows), static_cast<i64>(booster.outputs()),
                       false);
    };
    required(is_finished, "produced_empty_tree");
    booster.set_gradients(
        read_gradient_pairs(view(gradients), view(hessians), rows, booster.outputs()));
    give(is_finished, !booster.train_round());
  });
}

LGBM_API int LGBM_BoosterRollbackOneIter(BoosterHandle* handle) {
  return answer_for(handle, [&](BoosterHandle& self) {
    Member& booster = self.training_to_change();
    if (booster.rounds() == 0) return;
    if (booster.rounds() == self.fixed_rounds)
      self.fixed.trees.resize(self.fixed.trees.size() -
                              booster.ensemble().rounds()[--self.fixed_rounds].trees.size());
    booster.roll_back_to(booster.rounds() - 1);
  });
}

LGBM_API int LGBM_BoosterRefit(BoosterHandle* handle, const int32_t* leaves, int32_t rows,
                               int32_t columns) {
  return answer_for(handle, [&](BoosterHandle& self) {
    const Member& booster = self.training();
    const auto old = self.model();
    if (static_cast<size_t>(rows) != booster.rows().size() ||
        static_cast<size_t>(columns) != old->trees.size())
      fail(ErrorKind::kArgument, "leaf_preds must have {} rows and {} columns",
           booster.rows().size(), old->trees.size());
    required(leaves, "leaf_preds");
    const auto leaves_of = [&](size_t round) {
      std::vector<double> own(rows * old->outputs);
      for (size_t i = 0; i < own.size(); ++i) {
        const size_t tree = round * old->outputs + i % old->outputs;
        const int32_t leaf = leaves[i / old->outputs * columns + tree];
        if (static_cast<size_t>(leaf) >= old->trees[tree].leaves.size())
          fail(ErrorKind::kArgument, "tree {} has no leaf {}", tree, leaf);
        own[i] = leaf;
      }
      return own;
    };
    const Dataset& data = booster.setup().data();
    const auto values_of = [&, is_binned = data.binning->needed_features()](size_t feature) {
      require_raw_values(data);
      if (!is_binned[feature])
        fail(ErrorKind::kData, "feature {} of a linear leaf is constant in the new rows", feature);
      return data.raw_column(feature);
    };
    Model fitted = refit(*old, data.targets, {leaves_of, values_of}, booster.config());
    self.model_to_change() = std::move(fitted);
  });
}

LGBM_API int LGBM_BoosterGetEvalCounts(BoosterHandle* handle, int* count) {
  return answer_for(handle, [&](BoosterHandle& self) { give(count, metric_names(self).size()); });
}

LGBM_API int LGBM_BoosterGetEvalNames(BoosterHandle* handle, int slots, int* count, size_t room,
                                      size_t* needed, char** names) {
  return answer_for(handle, [&](BoosterHandle& self) {
    give_texts(metric_names(self), slots, count, room, needed, names);
  });
}

LGBM_API int LGBM_BoosterGetEval(BoosterHandle* handle, int index, int* count, double* results) {
  return answer_for(handle, [&](BoosterHandle& self) {
    const std::vector<MetricValue> values = self.training().evaluate(set_of(self, index))();
    give(count, values.size());
    for (const MetricValue& value : values) give(results++, value.value);
  });
}

LGBM_API int LGBM_BoosterGetNumPredict(BoosterHandle* handle, int index, int64_t* count) {
  return answer_for(handle, [&](BoosterHandle& self) { give(count, count_scores(self, index)); });
}

// Class after class.
LGBM_API int LGBM_BoosterGetPredict(BoosterHandle* handle, int index, int64_t* count,
                                    double* results) {
  return answer_for(handle, [&](BoosterHandle& self) {
    give(count, count_scores(self, index));
    Member& booster = *self.booster;
    // Custom gradients must see the scores without the trees that DART drops.
    const bool is_for_gradients =
        index == 0 && booster.setup().objective->is_custom() && booster.setup().dropout.may_drop();
    export_scores(
        is_for_gradients ? booster.training_scores() : booster.watched_scores(set_of(self, index)),
        booster.link(), true, false, required(results, "out_result"));
  });
}

}  // namespace ramet::compat
