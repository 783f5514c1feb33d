#include "dataset/fields.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/parallel.h"
#include "io/target_reader.h"

namespace ramet {
namespace {

// Column after column.
template <typename Value>
std::vector<Value> copy_values(const MatrixView& matrix) {
  std::vector<Value> values = large_vector<Value>(matrix.rows * matrix.columns);
  for (size_t column = 0; column < matrix.columns; ++column) {
    parallel_ranges(matrix.rows, 8192, [&](size_t begin, size_t end) {
      std::vector<double> cells(end - begin);
      matrix.column(column).read(begin, cells);
      for (size_t i = 0; i < cells.size(); ++i) {
        if (std::is_integral_v<Value> &&
            !(cells[i] >= 0 && cells[i] <= kMostRows && cells[i] == std::floor(cells[i])))
          fail(ErrorKind::kData, "row {}: {} is not a whole number from 0 to {}", begin + i,
               cells[i], kMostRows);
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
void replace(Targets& targets, size_t rows, Values Targets::*field, Values values,
             size_t label_width = 1) {
  Targets checked;
  checked.label_width = label_width;
  checked.*field = std::move(values);
  check_targets(checked, rows);
  targets.*field = std::move(checked.*field);
}

// Offsets come on top of an earlier model's predictions.
std::vector<double> with_earlier_scores(std::vector<double> offsets, size_t rows,
                                        std::vector<double> earlier) {
  if (offsets.empty() || earlier.empty()) return offsets.empty() ? earlier : offsets;
  if (offsets.size() != earlier.size() && offsets.size() != rows)
    fail(ErrorKind::kArgument, "the initial scores do not match the outputs of the earlier model");
  for (size_t i = 0; i < earlier.size(); ++i) earlier[i] += offsets[i % offsets.size()];
  return earlier;
}

}  // namespace

void set_field(Targets& targets, const InputSchema& schema, size_t rows, Field field,
               const MatrixView& values) {
  const bool fits = values.rows == rows || (field == Field::kQuerySize && values.rows < rows);
  const bool may_be_wide = field == Field::kInitialScore || field == Field::kLabel;
  const bool is_narrow = values.columns == 1 || (may_be_wide && values.columns > 0);
  if (values.rows != 0 && !(fits && is_narrow)) {
    fail(ErrorKind::kArgument,
         "values of {} rows and {} columns do not suit this field of a dataset of {} rows",
         values.rows, values.columns, rows);
  }
  switch (field) {
    case Field::kLabel: {
      const size_t width = values.rows == 0 ? 1 : values.columns;
      replace(targets, rows, &Targets::labels, copy_values<double>(values), width);
      targets.label_width = width;
      return mark_positive_class(schema, targets);
    }
    case Field::kEvent: return replace(targets, rows, &Targets::events, copy_values<float>(values));
    case Field::kWeight:
      return replace(targets, rows, &Targets::weights, copy_values<float>(values));
    case Field::kInitialScore:
      return replace(
          targets, rows, &Targets::initial_scores,
          with_earlier_scores(copy_values<double>(values), rows, targets.earlier_scores));
    case Field::kQuerySize:
      return replace(targets, rows, &Targets::query_starts, query_starts_of(values));
    case Field::kPosition:
      return replace(targets, rows, &Targets::positions, copy_values<i32>(values));
  }
}

std::vector<double> field_values(const Targets& targets, Field field) {
  const auto doubles = [](const auto& values) {
    return std::vector<double>(values.begin(), values.end());
  };
  if (field == Field::kLabel) return doubles(targets.labels);
  if (field == Field::kEvent) return doubles(targets.events);
  if (field == Field::kWeight) return doubles(targets.weights);
  if (field == Field::kInitialScore) return targets.initial_scores;
  if (field == Field::kPosition) return doubles(targets.positions);
  std::vector<double> sizes(targets.queries());
  for (size_t query = 0; query < sizes.size(); ++query) sizes[query] = targets.query_size(query);
  return sizes;
}

RowSet subset_of(const RowSet& whole, const MatrixView& rows, Collective& collective) {
  if (!collective.any(rows.rows > 0) || rows.columns != 1)
    fail(ErrorKind::kArgument, "a subset needs one column of row numbers, and at least one row");
  std::vector<u32> chosen = copy_values<u32>(rows);
  if (!std::ranges::is_sorted(chosen) || (!chosen.empty() && chosen.back() >= whole.size()))
    fail(ErrorKind::kArgument, "the rows of a subset must be in order, and below {}", whole.size());
  for (u32& row : chosen) row = whole[row];
  return {whole.data(), std::move(chosen), collective};
}

}  // namespace ramet
