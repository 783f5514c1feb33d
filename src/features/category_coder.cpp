#include "features/category_coder.h"

#include <cmath>

#include "math/portable.h"

namespace ramet {
namespace {

template <typename Key>
double find_code(const std::unordered_map<Key, u32>& codes, Key key) {
  const auto found = codes.find(key);
  return found == codes.end() ? std::nan("") : found->second;
}

}  // namespace

CategoryIndex::CategoryIndex(const Dictionary& dictionary) : is_text_(dictionary.is_text) {
  for (u32 code = 0; code < dictionary.numbers.size(); ++code) {
    if (!dictionary.is_blank(code)) of_number_.emplace(dictionary.numbers[code], code);
  }
  const std::vector<std::string>& words = dictionary.words;
  for (u32 code = 0; code < words.size(); ++code) {
    if (!dictionary.is_blank(code)) of_word_.emplace(words[code], code);
  }
  // LightGBM's lists, and ours of format 1, may hold words with blanks around them.
  for (u32 code = 0; code < words.size(); ++code) {
    const std::string_view word = clean_word(words[code]);
    if (word.empty()) continue;
    of_word_.emplace(word, code);
    const std::optional<double> number = exact_number(word);
    // Of 250.1 and 250.10, the number stands for the first.
    if (number && (is_plain_numeral(word) || !of_number_.contains(*number)))
      of_number_[*number] = code;
  }
}

double CategoryIndex::code_of(std::string_view word) const {
  double code = find_code(of_word_, word);
  if (!std::isnan(code)) return code;
  const std::string_view clean = clean_word(word);
  if (clean.size() != word.size()) code = find_code(of_word_, clean);
  if (!std::isnan(code) || of_number_.empty() || (is_text_ && !is_plain_numeral(clean)))
    return code;
  return code_of(exact_number(clean).value_or(code));
}

double CategoryIndex::code_of(double number) const {
  return std::isnan(number) ? number : find_code(of_number_, flush_tiny(number));
}

CategoryCoder::CategoryCoder(const InputSchema& schema) : schema_(schema) {
  for (const auto& [feature, column] : schema.columns) {
    if (column.dictionary) indexes_.emplace(feature, *column.dictionary);
  }
}

const CategoryIndex* CategoryCoder::index_of(size_t feature) const {
  const auto found = indexes_.find(feature);
  return found == indexes_.end() ? nullptr : &found->second;
}

const CategoryIndex* CategoryCoder::index_for_numbers(size_t feature) const {
  const CategoryIndex* index = index_of(feature);
  return index != nullptr && schema_.column(feature).dictionary->takes_numbers() ? index : nullptr;
}

void CategoryCoder::read(const RowBatch& batch, size_t feature, size_t column, size_t first,
                         std::span<double> values) const {
  if (const TextColumn* text = batch.text(column)) {
    const CategoryIndex* index = index_of(feature);
    for (double& value : values)
      value = index == nullptr ? std::nan("") : index->code_of((*text)[first++]);
    return;
  }
  batch.read_numbers(column, first, values);
  if (const CategoryIndex* index = index_for_numbers(feature)) {
    for (double& value : values) value = index->code_of(value);
  }
}

void CategoryCoder::gather(const RowBatch& batch, size_t feature, size_t column,
                           std::span<const u32> rows, double* values) const {
  if (index_of(feature) == nullptr) return batch.gather_numbers(column, rows, values);
  for (const u32 row : rows) read(batch, feature, column, row, {values++, 1});
}

void CategoryCoder::read_sparse(const RowBatch& batch, SparseRows& rows) const {
  batch.read_sparse(rows);
  if (indexes_.empty()) return;
  for (size_t i = 0; i < rows.values.size(); ++i) {
    rows.values[i] = encode(rows.columns[i], rows.values[i]);
  }
}

double CategoryCoder::encode(size_t feature, double value) const {
  const CategoryIndex* index = index_for_numbers(feature);
  return index == nullptr ? value : index->code_of(value);
}

}  // namespace ramet
