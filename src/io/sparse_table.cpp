#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "io/memory_table.h"

namespace ramet {
namespace {

constexpr size_t kBatchRows = 2048;

class SparseBatch final : public RowBatch {
 public:
  size_t rows() const override { return entries.starts.size() - 1; }
  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    for (double& value : values) {
      const size_t at = find_entry(entries.starts, entries.columns, first++, column);
      value = at == kNoColumn ? 0 : entries.values[at];
    }
  }
  bool is_sparse() const override { return true; }
  void read_sparse(SparseRows& rows) const override { rows = entries; }

  SparseRows entries;
};

using Entry = std::pair<u32, double>;

// Visits the entries of one compressed row or column.
template <typename Visit>
void for_each_entry(const SparseView& sparse, size_t line, const Visit& visit) {
  const auto position = [&](const ColumnView& list, size_t at, size_t least, size_t end) {
    const Integer found = integer_of(list.raw(at), list.type);
    if (found.is_negative || found.magnitude < least || found.magnitude >= end) {
      fail(ErrorKind::kData, "{} {} of the sparse matrix: {} is out of range",
           sparse.is_by_column ? "column" : "row", line,
           &list == &sparse.starts ? "its start or end" : "an index");
    }
    return found.magnitude;
  };
  const size_t begin = position(sparse.starts, line, 0, sparse.entries + 1);
  const size_t end = position(sparse.starts, line + 1, begin, sparse.entries + 1);
  for (size_t at = begin; at < end; ++at) {
    const size_t extent = sparse.is_by_column ? sparse.rows : sparse.columns;
    const bool may_skip = sparse.is_lenient && !sparse.is_by_column;
    const size_t index = position(sparse.indices, at, 0, may_skip ? SIZE_MAX : extent);
    if (index < extent)
      visit(index, double_from_bits(double_bits_of(sparse.values.raw(at), sparse.values.type)));
  }
}

struct Transpose {
  explicit Transpose(const SparseView& sparse) : ends(sparse.rows) {
    for (size_t column = 0; column < sparse.columns; ++column)
      for_each_entry(sparse, column, [&](size_t row, double) { ++ends[row]; });
    size_t total = 0;
    for (size_t& end : ends) total += std::exchange(end, total);
    entries.resize(total);
    for (size_t column = 0; column < sparse.columns; ++column) {
      for_each_entry(sparse, column, [&](size_t row, double value) {
        entries[ends[row]++] = {column, value};
      });
    }
  }
  std::span<const Entry> row(size_t index) const {
    return {entries.data() + (index == 0 ? 0 : ends[index - 1]), entries.data() + ends[index]};
  }

  std::vector<size_t> ends;
  std::vector<Entry> entries;
};

void add_row(std::vector<Entry>& row, size_t number, bool is_lenient, SparseRows& rows) {
  if (!std::ranges::is_sorted(row, {}, &Entry::first))
    std::ranges::stable_sort(row, {}, &Entry::first);
  if (is_lenient) {
    const auto same_column = [](const Entry& a, const Entry& b) { return a.first == b.first; };
    row.erase(row.begin(), std::unique(row.rbegin(), row.rend(), same_column).base());
  }
  const auto repeated = std::ranges::adjacent_find(row, {}, &Entry::first);
  if (repeated != row.end()) {
    fail(ErrorKind::kData, "row {} of the sparse matrix has two entries for column {}", number,
         repeated->first);
  }
  for (const auto& [column, value] : row) {
    rows.columns.push_back(column);
    rows.values.push_back(value);
  }
  if (rows.columns.size() >> 32 != 0)
    fail(ErrorKind::kData, "{} rows may have at most 2^32 entries", kBatchRows);
  rows.starts.push_back(rows.columns.size());
}

}  // namespace

Table sparse_table(const SparseView& sparse) {
  Table table = empty_table(sparse.columns);
  const auto transpose = sparse.is_by_column ? std::make_unique<Transpose>(sparse) : nullptr;
  table.batches.resize(ceil_div(sparse.rows, kBatchRows));
  parallel_ranges(sparse.rows, kBatchRows, [&](size_t begin, size_t end) {
    auto batch = std::make_shared<SparseBatch>();
    std::vector<Entry> entries;
    for (size_t row = begin; row < end; ++row) {
      entries.clear();
      if (transpose) {
        entries.assign(transpose->row(row).begin(), transpose->row(row).end());
      } else {
        for_each_entry(sparse, row,
                       [&](size_t column, double value) { entries.emplace_back(column, value); });
      }
      add_row(entries, row, sparse.is_lenient, batch->entries);
    }
    batch->entries.columns.shrink_to_fit();
    batch->entries.values.shrink_to_fit();
    table.batches[begin / kBatchRows] = std::move(batch);
  });
  return table;
}

}  // namespace ramet
