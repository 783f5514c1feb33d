#include <algorithm>
#include <array>

#include "c_api/handles.h"
#include "model/model_code.h"
#include "model/model_file.h"
#include "model/model_json.h"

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

void ramet_model_free(ramet_model* model) { delete model; }
