#include "dataset/source_columns.h"

#include "common/parallel.h"

namespace ramet {
namespace {

HostBuffer<double> read_dates(const Table& table, size_t column, bool is_on_disk) {
  const std::vector<size_t> starts = table.first_rows();
  HostBuffer<double> dates(starts.back(), is_on_disk);
  parallel_for(table.batches.size(), [&](size_t i) {
    table.batches[i]->read_numbers(column, 0,
                                   {dates.data() + starts[i], starts[i + 1] - starts[i]});
  });
  return dates;
}

TokenLists read_tokens(const Table& table, size_t column, bool is_on_disk) {
  const std::vector<size_t> starts = table.first_rows();
  std::vector<std::shared_ptr<const TokenLists>> parts(table.batches.size());
  parallel_for(parts.size(), [&](size_t i) { parts[i] = table.batches[i]->tokens(column); });
  const auto tokens_of = [&](size_t row) {
    const size_t part = std::ranges::upper_bound(starts, row) - starts.begin() - 1;
    return (*parts[part])[row - starts[part]];
  };
  return collect_tokens(starts.back(), tokens_of, is_on_disk);
}

}  // namespace

SourceColumns SourceColumns::of(const Table& table, const InputSchema& schema, bool is_on_disk) {
  SourceColumns sources;
  for (const auto& [feature, input] : schema.columns) {
    const size_t column = table.columns[feature];
    if (column == kNoColumn || input.role != ColumnRole::kFeature) continue;
    if (input.holds_dates())
      sources.dates[feature] =
          std::make_shared<HostBuffer<double>>(read_dates(table, column, is_on_disk));
    if (input.content == ColumnContent::kFreeText)
      sources.texts[feature] = std::make_shared<TokenLists>(read_tokens(table, column, is_on_disk));
  }
  return sources;
}

SourceColumns SourceColumns::pick(std::span<const u32> rows) const {
  SourceColumns picked;
  for (const auto& [feature, all] : dates) {
    const auto some = std::make_shared<HostBuffer<double>>(rows.size(), all->is_on_disk());
    for (size_t i = 0; i < rows.size(); ++i) (*some)[i] = (*all)[rows[i]];
    picked.dates[feature] = some;
  }
  for (const auto& entry : texts) {
    const TokenLists& all = *entry.second;
    picked.texts[entry.first] = std::make_shared<TokenLists>(collect_tokens(
        rows.size(), [&](size_t i) { return all[rows[i]]; }, all.tokens.is_on_disk()));
  }
  return picked;
}

}  // namespace ramet
