#include "common/log.h"
#include "harness.h"
#include "io/memory_table.h"
#include "model/model_code.h"
#include "model/model_description.h"
#include "model/model_file.h"
#include "model/model_json.h"
#include "predict/predict_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  set_log_sink([](LogLevel, std::string_view) {});
  static const Config config("device=cpu output_format=csv output_result=predictions.csv data=" +
                             sample_csv());
  // Each use may refuse the model, so they take turns.
  return fuzz_file(bytes, size, [&](const std::string& path) {
    const Model model = load_model(path);
    // Millions of columns would only slow the search down.
    if (model.schema.features > 10000) return;
    model_to_json(model);
    model_to_text(model);
    describe_model(model);
    if (size % 3 == 0) return void(model_to_code(model));
    const Predictor predictor(model, config);
    if (size % 3 == 1) return void(predict_file(predictor, config));
    const double cells[] = {0, 1, -3.5, 1e300, std::nan("")};
    std::vector<double> results(std::size(cells) * predictor.width());
    predictor.predict(
        matrix_table({cells, kFloat64, std::size(cells), model.schema.features, sizeof(double), 0}),
        {}, results.data());
  });
}
