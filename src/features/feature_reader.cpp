#include "features/feature_reader.h"

#include <array>

namespace ramet {

FeatureReader::FeatureReader(const InputSchema& schema, const RowBatch& batch,
                             std::span<const size_t> columns, const CategoryCoder* coder)
    : schema_(schema), batch_(batch), columns_(columns), coder_(coder) {
  for (const Derivation& derivation : schema.derived) {
    const size_t text = derivation.first;
    if (reads_tokens(derivation.kind) && columns[text] != kNoColumn && !tokens_.contains(text))
      tokens_.emplace(text, batch.tokens(columns[text]));
  }
}

void FeatureReader::read(size_t feature, size_t first, std::span<double> values) const {
  if (!schema_.is_derived(feature)) {
    const size_t column = columns_[feature];
    if (column == kNoColumn) return void(std::ranges::fill(values, 0));
    return coder_ == nullptr ? batch_.read_numbers(column, first, values)
                             : coder_->read(batch_, feature, column, first, values);
  }
  const Derivation& derivation = schema_.derivation(feature);
  if (reads_tokens(derivation.kind)) return derive_from_text(derivation, first, values);

  const DerivationRule rule = derivation.rule();
  read(derivation.first, first, values);
  std::array<double, 256> others{};
  for (size_t done = 0; done < values.size(); done += others.size()) {
    const size_t count = std::min(others.size(), values.size() - done);
    if (has_two_operands(rule.kind)) read(derivation.second, first + done, {others.data(), count});
    for (size_t i = 0; i < count; ++i)
      values[done + i] = derived_from_numbers(&rule, values[done + i], others[i]);
  }
}

void FeatureReader::derive_from_text(const Derivation& derivation, size_t first,
                                     std::span<double> values) const {
  const DerivationRule rule = derivation.rule();
  const auto lists = tokens_.find(derivation.first);
  for (double& value : values) {
    const auto tokens = lists == tokens_.end() ? std::span<const u32>() : (*lists->second)[first++];
    value = derived_from_tokens(rule.kind, sum_over_tokens(&rule, tokens.data(), tokens.size()),
                                tokens.size());
  }
}

void derive_row(const InputSchema& schema, std::span<double> values) {
  for (size_t feature = schema.features; const Derivation& derivation : schema.derived) {
    const DerivationRule rule = derivation.rule();
    values[feature++] =
        derived_from_numbers(&rule, values[derivation.first], values[derivation.second]);
  }
}

}  // namespace ramet
