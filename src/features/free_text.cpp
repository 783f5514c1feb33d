#include "features/free_text.h"

#include <unordered_set>

#include "io/column_choice.h"
#include "math/random.h"
#include "math/text_tokens.h"

namespace ramet {
namespace {

constexpr size_t kSampledRows = 2000;

struct SampledCell {
  u64 hash;
  u64 words;  // that have a letter, as the parts of an id or a telephone number seldom all do
};

SampledCell describe(std::string_view text) {
  const auto* bytes = reinterpret_cast<const u8*>(text.data());
  SampledCell cell{murmur_of_bytes(bytes, text.size(), 0), 0};
  TokenReader reader{};
  std::array<u32, 2> tokens{};
  for (u64 start = 0; next_tokens(bytes, text.size(), &reader, tokens.data()) > 0;
       start = reader.at) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    cell.words += std::ranges::none_of(text.substr(start, reader.at - start), is_digit) ? 1 : 0;
  }
  return cell;
}

// The cells that are not missing, among rows that are drawn alike at any number of ranks.
std::vector<SampledCell> sample_cells(const Table& table, size_t column, Collective& collective) {
  const u64 odds = odds_of(kSampledRows / static_cast<double>(collective.total(table.rows())));
  u64 row = collective.total_before(table.rows());
  std::vector<SampledCell> cells;
  for (const auto& batch : table.batches) {
    const TextColumn* text = batch->text(column);
    for (size_t i = 0; i < batch->rows(); ++i) {
      if (!is_drawn(0, row++, odds) || text == nullptr) continue;
      if (const std::string_view cell = clean_word((*text)[i]); !cell.empty())
        cells.push_back(describe(cell));
    }
  }
  return collective.gather_items(std::move(cells));
}

// Long labels such as "some college, no degree" recur; sentences seldom do.
bool are_sentences(std::span<const SampledCell> cells) {
  constexpr size_t kFewestDifferent = 20;
  std::unordered_set<u64> different;
  size_t words = 0;
  for (const SampledCell& cell : cells)
    words += different.insert(cell.hash).second ? cell.words : 0;
  return different.size() >= kFewestDifferent && 4 * different.size() >= cells.size() &&
         2 * words >= 3 * different.size();
}

}  // namespace

void find_free_text(Table& table, const Config& config, Collective& collective) {
  const std::vector<size_t> stated =
      choose_columns("categorical_feature", config.categorical_feature, table.schema.features,
                     table.schema.feature_names);
  for (size_t feature = 0; feature < table.schema.features; ++feature) {
    const InputColumn& input = table.schema.column(feature);
    const size_t column = table.columns[feature];
    if (input.role != ColumnRole::kFeature || input.type != ColumnType::kCategory ||
        input.content != ColumnContent::kPlain || table.schema.preparation.is_hashed(feature) ||
        std::ranges::binary_search(stated, feature) || !collective.any(table.holds_text(column)))
      continue;
    if (are_sentences(sample_cells(table, column, collective)))
      table.schema.columns[feature].content = ColumnContent::kFreeText;
  }
}

}  // namespace ramet
