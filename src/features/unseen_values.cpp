#include "features/unseen_values.h"

#include <cmath>

#include "common/log.h"
#include "common/text.h"

namespace ramet {
namespace {

constexpr size_t kFewestUnseen = 5;

struct Tally {
  size_t present = 0;
  size_t unseen = 0;
  std::string example;
};

// From the first rows of batches all over the table.
Tally count_unseen(const Table& table, size_t feature, const InputColumn& known,
                   const CategoryCoder& coder) {
  constexpr size_t kSampledRows = 2048;
  constexpr size_t kSampledBatches = 16;
  const size_t column = table.columns[feature];
  const size_t step = ceil_div(table.batches.size(), kSampledBatches);
  Tally tally;
  for (size_t index = 0; index < table.batches.size(); index += step) {
    const RowBatch& batch = *table.batches[index];
    const size_t rows = std::min(batch.rows(), kSampledRows / ceil_div(table.batches.size(), step));
    std::vector<double> codes(rows);
    std::vector<double> numbers(rows);
    coder.read(batch, feature, column, 0, codes);
    const TextColumn* words = batch.text(column);
    if (words == nullptr) batch.read_numbers(column, 0, numbers);
    for (size_t row = 0; row < rows; ++row) {
      const std::string_view word = words != nullptr ? clean_word((*words)[row]) : "";
      if (words != nullptr ? word.empty() : std::isnan(numbers[row])) continue;
      ++tally.present;
      if (known.dictionary && !std::isnan(codes[row])) continue;
      if (known.seen.may_contain(words != nullptr ? SeenValues::key_of(word)
                                                  : SeenValues::key_of(numbers[row])))
        continue;
      if (tally.unseen++ == 0) tally.example = words != nullptr ? word : spelled(numbers[row]);
    }
  }
  return tally;
}

// Clearly more than new rows of the same kind would have.
bool are_many(const Tally& tally, double rare_share) {
  constexpr double kExcess = 0.1;
  const auto present = static_cast<double>(tally.present);
  const double noise = 3 * std::sqrt(present * rare_share * (1 - rare_share));
  return tally.unseen >= kFewestUnseen &&
         static_cast<double>(tally.unseen) >
             present * (rare_share + kExcess * (1 - rare_share)) + noise;
}

}  // namespace

void report_unseen_values(const Table& table, const InputSchema& known, const CategoryCoder& coder,
                          std::set<size_t>& reported) {
  if (table.rows() < kFewestUnseen) return;
  for (const auto& [feature, column] : known.columns) {
    const bool can_tell = column.content != ColumnContent::kFreeText &&
                          (column.dictionary || !column.seen.bits.empty());
    if (!can_tell || table.columns[feature] == kNoColumn || reported.contains(feature)) continue;
    const Tally tally = count_unseen(table, feature, column, coder);
    if (!are_many(tally, column.seen.rare_share)) continue;
    reported.insert(feature);
    alert(
        "{}: about {}% of the values of {}{} were rare or unseen in training", table.source,
        100 * tally.unseen / tally.present, in_quotes(known.feature_name(feature)),
        known.preparation.is_hashed(feature) ? "" : ", such as " + in_quotes(tally.example) + ",");
  }
}

}  // namespace ramet
