#include "harness.h"
#include "model/model_file.h"
#include "predict/predictor.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  static const Config config;
  return fuzz_file(bytes, size, [](const std::string& path) {
    const Model model = load_model(path);
    const Predictor predictor(model, config);
    const double cells[] = {0, 1, -3.5, 1e300, std::nan("")};
    std::vector<double> results(std::size(cells) * predictor.values_per_row());
    predictor.predict({cells, kFloat64, std::size(cells), model.schema.features, sizeof(double), 0},
                      results.data());
    model_to_text(model);
  });
}
