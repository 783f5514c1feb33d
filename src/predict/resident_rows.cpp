#include "predict/resident_rows.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "io/feature_match.h"

namespace ramet {
DeviceColumn ResidentRows::find_margins(ocl::Launcher& launcher, const DeviceTable& table,
                                        const ColumnMatch& match) const {
  const MatrixView& margins = table.margins;
  if (margins.data == nullptr) {
    const std::optional<size_t> feature = model_.request.offset_feature;
    if (feature && match.columns[*feature] != kNoColumn)
      return {launcher, table.columns[match.columns[*feature]].view, table.rows, "the offsets"};
    model_.request.report_missing_offsets("the table");
    return {};
  }
  // Borrowing the others checks them.
  for (size_t output = 1; output < margins.columns; ++output)
    static_cast<void>(DeviceColumn(launcher, margins.column(output), table.rows, "margins"));
  return {launcher, margins.column(0), table.rows, "margins"};
}

ResidentRows::ResidentRows(const CompiledModel& model, ocl::Launcher& launcher)
    : model_(model),
      context_(launcher.context()),
      engine_(model, launcher),
      refusals_(launcher),
      fill_(launcher.kernel("columns.cl", "fill_cells")),
      rules_(launcher.upload(model.plan.rules)),
      keys_(launcher.upload(model.plan.keys)),
      offsets_(launcher.allocate(model.plan.features.size() * sizeof(i64))) {
  const CellPlan& plan = model.plan;
  const InputSchema& schema = model.request.model.schema;
  std::vector<FeatureTask> features;
  std::vector<DictionaryEntry> entries;
  for (size_t column = 0; column < plan.features.size(); ++column) {
    const size_t feature = plan.features[column];
    const u32 first = entries.size();
    const CategoryIndex* index = model.coder.index_for_numbers(feature);
    const bool is_coded = index != nullptr;
    if (is_coded) {
      for (const auto& [number, code] : index->numbers())
        entries.push_back({soft_key(double_bits(number)), double_bits(static_cast<double>(code))});
      const auto is_long = [](const std::string& word) {
        return !word.empty() && !exact_number(word);
      };
      if (std::ranges::any_of(schema.column(feature).dictionary->words, is_long)) {
        fail(ErrorKind::kData,
             "the ids of {} are too long to be looked up on a device; use hash_feature",
             in_quotes(schema.feature_name(feature)));
      }
    }
    std::ranges::sort(entries.begin() + first, entries.end(), {}, &DictionaryEntry::key);
    features.push_back({plan.first_rules[column], plan.first_rules[column + 1], first,
                        static_cast<u32>(entries.size()), is_coded ? 1U : 0U,
                        schema.preparation.is_hashed(feature) ? 1U : 0U});
  }
  features_ = launcher.upload(features);
  entries_ = launcher.upload(entries);
}

std::vector<DeviceColumn> ResidentRows::find_columns(ocl::Launcher& launcher,
                                                     const DeviceTable& table,
                                                     const ColumnMatch& match) const {
  const InputSchema& schema = model_.request.model.schema;
  const std::vector<size_t>& places = match.columns;
  std::vector<DeviceColumn> columns;
  for (const u32 feature : model_.plan.features) {
    DeviceColumn& column = columns.emplace_back();
    if (places[feature] == kNoColumn) continue;
    const SourceColumn& source = table.columns[places[feature]];
    const std::string name = "the feature " + in_quotes(schema.feature_name(feature));
    if (source.dictionary ||
        (is_text_type(source.view.type) && !schema.preparation.is_hashed(feature))) {
      fail(ErrorKind::kData,
           "{}: on a device, only hashed features can be text, and no column can have a "
           "dictionary; pass the model's codes",
           name);
    }
    column = {launcher, source.view, table.rows, name};
  }
  return columns;
}

void ResidentRows::fill_cells(ocl::Launcher& launcher, std::span<const DeviceColumn> columns,
                              size_t first, u32 rows) const {
  const Preparation& preparation = model_.request.preparation;
  for (u32 begin = 0, end = 0; begin < columns.size(); begin = end) {
    const DeviceColumn& column = columns[begin];
    while (end < columns.size() && columns[end].lies_like(column)) ++end;
    ColumnShape shape = column.shape_from(first);
    shape.offset -= column.shape.offset;
    launcher.run(fill_, ceil_div(rows, kLanes), column.values, column.bytes, column.validity, shape,
                 offsets_, begin, end, features_, rules_, keys_, entries_, preparation.hashing(),
                 preparation.sentinel(), rows, blocks_, static_cast<u32>(model_.plan.block_bytes),
                 refusals_.buffer());
  }
}

void ResidentRows::run(ocl::Launcher& launcher, const DeviceTable& table) {
  const Request& request = model_.request;
  const size_t width = request.width();
  const InputSchema given = schema_of(table.columns);
  const InputSchema& known = request.model.schema;
  ColumnMatch match = match_features(given, known, request.checks_shape);
  match.keep_needed(known, request.needs(given.has_names() && known.has_names()), "the table");
  const std::vector<DeviceColumn> columns = find_columns(launcher, table, match);
  const DeviceColumn margins = find_margins(launcher, table, match);
  const DeviceArray results(launcher, table.results, table.rows * width, sizeof(double));
  std::vector<i64> offsets(columns.size());
  std::ranges::transform(columns, offsets.begin(),
                         [](const auto& column) { return column.shape.offset; });
  launcher.write(offsets_, 0, std::as_bytes(std::span(offsets)));

  const size_t step = std::min(engine_.rows_per_pass(), round_up(table.rows, kLanes));
  launcher.reserve(blocks_, step / kLanes * model_.plan.block_bytes);
  for (size_t first = 0; first < table.rows; first += step) {
    const u32 rows = std::min(step, table.rows - first);
    const u64 first_result = results.first + first * width;
    fill_cells(launcher, columns, first, rows);
    if (!request.preparation.hashed.empty()) refusals_.check(launcher, first);
    engine_.run(launcher, {blocks_, rows, margins, first, table.margins.column_stride,
                           results.buffer, first_result, scratch_});
  }
  launcher.finish();
}

}  // namespace ramet
