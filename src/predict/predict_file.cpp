#include "predict/predict_file.h"

#include <numeric>

#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/output_checks.h"
#include "common/text.h"
#include "dataset/binary_dataset.h"
#include "io/parquet/parquet_file.h"
#include "io/parquet/parquet_table.h"
#include "io/text/column_match.h"
#include "io/text/side_files.h"
#include "predict/binned_rows.h"
#include "predict/id_columns.h"
#include "predict/result_table.h"

namespace ramet {
namespace {

ResultTable::Texts rows_among(const ResultTable::Texts& texts, size_t first, size_t count) {
  ResultTable::Texts part;
  for (const auto& column : texts)
    part.emplace_back(column.data() + first, column.data() + first + count);
  return part;
}

class ResultWriter {
 public:
  ResultWriter(const Predictor& predictor, const Config& config)
      : predictor_(predictor), config_(config) {
    if (!config.base_margin.empty()) margins_ = read_scores_file(config.base_margin, margin_rows_);
  }

  // Before any rows.
  void start(std::vector<std::string> id_names) {
    const Request& request = predictor_.compiled().request;
    table_.emplace(request.model, request.output, predictor_.width(), std::move(id_names), config_);
  }

  void write(HostRows& rows, const ResultTable::Texts& ids) {
    constexpr size_t kValuesAtOnce = size_t{8} << 20;
    if (!config_.base_margin.empty()) rows.margins = margins_of_next(rows.size());
    if (rows_ == 0 && rows.margins.data == nullptr)
      predictor_.compiled().request.report_missing_offsets(config_.data);
    const size_t width = predictor_.width();
    const size_t step =
        round_up(kValuesAtOnce / (width + 1) + 1,
                 width * kLanes > kValuesAtOnce ? size_t{kShapLanes} : size_t{kLanes});
    for (size_t first = 0; first < rows.size(); first += step) {
      const size_t count = std::min(step, rows.size() - first);
      results_.resize(count * width);
      predictor_.predict(rows, first, count, results_.data());
      table_.value().write_rows(results_, rows_among(ids, first, count));
    }
    rows_ += rows.size();
  }

  size_t commit() {
    if (rows_ == 0) fail(ErrorKind::kData, "{} has no rows", config_.data);
    if (rows_ < margin_rows_) refuse_margins();
    table_.value().commit();
    return rows_;
  }

 private:
  [[noreturn]] void refuse_margins() const {
    fail(ErrorKind::kData, "{} must have a line for each row of {}, with {} values",
         config_.base_margin, config_.data, predictor_.compiled().request.outputs());
  }

  MatrixView margins_of_next(size_t rows) const {
    const size_t columns = margins_.size() / std::max<size_t>(margin_rows_, 1);
    if (rows_ + rows > margin_rows_ || !predictor_.compiled().request.model.takes_offsets(columns))
      refuse_margins();
    const auto column_stride = static_cast<i64>(columns == 1 ? 0 : margin_rows_ * sizeof(double));
    return {&margins_[rows_], kFloat64, rows, columns, sizeof(double), column_stride};
  }

  const Predictor& predictor_;
  const Config& config_;
  std::optional<ResultTable> table_;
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
  ColumnMatch match = match_columns(layout, config.data, known, config, false);
  // With a label, an empty row is a spreadsheet's filler. Without, it may be one of missing values.
  if (std::exchange(match.labels, {}).empty()) file.keep_empty_rows();

  const bool has_names = !layout.names.empty();
  const ModelInput::Reading reading = predictor.input().reading_for(has_names, [&](size_t feature) {
    const size_t column = match.columns[feature];
    const bool is_text =
        column != kNoColumn && layout.heads[column].numbers < layout.heads[column].present();
    return is_text ? PandasLists::Given::kText : PandasLists::Given::kNumbers;
  });
  const IdColumns ids(layout, match, known, config);
  writer.start(ids.names);
  match.keep_needed(known, request.needs(has_names && known.has_names()), config.data);
  std::vector<CellType> types = prepare_to_read(file, reading.schema, match, config);
  ids.add_to(layout, types);

  ModelInput::Progress progress;
  size_t empty_rows = 0;
  for (TextBatches batches; !(batches = file.next_batches(types)).empty();) {
    file.refuse_misfits(types, [](size_t) { return ", and the model takes numbers here"; });
    for (const auto& batch : batches) empty_rows += batch->empty_rows;
    Table table;
    table.columns = match.columns;
    file.fill(table, std::move(batches));
    const ResultTable::Texts cells = cells_of(table, ids.columns);
    HostRows rows = predictor.input().rows_of(std::move(table), {}, reading, progress);
    writer.write(rows, cells);
  }
  if (empty_rows > 0) {
    log(LogLevel::kWarning, "{} has {} empty rows, which get the prediction for missing values",
        config.data, empty_rows);
  }
}

void predict_parquet(const Predictor& predictor, const Config& config, ResultWriter& writer) {
  const Request& request = predictor.compiled().request;
  const InputSchema& known = request.model.schema;
  ParquetFile file(config.data);
  const TextLayout layout = layout_of_header(file.names());
  ColumnMatch match = match_columns(layout, config.data, known, config, false);
  const ModelInput::Reading reading = predictor.input().reading_for(true, [&](size_t feature) {
    const size_t column = match.columns[feature];
    const PandasLists::Given given = given_in(file.outline(), column);
    return given == PandasLists::Given::kNumbers && file.holds_text(column)
               ? PandasLists::Given::kText
               : given;
  });
  const IdColumns ids(layout, match, known, config);
  writer.start(ids.names);
  match.keep_needed(known, request.needs(known.has_names()), config.data);

  std::vector<size_t> copies(ids.columns.size());
  std::iota(copies.begin(), copies.end(), layout.columns);
  ModelInput::Progress progress;
  file.for_each_chunk(
      {0, file.rows(), columns_in_use(match.columns, {}), ids.columns}, [&](Table table) {
        const ResultTable::Texts cells = cells_of(table, copies);
        table.columns = match.columns;
        const InputSchema given = std::move(table.schema);
        HostRows rows = predictor.input().rows_of(std::move(table), given, reading, progress);
        writer.write(rows, cells);
      });
}

}  // namespace

size_t predict_file(const Predictor& predictor, const Config& config) {
  check_outputs({{"output_result", config.output_result}}, {config.data, config.base_margin});
  ResultWriter writer(predictor, config);
  if (is_binary_dataset(config.data)) {
    const Dataset data = load_binary_dataset(config.data);
    HostRows rows = binned_rows(predictor.compiled(), data);
    if (config.output_format != "plain" &&
        (!config.id_column.empty() || !data.binning->schema.id_features().empty()))
      alert("{} is a binary dataset, which does not keep the ids", config.data);
    writer.start({});
    writer.write(rows, {});
  } else if (is_parquet(config.data)) {
    predict_parquet(predictor, config, writer);
  } else {
    predict_text_file(predictor, config, writer);
  }
  return writer.commit();
}

void write_predictions(const Model& model, std::span<const double> predictions,
                       const Config& config) {
  const auto [names, ids] = read_ids(model.schema, config);
  const size_t rows = predictions.size() / model.outputs;
  if (!ids.empty() && ids[0].size() != rows)
    fail(ErrorKind::kData, "{} has changed since it was read", config.data);
  ResultTable table(model, Output::kPredictions, model.outputs, names, config);
  table.write_rows(predictions, ids);
  table.commit();
}

}  // namespace ramet
