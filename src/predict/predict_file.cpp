#include "predict/predict_file.h"

#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/output_checks.h"
#include "common/text.h"
#include "dataset/binary_dataset.h"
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
    if (rows_ == 0 && rows.margins.data == nullptr)
      predictor_.compiled().request.report_missing_offsets(config_.data);
    const size_t width = predictor_.width();
    const size_t step = round_up(kValuesAtOnce / (width + 1) + 1, kLanes);
    for (size_t first = 0; first < rows.size(); first += step) {
      const size_t count = std::min(step, rows.size() - first);
      results_.resize(count * width);
      predictor_.predict(rows, first, count, results_.data());
      write_predictions(results_, width, file_);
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

void predict_text_file(const Predictor& predictor, const Config& config, ResultWriter& writer) {
  const Request& request = predictor.compiled().request;
  const InputSchema& known = request.model.schema;
  TextFile file(config.data, config, &known);
  const TextLayout& layout = file.layout();
  ColumnMatch match = match_columns(file, known, config, false);
  // With a label, an empty row is a spreadsheet's filler. Without, it may be one of missing values.
  if (std::exchange(match.labels, {}).empty()) file.keep_empty_rows();

  const bool has_names = !layout.names.empty();
  const ModelInput::Reading reading = predictor.input().reading_for(has_names, [&](size_t feature) {
    const size_t column = match.columns[feature];
    const bool is_text =
        column != kNoColumn && layout.heads[column].numbers < layout.heads[column].present();
    return is_text ? PandasLists::Given::kText : PandasLists::Given::kNumbers;
  });
  match.keep_needed(known, request.needs(has_names && known.has_names()), config.data);
  const std::vector<CellType> types = prepare_to_read(file, reading.schema, match, config);

  ModelInput::Progress progress;
  size_t empty_rows = 0;
  for (TextBatches batches; !(batches = file.next_batches(types)).empty();) {
    file.refuse_misfits(types, [](size_t) { return ", and the model takes numbers here"; });
    for (const auto& batch : batches) empty_rows += batch->empty_rows;
    Table table;
    table.columns = match.columns;
    file.fill(table, std::move(batches));
    HostRows rows = predictor.input().rows_of(std::move(table), {}, reading, progress);
    writer.write(rows);
  }
  if (empty_rows > 0) {
    log(LogLevel::kWarning, "{} has {} empty rows, which get the prediction for missing values",
        config.data, empty_rows);
  }
}

}  // namespace

void write_predictions(std::span<const double> values, size_t width, OutputFile& file) {
  const size_t rows = width == 0 ? 0 : values.size() / width;
  std::vector<std::string> texts(ceil_div(rows, kLanes));
  parallel_ranges(rows, kLanes, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row)
      texts[begin / kLanes] += join_numbers(values.subspan(row * width, width), '\t') + '\n';
  });
  for (const std::string& text : texts) file.write(text);
}

size_t predict_file(const Predictor& predictor, const Config& config) {
  check_outputs({{"output_result", config.output_result}}, {config.data, config.base_margin});
  ResultWriter writer(predictor, config);
  if (is_binary_dataset(config.data)) {
    const Dataset data = load_binary_dataset(config.data);
    HostRows rows = binned_rows(predictor.compiled(), data);
    writer.write(rows);
  } else {
    predict_text_file(predictor, config, writer);
  }
  return writer.commit();
}

}  // namespace ramet
