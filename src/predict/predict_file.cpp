#include "predict/predict_file.h"

#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/output_checks.h"
#include "common/text.h"
#include "dataset/binary_dataset.h"
#include "io/column_choice.h"
#include "io/conversion.h"
#include "io/text/column_match.h"
#include "io/text/side_files.h"
#include "predict/binned_rows.h"
#include "predict/result_table.h"

namespace ramet {
namespace {

class ResultWriter {
 public:
  ResultWriter(const Predictor& predictor, const Config& config)
      : predictor_(predictor), config_(config), file_(config.output_result) {
    if (!config.base_margin.empty()) margins_ = read_scores_file(config.base_margin, margin_rows_);
  }

  // Before any rows.
  void start(std::vector<std::string> id_names) {
    const Request& request = predictor_.compiled().request;
    const bool has_ids = !config_.id_column.empty() || !request.model.schema.id_features().empty();
    const bool is_csv =
        config_.output_format == "csv" || (config_.output_format == "auto" && has_ids);
    table_.emplace(request.model, request.output, is_csv, std::move(id_names))
        .write_header(predictor_.width(), file_);
  }

  void write(HostRows& rows, std::span<const std::string> ids) {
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
      table_.value().write_rows(results_, width, ids.empty() ? ids : ids.subspan(first), file_);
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
  std::optional<ResultTable> table_;
  size_t rows_ = 0;
  size_t margin_rows_ = 0;
  std::vector<double> margins_;
  std::vector<double> results_;
};

// The columns of the file that are copied into the results: those that `id_column` names, or else
// the model's.
struct IdColumns {
  IdColumns(const TextLayout& layout, const ColumnMatch& match, const InputSchema& known,
            const Config& config) {
    if (config.output_format == "plain") return;
    if (config.id_column.starts_with("name:") && !layout.names.empty()) {
      columns = choose_columns("id_column", config.id_column, layout.columns, layout.names);
      for (const size_t column : columns) names.push_back(layout.names[column]);
      return;
    }
    for (const size_t feature :
         config.id_column.empty()
             ? known.id_features()
             : choose_columns("id_column", config.id_column, known.features, known.feature_names)) {
      if (match.columns[feature] == kNoColumn) {
        alert("{} has no column for the id {}", config.data,
              in_quotes(known.feature_name(feature)));
        continue;
      }
      columns.push_back(match.columns[feature]);
      names.push_back(known.feature_name(feature));
    }
  }

  std::vector<std::string> cells_of(const Table& table) const {
    std::vector<std::string> cells(columns.empty() ? 0 : table.rows());
    for (const size_t column : columns) {
      auto next = cells.begin();
      for (const auto& batch : table.batches)
        for_each_word(*batch, column, [&](std::string_view id) { *next++ += id_cell(id); });
    }
    return cells;
  }

  std::vector<size_t> columns;
  std::vector<std::string> names;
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
  const IdColumns ids(layout, match, known, config);
  writer.start(ids.names);
  match.keep_needed(known, request.needs(has_names && known.has_names()), config.data);
  std::vector<CellType> types = prepare_to_read(file, reading.schema, match, config);
  for (const size_t column : ids.columns) {
    if (!layout.is_libsvm && types[column] == CellType::kSkipped) types[column] = CellType::kText;
  }

  ModelInput::Progress progress;
  size_t empty_rows = 0;
  for (TextBatches batches; !(batches = file.next_batches(types)).empty();) {
    file.refuse_misfits(types, [](size_t) { return ", and the model takes numbers here"; });
    for (const auto& batch : batches) empty_rows += batch->empty_rows;
    Table table;
    table.columns = match.columns;
    file.fill(table, std::move(batches));
    const std::vector<std::string> cells = ids.cells_of(table);
    HostRows rows = predictor.input().rows_of(std::move(table), {}, reading, progress);
    writer.write(rows, cells);
  }
  if (empty_rows > 0) {
    log(LogLevel::kWarning, "{} has {} empty rows, which get the prediction for missing values",
        config.data, empty_rows);
  }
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
  } else {
    predict_text_file(predictor, config, writer);
  }
  return writer.commit();
}

}  // namespace ramet
