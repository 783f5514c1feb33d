#include <cmath>
#include <limits>

#include "c_api/boundary.h"
#include "common/parallel.h"

namespace ramet {
namespace {

// Column after column.
template <typename Value>
std::vector<Value> copy_values(const MatrixView& matrix) {
  std::vector<Value> values(matrix.rows * matrix.columns);
  for (size_t column = 0; column < matrix.columns; ++column) {
    parallel_ranges(matrix.rows, 8192, [&](size_t begin, size_t end) {
      std::vector<double> cells(end - begin);
      matrix.read_column(column, begin, cells);
      for (size_t i = 0; i < cells.size(); ++i) {
        const bool is_count =
            cells[i] >= 0 && cells[i] <= kMostRows && cells[i] == std::floor(cells[i]);
        if (std::is_integral_v<Value> && !is_count) {
          fail(ErrorKind::kData, "row {}: {} is not a whole number from 0 to {}", begin + i,
               cells[i], kMostRows);
        }
        values[column * matrix.rows + begin + i] = static_cast<Value>(cells[i]);
      }
    });
  }
  return values;
}

std::vector<u32> query_starts_of(const MatrixView& sizes) {
  std::vector<u32> starts;
  size_t total = 0;
  if (sizes.rows > 0) starts.push_back(0);
  for (const u32 size : copy_values<u32>(sizes))
    starts.push_back(std::min(total += size, kMostRows + 1));
  return starts;
}

template <typename Values>
void replace(Dataset& data, Values Targets::*field, Values values) {
  Targets checked;
  checked.*field = std::move(values);
  check_targets(checked, data.rows);
  data.targets.*field = std::move(checked.*field);
}

void set_field(Dataset& data, ramet_field field, const MatrixView& values) {
  const bool fits =
      values.rows == data.rows || (field == RAMET_FIELD_QUERY_SIZE && values.rows < data.rows);
  const bool is_narrow =
      values.columns == 1 || (field == RAMET_FIELD_INITIAL_SCORE && values.columns > 0);
  if (values.rows != 0 && !(fits && is_narrow)) {
    fail(ErrorKind::kArgument,
         "values of {} rows and {} columns do not suit this field of a dataset of {} rows",
         values.rows, values.columns, data.rows);
  }
  switch (field) {
    case RAMET_FIELD_LABEL: return replace(data, &Targets::labels, copy_values<float>(values));
    case RAMET_FIELD_WEIGHT: return replace(data, &Targets::weights, copy_values<float>(values));
    case RAMET_FIELD_INITIAL_SCORE:
      return replace(data, &Targets::initial_scores, copy_values<double>(values));
    case RAMET_FIELD_QUERY_SIZE:
      return replace(data, &Targets::query_starts, query_starts_of(values));
    case RAMET_FIELD_POSITION: return replace(data, &Targets::positions, copy_values<i32>(values));
    default: fail(ErrorKind::kArgument, "{} is not a field", field);
  }
}

}  // namespace
}  // namespace ramet

ramet_status ramet_dataset_from_matrix(const ramet_matrix* features, const char* parameters,
                                       const ramet_dataset* reference, ramet_dataset** dataset) {
  return ramet::call(parameters, [&](const ramet::Config& config) {
    ramet::required(dataset, "dataset");
    const ramet::MatrixView matrix = ramet::view_of(features, "features");
    // A validation set takes its columns' roles from the reference.
    ramet::Table table =
        ramet::matrix_table(matrix, reference == nullptr ? config : ramet::Config());
    *dataset = new ramet_dataset{std::make_shared<ramet::Dataset>(ramet::build_dataset(
        std::move(table), config, reference == nullptr ? nullptr : reference->data->binning))};
  });
}

ramet_status ramet_dataset_set_field(ramet_dataset* dataset, ramet_field field,
                                     const ramet_matrix* values) {
  return ramet::call(nullptr, [&](const ramet::Config&) {
    if (ramet::required(dataset, "dataset")->data.use_count() > 1) {
      ramet::fail(ramet::ErrorKind::kArgument, "the dataset is in use by a trainer");
    }
    ramet::set_field(*dataset->data, field, ramet::view_of(values, "values"));
  });
}

void ramet_dataset_free(ramet_dataset* dataset) { delete dataset; }
