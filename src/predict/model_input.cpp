#include "predict/model_input.h"

#include "features/preparation.h"
#include "features/unseen_values.h"
#include "io/target_reader.h"

namespace ramet {

PandasLists::Given given_in(const Table& table, size_t column) {
  if (table.schema.column(column).is_frame_category) return PandasLists::Given::kFrameCategories;
  return table.holds_text(column) ? PandasLists::Given::kText : PandasLists::Given::kNumbers;
}

ModelInput::ModelInput(const CompiledModel& model, const Config& config)
    : model_(model), config_(config), lists_(model.request.model) {}

ModelInput::Reading ModelInput::reading_for(bool has_names,
                                            FunctionRef<PandasLists::Given(size_t)> given) const {
  const PandasLists::Assignment assignment =
      has_names && !config_.follows_lightgbm ? lists_.assign(given) : PandasLists::Assignment();
  if (assignment.empty()) return {model_.request.model.schema, model_.coder};
  const std::lock_guard lock(mutex_);
  auto found = listed_.find(assignment);
  if (found == listed_.end())
    found = listed_.try_emplace(assignment, lists_.schema_with(assignment)).first;
  return {found->second.schema, found->second.coder};
}

HostRows ModelInput::rows_of(Table table) const {
  const Request& request = model_.request;
  const InputSchema& known = request.model.schema;
  const bool has_names = table.schema.has_names();
  ColumnMatch match = match_features(table.schema, known, request.checks_shape);
  const Reading reading = reading_for(
      has_names, [&](size_t feature) { return given_in(table, match.columns[feature]); });
  match.keep_needed(known, request.needs(has_names && known.has_names()), table.source);
  table.columns = std::move(match.columns);
  const InputSchema given = std::move(table.schema);
  Progress progress;
  return rows_of(std::move(table), given, reading, progress);
}

HostRows ModelInput::rows_of(Table table, const InputSchema& given, Reading reading,
                             Progress& progress) const {
  const Request& request = model_.request;
  convert_to_known_types(table, given, reading.schema, config_, progress.date_orders);
  const size_t offsets =
      request.offset_feature ? table.columns[*request.offset_feature] : kNoColumn;
  table.batches = prepare_batches(std::move(table.batches), reading.schema, request.preparation,
                                  table.columns, progress.rows);
  if (!config_.follows_lightgbm)
    report_unseen_values(table, reading.schema, reading.coder, progress.reported_features);

  HostRows rows(model_, table.batches, table.columns, &reading.coder);
  if (offsets != kNoColumn) rows.set_offsets(TargetReader(table).finite_numbers(offsets, "offset"));
  progress.rows += rows.size();
  return rows;
}

}  // namespace ramet
