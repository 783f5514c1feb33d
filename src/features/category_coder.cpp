#include "features/category_coder.h"

#include <cmath>

#include "math/portable.h"

namespace ramet {
namespace {

template <typename Key>
double code_of(const std::unordered_map<Key, u32>& codes, Key key) {
  const auto found = codes.find(key);
  return found == codes.end() ? std::nan("") : found->second;
}

}  // namespace

CategoryCoder::CategoryCoder(const InputSchema& schema) {
  for (const auto& [feature, dictionary] : schema.dictionaries) {
    Codes& codes = codes_[feature];
    codes.is_text = dictionary.is_text;
    for (u32 code = 0; code < dictionary.words.size(); ++code) {
      codes.of_word.emplace(dictionary.words[code], code);
    }
    for (u32 code = 0; code < dictionary.numbers.size(); ++code) {
      codes.of_number.emplace(dictionary.numbers[code], code);
    }
  }
}

void CategoryCoder::read(const RowBatch& batch, size_t feature, size_t column, size_t first,
                         std::span<double> values) const {
  if (const TextColumn* text = batch.text(column)) {
    // A column that is all missing may come as text for any feature.
    const auto codes = codes_.find(feature);
    for (double& value : values)
      value =
          codes == codes_.end() ? std::nan("") : code_of(codes->second.of_word, (*text)[first++]);
    return;
  }
  batch.read_numbers(column, first, values);
  if (!codes_.contains(feature)) return;
  for (double& value : values) value = encode(feature, value);
}

void CategoryCoder::read_sparse(const RowBatch& batch, SparseRows& rows) const {
  batch.read_sparse(rows);
  if (codes_.empty()) return;
  for (size_t i = 0; i < rows.values.size(); ++i) {
    rows.values[i] = encode(rows.columns[i], rows.values[i]);
  }
}

double CategoryCoder::encode(size_t feature, double value) const {
  const auto found = codes_.find(feature);
  // Numbers given for a text feature are its codes already.
  if (found == codes_.end() || found->second.is_text) return value;
  return code_of(found->second.of_number, flush_tiny(value));
}

}  // namespace ramet
