#include "dataset/category_bins.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

// Keeps categories until they cover 99% of the rows and fill max_bin, or until they get too rare.
// Equal counts go by value, so the order of the rows does not matter.
template <typename Value, typename Counts>
std::vector<Value> commonest(const Counts& counts, const EdgeRules& rules, CategoryBins& bins) {
  std::vector<std::pair<Value, size_t>> ranked(counts.begin(), counts.end());
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.second != b.second ? a.second > b.second : a.first < b.first;
  });
  bins.distinct = ranked.size();
  for (const auto& entry : ranked) bins.present += entry.second;
  std::vector<Value> kept;
  size_t covered = 0;
  for (const auto& [value, count] : ranked) {
    const bool enough = covered * 100 >= bins.present * 99 && kept.size() + 1 >= rules.max_bin;
    const bool rare = count < rules.min_data_in_bin && kept.size() >= 2;
    if (((enough || rare) && bins.encoding == Encoding::kPlain) || kept.size() + 1 == kMostBins)
      break;
    kept.push_back(value);
    covered += count;
  }
  return kept;
}

// Adds the values that the dictionary lacks to its end.
template <typename Value, typename Stored>
BinMapper mapper_of_codes(const std::vector<Value>& kept, std::vector<Stored>& dictionary) {
  const std::vector<Stored> known = dictionary;
  std::unordered_map<Value, i32> code_of;
  for (size_t code = 0; code < known.size(); ++code) code_of.emplace(known[code], code);
  std::vector<i32> codes;
  for (const Value& value : kept) {
    const auto [entry, is_new] = code_of.emplace(value, dictionary.size());
    if (is_new) dictionary.emplace_back(value);
    codes.push_back(entry->second);
  }
  return BinMapper::categorical(std::move(codes));
}

void text_bins(const CategoryCounts& counts, const EdgeRules& rules, bool encodes_many,
               CategoryBins& bins) {
  constexpr size_t kMostNativeValues = 255;
  if (encodes_many && counts.of_words.size() > kMostNativeValues)
    bins.encoding = Encoding::kMayUseTargetMeans;
  if (!bins.dictionary) bins.dictionary.emplace();
  bins.mapper = mapper_of_codes(commonest<std::string_view>(counts.of_words, rules, bins),
                                bins.dictionary->words);
}

void number_bins(const CategoryCounts& counts, const Table& table, size_t feature,
                 const EdgeRules& rules, CategoryBins& bins) {
  const std::vector<double> kept = commonest<double>(counts.of_numbers, rules, bins);
  if (counts.are_codes && !bins.dictionary) {
    bins.mapper = BinMapper::categorical(std::vector<i32>(kept.begin(), kept.end()));
    return;
  }
  if (std::ranges::binary_search(table.uncoded, feature)) {
    fail(ErrorKind::kData, "{}: input_model takes the categories of {} as whole numbers below {}",
         table.source, in_quotes(table.schema.feature_name(feature)), kMostCodes);
  }
  if (!bins.dictionary) bins.dictionary = Dictionary{false, {}, {}};
  bins.mapper = mapper_of_codes(kept, bins.dictionary->numbers);
}

}  // namespace

CategoryCounts::CategoryCounts(const Table& table, size_t feature)
    : is_text(table.is_text(feature)) {
  std::vector<double> values;
  for (const auto& batch : table.batches) {
    if (const TextColumn* text = batch->text(table.columns[feature])) {
      for (size_t row = 0; row < batch->rows(); ++row) {
        const auto known = of_words.find((*text)[row]);
        ++(known != of_words.end() ? known->second : of_words[std::string((*text)[row])]);
      }
      continue;
    }
    values.resize(batch->rows());
    batch->read_numbers(table.columns[feature], 0, values);
    for (const double raw : values) {
      const double value = flush_tiny(raw);
      if (value < 0) ++negatives;
      if (value >= 0 && std::isfinite(value)) ++of_numbers[value];
      if (value > -1) are_codes = are_codes && value == std::floor(value) && value < kMostCodes;
    }
  }
  of_words.erase("");
}

void CategoryCounts::add_other_ranks(Collective& collective) {
  if (!collective.is_shared()) return;
  const auto merge = [&]<typename Counts>(Counts& counts, const auto& gather) {
    std::vector<typename Counts::key_type> values;
    std::vector<size_t> rows;
    for (const auto& [value, count] : std::exchange(counts, {})) {
      values.push_back(value);
      rows.push_back(count);
    }
    values = gather(std::move(values));
    rows = collective.gather_items(std::move(rows));
    for (size_t i = 0; i < rows.size(); ++i) counts[values[i]] += rows[i];
  };
  merge(of_words,
        [&](std::vector<std::string> own) { return collective.gather_words(std::move(own)); });
  merge(of_numbers,
        [&](std::vector<double> own) { return collective.gather_items(std::move(own)); });
  is_text = collective.any(is_text);
  are_codes = !collective.any(!are_codes);
  negatives = collective.total(negatives);
}

CategoryBins find_category_bins(const CategoryCounts& counts, const Table& table, size_t feature,
                                const EdgeRules& rules, std::string_view cat_encoding) {
  CategoryBins bins;
  if (cat_encoding == "target") bins.encoding = Encoding::kMayUseTargetMeans;
  if (table.schema.dictionaries.contains(feature))
    bins.dictionary = table.schema.dictionaries.at(feature);
  if (counts.is_text) {
    text_bins(counts, rules, cat_encoding == "auto", bins);
  } else {
    number_bins(counts, table, feature, rules, bins);
  }
  return bins;
}

}  // namespace ramet
