#include <algorithm>
#include <array>

#include "boosting/earlier_model.h"
#include "boosting/refit.h"
#include "c_api/handles.h"
#include "c_api/views.h"
#include "common/json.h"
#include "dataset/fields.h"
#include "model/model_code.h"
#include "model/model_file.h"
#include "model/model_json.h"
#include "training/evaluation.h"

using namespace ramet;

ramet_status ramet_model_load(const char* path, ramet_model** model) {
  return guarded([&] {
    required(model, "model");
    *model = new ramet_model(load_model(required(path, "path")));
  });
}

ramet_status ramet_model_from_text(const char* text, ramet_model** model) {
  return guarded([&] {
    required(model, "model");
    *model = new ramet_model(model_from_text(required(text, "text"), "the text"));
  });
}

ramet_status ramet_model_save(const ramet_model* model, const char* path) {
  return guarded([&] { save_model(*required(model, "model")->model, required(path, "path")); });
}

ramet_status ramet_model_to_text(const ramet_model* model, ramet_format format, char** text) {
  return guarded([&] {
    constexpr std::array kWriters{model_to_text, model_to_json, model_to_code, model_summary};
    if (format < 0 || format >= std::ssize(kWriters))
      fail(ErrorKind::kArgument, "{} is not a format", format);
    hand_over(kWriters[format](*required(model, "model")->model), text);
  });
}

ramet_status ramet_model_slice(const ramet_model* whole, int64_t first, int64_t count,
                               ramet_model** model) {
  return guarded([&] {
    required(model, "model");
    count_of(first, "first");
    count_of(count, "count");
    *model = new ramet_model(required(whole, "whole")->model->slice(first, count));
  });
}

ramet_status ramet_model_importance(const ramet_model* model, int32_t by_gain, double* values,
                                    int64_t capacity) {
  return guarded([&] {
    const std::vector<double> totals =
        required(model, "model")
            ->model->importance(by_gain != 0 ? Importance::kGain : Importance::kSplitCount);
    require_capacity(capacity, 1, totals.size());
    std::ranges::copy(totals, required(values, "values"));
  });
}

ramet_status ramet_model_evaluate(const ramet_dataset* dataset, const char* parameters,
                                  char** json) {
  return call(parameters, [&](const Config& config) {
    if (!required(dataset, "dataset")->earlier || dataset->collective->is_shared())
      fail(ErrorKind::kArgument,
           "the dataset must be one process's, and have the model as its basis");
    Json metrics = Json::array();
    for (const MetricValue& value :
         evaluate_model(*dataset->earlier, dataset->rows.targets(), config)) {
      metrics.push_back({{"name", value.metric},
                         {"value", fmt::format("{}", value.value)},
                         {"higher_is_better", value.higher_is_better}});
    }
    hand_over(metrics.dump(), json);
  });
}

ramet_status ramet_model_refit(const ramet_model* old, const ramet_table* table,
                               const ramet_matrix* const* fields, int64_t count,
                               const char* parameters, ramet_model** model) {
  return call(parameters, [&](const Config& wanted) {
    required(model, "model");
    if (count_of(count, "count") > RAMET_FIELD_EVENT + 1)
      fail(ErrorKind::kArgument, "there are not {} fields", count);
    const Model& earlier = *required(old, "old")->model;
    const Config config = with_parameters_of(earlier, wanted);
    Table rows = read_like_earlier(required(table, "table")->on_host(), config,
                                   hook_to_continue(earlier, config));
    for (int64_t field = 0; field < count; ++field) {
      if (required(fields, "fields")[field] != nullptr)
        set_field(rows.targets, rows.schema, rows.rows(), static_cast<Field>(field),
                  view_of(fields[field], "a field"));
    }
    *model = new ramet_model(refit(earlier, rows, config));
  });
}

void ramet_model_free(ramet_model* model) { delete model; }
