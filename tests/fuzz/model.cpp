#include "harness.h"
#include "io/memory_table.h"
#include "model/model_file.h"
#include "model/model_json.h"
#include "predict/predictor.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  static const Config config;
  return fuzz_file(bytes, size, [](const std::string& path) {
    const Model model = load_model(path);
    const Predictor predictor(model, config);
    const double cells[] = {0, 1, -3.5, 1e300, std::nan("")};
    std::vector<double> results(std::size(cells) * predictor.width());
    // Millions of columns would only slow the search down.
    if (model.schema.features > 10000) return;
    predictor.predict(
        matrix_table({cells, kFloat64, std::size(cells), model.schema.features, sizeof(double), 0}),
        {}, results.data());
    model_to_json(model);
    model_to_text(model);
  });
}
