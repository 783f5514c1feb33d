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
  return first_column_of(launcher, margins, "margins");
}

ResidentRows::ResidentRows(const CompiledModel& model, ocl::Launcher& launcher)
    : model_(model),
      context_(launcher.context()),
      engine_(model, launcher),
      features_(launcher, model.request.model.schema, model.request.preparation, &model.coder,
                model.plan.features),
      fill_(launcher.kernel("columns.cl", "fill_cells")),
      first_rules_(launcher.upload(model.plan.first_rules)),
      rules_(launcher.upload(model.plan.rules)),
      keys_(launcher.upload(model.plan.keys)) {}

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

void ResidentRows::fill_cells(ocl::Launcher& launcher, size_t first, u32 rows) const {
  constexpr size_t kGroupsPerUnit = 4;
  const size_t blocks = ceil_div(rows, kLanes);
  for (const DeviceFeatures::Run run : features_.runs()) {
    // With few rows, the features are shared out too.
    const u32 count = run.end - run.begin;
    const u32 step =
        ceil_div(count, ceil_div(kGroupsPerUnit * launcher.device().compute_units, blocks));
    features_.launch(launcher, fill_, blocks * ceil_div(count, step), run, run.begin, run.end, step,
                     first_rules_, rules_, keys_, u64{first}, rows, blocks_,
                     static_cast<u32>(model_.plan.block_bytes));
  }
}

void ResidentRows::run(ocl::Launcher& launcher, const DeviceTable& table) {
  const Request& request = model_.request;
  const size_t width = request.width();
  const InputSchema given = schema_of(table.columns);
  const InputSchema& known = request.model.schema;
  ColumnMatch match = match_features(given, known, request.checks_shape);
  match.keep_needed(known, request.needs(given.has_names() && known.has_names()), "the table");
  features_.set_columns(launcher, find_columns(launcher, table, match));
  const DeviceColumn margins = find_margins(launcher, table, match);
  const DeviceArray results(launcher, table.results, table.rows * width, sizeof(double));

  const size_t step = std::min(engine_.rows_per_pass(), round_up(table.rows, kLanes));
  launcher.reserve(blocks_, step / kLanes * model_.plan.block_bytes);
  for (size_t first = 0; first < table.rows; first += step) {
    const u32 rows = std::min(step, table.rows - first);
    const u64 first_result = results.first + first * width;
    fill_cells(launcher, first, rows);
    engine_.run(launcher, {blocks_, rows, margins, first, table.margins.column_stride,
                           results.buffer, first_result, scratch_});
  }
  features_.check_hashing(launcher);
  launcher.finish();
}

}  // namespace ramet
