// Labels, weights and all else that a dataset has for each row.
#include <cmath>

#include "calls.h"
#include "common/log.h"
#include "common/text.h"
#include "data_handle.h"
#include "tables.h"

namespace ramet::compat {
namespace {

// Calls `visit` with the field's member of Targets, and LightGBM's type for it.
void visit_field(const char* given, const auto& visit) {
  const std::string_view name = trim(required(given, "field_name"));
  if (name == "label" || name == "target") return visit(&Targets::labels, kFloats);
  if (name == "weight" || name == "weights") return visit(&Targets::weights, kFloats);
  if (name == "init_score") return visit(&Targets::initial_scores, kDoubles);
  if (name == "group" || name == "query") return visit(&Targets::query_starts, kInts);
  if (name == "position") return visit(&Targets::positions, kInts);
  fail(ErrorKind::kArgument, "{} is not a field", in_quotes(name));
}

// LightGBM's clients count on it, where Ramet's own interfaces refuse such values.
void make_finite(std::vector<double>& values, double largest, const char* name) {
  if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return;
  log(LogLevel::kWarning, "{}: NaN counts as 0, and infinity as {}", name, largest);
  for (double& value : values) value = std::isnan(value) ? 0 : std::clamp(value, -largest, largest);
}

// Positions are any numbers for LightGBM, and count from 0 here.
void renumber(std::vector<double>& values) {
  std::map<double, size_t> numbers;
  for (double& value : values)
    value = static_cast<double>(numbers.emplace(value, numbers.size()).first->second);
}

void sum_up(std::vector<double>& sizes, size_t rows) {
  std::vector<double> starts{0};
  for (const double size : sizes) {
    if (size < 0) fail(ErrorKind::kData, "a query has {} rows", size);
    if (size > 0) starts.push_back(starts.back() + size);
  }
  if (starts.back() != static_cast<double>(rows))
    fail(ErrorKind::kData, "Sum of query counts ({}) differs from the length of #data ({})",
         starts.back(), rows);
  sizes = std::move(starts);
}

int set_field(DataHandle* handle, const char* name, FunctionRef<Table()> table) {
  return answer([&] {
    std::vector<double> values = cells_of(table());
    const size_t rows = required(handle, "handle")->rows();
    visit_field(name, [&]<typename Value>(std::vector<Value> Targets::*field, DataType type) {
      make_finite(values, type == kDoubles ? 1e300 : 1e38, name);
      if (std::is_same_v<Value, u32> && !values.empty()) sum_up(values, rows);
      if (std::is_same_v<Value, i32>) renumber(values);
      if (!std::is_same_v<Value, u32> && type != kDoubles && !values.empty() &&
          values.size() != rows)
        fail(ErrorKind::kData, "Length of {}s differs from the length of #data: {} for {}", name,
             values.size(), rows);
      Targets changed = handle->targets();
      (changed.*field).assign(values.begin(), values.end());
      changed.labels.resize(rows);
      // A dataset may hold any weights. A booster refuses those that it cannot use.
      std::vector<float> weights = std::exchange(changed.weights, {});
      check_targets(changed, rows);
      changed.weights = std::move(weights);
      handle->targets_to_change() = std::move(changed);
    });
  });
}

}  // namespace

LGBM_API int LGBM_DatasetSetField(DataHandle* handle, const char* name, const void* values,
                                  int count, int type) {
  return set_field(handle, name, [&] {
    return values == nullptr ? empty_table(1)
                             : matrix_table(matrix_of(values, type, count, 1, true));
  });
}

LGBM_API int LGBM_DatasetSetFieldFromArrow(DataHandle* handle, const char* name, int64_t count,
                                           ArrowArray* chunks, ArrowSchema* schema) {
  return set_field(handle, name, [&] { return table_of(count, chunks, schema); });
}

LGBM_API int LGBM_DatasetSetFieldFromArrowStream(DataHandle* handle, const char* name,
                                                 ArrowArrayStream* stream) {
  return set_field(handle, name, [&] { return table_of(stream); });
}

LGBM_API int LGBM_DatasetGetField(const DataHandle* handle, const char* name, int* count,
                                  const void** values, int* type) {
  return answer([&] {
    visit_field(name, [&](auto field, DataType own_type) {
      const auto& all = required(handle, "handle")->targets().*field;
      const bool is_narrowed = own_type == kFloats && sizeof(all[0]) == sizeof(double);
      const void* first = all.data();
      give(count, all.size());
      give(values, all.empty() ? nullptr : is_narrowed ? handle->float_labels().data() : first);
      give(type, own_type);
    });
  });
}

LGBM_API int LGBM_DatasetGetNumData(const DataHandle* handle, int* rows) {
  return answer([&] { give(rows, required(handle, "handle")->rows()); });
}

}  // namespace ramet::compat
