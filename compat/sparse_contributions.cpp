// SHAP values as one compressed matrix for each class, one after the other.
#include <cstdlib>

#include "prediction.h"
#include "tables.h"

namespace ramet::compat {
namespace {

// For each class, a list for each row or column.
using Lists = std::vector<std::vector<std::vector<std::pair<i32, double>>>>;

Lists contributions(const KeptPredictor& predictor, Table table, bool is_by_column) {
  constexpr size_t kValuesAtOnce = size_t{1} << 24;
  check_columns(predictor, table.schema.features);
  HostRows rows = predictor.batches.input().rows_of(std::move(table));
  const size_t width = predictor.batches.width();
  const size_t columns = width / predictor.model->outputs;
  const size_t step = std::max<size_t>(1, kValuesAtOnce / width);
  Lists lists(predictor.model->outputs, Lists::value_type(is_by_column ? columns : rows.size()));
  for (size_t first = 0; first < rows.size(); first += step) {
    std::vector<double> values(std::min(step, rows.size() - first) * width);
    predictor.batches.predict(rows, first, values.size() / width, values.data());
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t row = first + i / width;
      const size_t column = i % columns;
      if (values[i] != 0)
        lists[i % width / columns][is_by_column ? column : row].emplace_back(
            is_by_column ? row : column, values[i]);
    }
  }
  return lists;
}

using Array = std::unique_ptr<void, decltype(&std::free)>;

template <typename Item>
Array array_of(const auto& values) {
  Array array(std::calloc(values.size() + 1, sizeof(Item)), std::free);
  if (!array) throw std::bad_alloc();
  std::ranges::copy(values, static_cast<Item*>(array.get()));
  return array;
}

}  // namespace

LGBM_API int LGBM_BoosterPredictSparseOutput(BoosterHandle* handle, const void* starts,
                                             int start_type, const int32_t* indices,
                                             const void* values, int type, int64_t start_count,
                                             int64_t entries, int64_t extent, int kind, int first,
                                             int rounds, const char* parameters, int is_by_column,
                                             int64_t* counts, void** out_starts, void** out_indices,
                                             void** out_values) {
  return answer([&] {
    if (kind != PredictionRequest::kContributions || type > kDoubles)
      fail(ErrorKind::kArgument, "only contributions have a sparse form, in floats or doubles");
    const auto predictor = predictor_for(handle, {kind, first, rounds, parameters});
    Table table =
        table_of({starts, start_type, indices, values, type, start_count, entries, extent},
                 is_by_column != 0);
    Lists lists;
    run_with(predictor->config,
             [&] { lists = contributions(*predictor, std::move(table), is_by_column != 0); });

    std::vector<i64> all_starts;
    std::vector<i32> all_indices;
    std::vector<double> all_values;
    for (const auto& of_class : lists) {
      all_starts.push_back(0);
      for (const auto& list : of_class) {
        all_starts.push_back(all_starts.back() + std::ssize(list));
        for (const auto& [index, value] : list) {
          all_indices.push_back(index);
          all_values.push_back(value);
        }
      }
    }
    if (start_type == kInts && std::ranges::max(all_starts) > INT32_MAX)
      fail(ErrorKind::kData, "the result needs 64-bit starts");
    Array arrays[] = {start_type == kInts ? array_of<i32>(all_starts) : array_of<i64>(all_starts),
                      array_of<i32>(all_indices),
                      type == kFloats ? array_of<float>(all_values) : array_of<double>(all_values)};
    give(counts, all_values.size());
    counts[1] = std::ssize(all_starts);
    give(out_starts, arrays[0].release());
    give(out_indices, arrays[1].release());
    give(out_values, arrays[2].release());
  });
}

LGBM_API int LGBM_BoosterFreePredictSparse(void* starts, void* indices, void* values,
                                           int /*start_type*/, int /*type*/) {
  for (void* array : {starts, indices, values}) std::free(array);
  return 0;
}

}  // namespace ramet::compat
