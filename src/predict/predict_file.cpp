#include "predict/predict_file.h"

#include "common/error.h"
#include "common/files.h"
#include "common/text.h"
#include "dataset/binary_dataset.h"
#include "features/preparation.h"
#include "io/text/column_match.h"
#include "io/text/side_files.h"
#include "predict/binned_rows.h"

namespace ramet {
namespace {

class ResultWriter {
 public:
  ResultWriter(const Predictor& predictor, const Config& config)
      : predictor_(predictor), config_(config), file_(config.output_result) {
    if (!config.base_margin.empty()) margins_ = read_scores_file(config.base_margin, margin_rows_);
  }

  void write(HostRows& rows) {
    constexpr size_t kValuesAtOnce = size_t{8} << 20;
    if (!config_.base_margin.empty()) rows.margins = margins_of_next(rows.size());
    const size_t width = predictor_.width();
    const size_t step = round_up(kValuesAtOnce / (width + 1) + 1, kLanes);
    for (size_t first = 0; first < rows.size(); first += step) {
      const size_t count = std::min(step, rows.size() - first);
      results_.resize(count * width);
      predictor_.predict(rows, first, count, results_.data());
      std::vector<std::string> texts(ceil_div(count, kLanes));
      parallel_ranges(count, kLanes, [&](size_t begin, size_t end) {
        for (size_t row = begin; row < end; ++row)
          texts[begin / kLanes] +=
              join_numbers(std::span(results_).subspan(row * width, width), '\t') + '\n';
      });
      for (const std::string& text : texts) file_.write(text);
    }
    rows_ += rows.size();
  }

  size_t commit() {
    if (rows_ == 0) fail(ErrorKind::kData, "{} has no rows", config_.data);
    if (rows_ < margin_rows_) refuse_margins();
    file_.commit();
    return rows_;
  }

 private:
  [[noreturn]] void refuse_margins() const {
    fail(ErrorKind::kData, "{} must have a line for each row of {}, with {} values",
         config_.base_margin, config_.data, predictor_.compiled().request.outputs());
  }

  MatrixView margins_of_next(size_t rows) const {
    const size_t outputs = predictor_.compiled().request.outputs();
    if (rows_ + rows > margin_rows_ || margins_.size() != margin_rows_ * outputs) refuse_margins();
    return {&margins_[rows_], kFloat64,       rows,
            outputs,          sizeof(double), static_cast<i64>(margin_rows_ * sizeof(double))};
  }

  const Predictor& predictor_;
  const Config& config_;
  OutputFile file_;
  size_t rows_ = 0;
  size_t margin_rows_ = 0;
  std::vector<double> margins_;
  std::vector<double> results_;
};

}  // namespace

size_t predict_file(const Predictor& predictor, const Config& config) {
  const CompiledModel& model = predictor.compiled();
  ResultWriter writer(predictor, config);
  if (is_binary_dataset(config.data)) {
    const Dataset data = load_binary_dataset(config.data);
    HostRows rows = binned_rows(model, data);
    writer.write(rows);
    return writer.commit();
  }
  const InputSchema& schema = model.request.model.schema;
  TextFile file(config.data, config, &schema);
  const ColumnMatch match = match_columns(file, schema, model.needed, config);
  size_t first_row = 0;
  for (TextBatches batches; !(batches = file.next_batches(match.types)).empty();) {
    file.refuse_misfits(match.types, [](size_t) { return ", and the model takes numbers here"; });
    const RowBatches shared(std::move_iterator(batches.begin()), std::move_iterator(batches.end()));
    HostRows rows(
        model, prepare_batches(shared, schema, model.request.preparation, match.columns, first_row),
        match.columns);
    writer.write(rows);
    first_row += rows.size();
  }
  return writer.commit();
}

}  // namespace ramet
