// Turns columns of text into numbers, and columns of numbers into text.
#pragma once

#include <functional>
#include <map>

#include "io/table.h"

namespace ramet {

// Conversions of some columns of a table, which are carried out together.
class Conversions {
 public:
  using Reader = std::function<double(std::string_view cell)>;

  // `read` gets each cell as text, and may throw an Error, which then gains the place and `advice`.
  void to_numbers(size_t column, Reader read, std::string advice = {}) {
    readers_[column] = {std::move(read), std::move(advice)};
  }
  void to_text(size_t column) { readers_[column] = {}; }

  void apply(Table& table) const;

 private:
  struct Step {
    Reader read;
    std::string advice;
  };

  std::map<size_t, Step> readers_;
};

// Reads cells as numbers, dates or times.
Conversions::Reader reader_of(const InputColumn& column, NumberStyle style);

// Visits a column's cells as text, whether it holds text or numbers.
template <typename Visit>
void for_each_word(const RowBatch& batch, size_t column, const Visit& visit) {
  const TextColumn* text = batch.text(column);
  const TextColumn numerals = text == nullptr ? batch.spell_numbers(column) : TextColumn();
  for (size_t row = 0; row < batch.rows(); ++row) visit((text != nullptr ? *text : numerals)[row]);
}

}  // namespace ramet
