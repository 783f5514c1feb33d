#include "common/error.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/binary_dataset.h"
#include "io/text/column_match.h"
#include "predict/predictor.h"

namespace ramet {
namespace {

std::string format_rows(std::span<const double> results, size_t rows) {
  const size_t width = results.size() / rows;
  std::string text;
  for (size_t row = 0; row < rows; ++row) {
    text += join_numbers(results.subspan(row * width, width), '\t');
    text += '\n';
  }
  return text;
}

}  // namespace

size_t predict_file(const Model& model, const Config& config) {
  if (is_binary_dataset(config.data)) {
    fail(ErrorKind::kData,
         "{} is a binary dataset, which holds no raw values; predict from its text file",
         config.data);
  }
  const Predictor predictor(model, config);
  TextFile file(config.data, config, &model.schema);
  const ColumnMatch match = match_columns(file, model.schema, model.needed_features(), config);
  OutputFile output(config.output_result);
  size_t rows = 0;
  for (TextBatches batches; !(batches = file.next_batches(match.types)).empty();) {
    file.refuse_misfits(match.types, [](size_t) { return ", and the model takes numbers here"; });
    std::vector<std::string> texts(batches.size());
    parallel_for(batches.size(), [&](size_t i) {
      std::vector<double> results(batches[i]->rows() * predictor.values_per_row());
      predictor.predict(*batches[i], match.columns, results.data());
      texts[i] = format_rows(results, batches[i]->rows());
    });
    for (const std::string& text : texts) output.write(text);
    for (const auto& batch : batches) rows += batch->rows();
  }
  if (rows == 0) fail(ErrorKind::kData, "{} has no rows", config.data);
  output.commit();
  return rows;
}

}  // namespace ramet
