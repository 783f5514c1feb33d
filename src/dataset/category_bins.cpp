#include "dataset/category_bins.h"

#include <algorithm>
#include <set>
#include <utility>

#include "common/error.h"
#include "common/text.h"
#include "features/category_coder.h"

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

template <typename Counts>
void note_seen_values(const Counts& counts, CategoryBins& bins) {
  const auto is_common = [](const auto& entry) { return entry.second >= SeenValues::kFewestRows; };
  if (bins.seen.bits.empty()) bins.seen.reserve(std::ranges::count_if(counts, is_common));
  size_t rare_rows = 0;
  for (const auto& entry : counts) {
    if (is_common(entry)) bins.seen.insert(SeenValues::key_of(entry.first));
    // Without one of its rows, such a value would have been left out.
    if (entry.second <= SeenValues::kFewestRows) rare_rows += entry.second;
  }
  bins.seen.rare_share =
      static_cast<double>(rare_rows) / static_cast<double>(std::max<size_t>(bins.present, 1));
}

// Adds the values that the dictionary lacks to the end of `entries`, which is its list.
template <typename Value, typename Stored>
BinMapper mapper_of_codes(const std::vector<Value>& kept, const Dictionary& dictionary,
                          std::vector<Stored>& entries) {
  // The index points into its words, which `entries` may move as it grows.
  const Dictionary earlier = dictionary;  // NOLINT(performance-unnecessary-copy-initialization)
  const CategoryIndex index(earlier);
  std::vector<i32> codes;
  std::set<i32> taken;  // two spellings may find one entry
  for (const Value& value : kept) {
    const double known = index.code_of(value);
    if (std::isnan(known)) entries.emplace_back(value);
    const auto code = static_cast<i32>(std::isnan(known) ? entries.size() - 1 : known);
    if (taken.insert(code).second) codes.push_back(code);
  }
  return BinMapper::categorical(std::move(codes));
}

void text_bins(const CategoryCounts& counts, const EdgeRules& rules, bool encodes_many,
               CategoryBins& bins) {
  constexpr size_t kMostNativeValues = 255;
  if (encodes_many && counts.of_words.size() > kMostNativeValues)
    bins.encoding = Encoding::kMayUseTargetMeans;
  const size_t numerals = std::ranges::count_if(counts.of_words, [](const auto& entry) {
    return parse_number<double>(entry.first) || read_boolean(entry.first);
  });
  using enum Dictionary::Numerals;
  if (!bins.dictionary)
    bins.dictionary = {.numerals =
                           numerals > 0 && numerals == counts.of_words.size() ? kAll : kNone};
  if (numerals > 0 && bins.dictionary->numerals == kNone) bins.dictionary->numerals = kSome;
  bins.mapper = mapper_of_codes(commonest<std::string_view>(counts.of_words, rules, bins),
                                *bins.dictionary, bins.dictionary->words);
  note_seen_values(counts.of_words, bins);
}

// A table without names gives an earlier model's text feature as its codes.
void code_bins(CategoryCounts& counts, const EdgeRules& rules, CategoryBins& bins) {
  std::erase_if(counts.of_numbers, [&](const auto& entry) {
    return entry.first < 0 || entry.first >= kMostCodes || entry.first != std::floor(entry.first);
  });
  const std::vector<double> kept = commonest<double>(counts.of_numbers, rules, bins);
  bins.mapper = BinMapper::categorical(std::vector<i32>(kept.begin(), kept.end()));
}

// Other tools read a model's numbers as they stand, so they are their own codes where they can be.
// For a frame's categories those tools go through a list anyway, and short bitsets matter more.
bool serve_as_codes(const CategoryCounts& counts, bool is_frame_category) {
  constexpr size_t kShortBitset = 1024;
  const size_t limit =
      is_frame_category ? std::max(kShortBitset, 4 * counts.of_numbers.size()) : size_t{kMostCodes};
  return std::ranges::all_of(counts.of_numbers, [&](const auto& entry) {
    const double value = entry.first;
    return value >= 0 && value == std::floor(value) && value < static_cast<double>(limit) &&
           value < kMostCodes;
  });
}

void number_bins(CategoryCounts& counts, const Table& table, size_t feature, const EdgeRules& rules,
                 const Config& config, CategoryBins& bins) {
  const InputColumn& input = table.schema.column(feature);
  const bool is_uncoded = std::ranges::binary_search(table.uncoded, feature);
  const auto all_counts = counts.of_numbers;
  const auto is_negative = [](const auto& entry) { return entry.first < 0; };
  // A lone -1 is how pandas' codes, and so LightGBM's users, write a missing category. It stays
  // apart from the others in the bin of missing values, and spares the feature a dictionary.
  const bool has_lone_mark = counts.missing == 0 && all_counts.contains(-1) &&
                             std::ranges::count_if(all_counts, is_negative) == 1;
  if (config.follows_lightgbm || is_uncoded || has_lone_mark)
    std::erase_if(counts.of_numbers, is_negative);
  const std::vector<double> kept = commonest<double>(counts.of_numbers, rules, bins);
  note_seen_values(all_counts, bins);

  const bool needs_no_list = is_uncoded || table.schema.preparation.is_hashed(feature);
  if (!bins.dictionary && serve_as_codes(counts, input.is_frame_category && !needs_no_list)) {
    bins.mapper = BinMapper::categorical(std::vector<i32>(kept.begin(), kept.end()));
    return;
  }
  if (is_uncoded) {
    fail(ErrorKind::kData, "{}: input_model takes the categories of {} as whole numbers below {}",
         table.source, in_quotes(table.schema.feature_name(feature)), kMostCodes);
  }
  if (!bins.dictionary) bins.dictionary = {.is_text = false};
  bins.mapper = mapper_of_codes(kept, *bins.dictionary, bins.dictionary->numbers);
}

}  // namespace

CategoryCounts::CategoryCounts(const Table& table, size_t feature)
    : is_text(table.is_text(feature)) {
  std::optional<TableScanner::IntegerCounts> small;
  if (table.scanner) small = table.scanner->count_integers(table, feature, true);
  if (!small) small = count_on_host(table, feature);
  missing = small->missing;
  for (size_t i = 0; i < small->rows.size(); ++i) {
    if (small->rows[i] > 0) of_numbers[static_cast<double>(i) - 1] = small->rows[i];
  }
}

TableScanner::IntegerCounts CategoryCounts::count_on_host(const Table& table, size_t feature) {
  constexpr size_t kSmallValues = 4096;
  TableScanner::IntegerCounts small{std::vector<size_t>(is_text ? 0 : kSmallValues + 1), 0};
  std::vector<double> values;
  for (size_t first = 0; const auto& batch : table.batches) {
    const TextColumn* text = batch->text(table.columns[feature]);
    values.resize(text == nullptr ? batch->rows() : 0);
    if (text == nullptr) batch->read_numbers(table.columns[feature], 0, values);
    for (size_t row = 0; row < batch->rows(); ++row) {
      if (table.targets.weight(first + row) == 0) continue;
      if (text != nullptr) {
        const std::string_view word = clean_word((*text)[row]);
        const auto known = of_words.find(word);
        ++(known != of_words.end() ? known->second : of_words[std::string(word)]);
      } else if (const double value = values[row];
                 value >= 0 && value < kSmallValues && value == static_cast<i32>(value)) {
        ++small.rows[static_cast<i32>(value) + 1];
      } else if (flush_tiny(value) == 0) {
        ++small.rows[1];
      } else {
        ++(std::isfinite(value) ? of_numbers[value] : small.missing);
      }
    }
    first += batch->rows();
  }
  of_words.erase("");
  return small;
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
  missing = collective.total(missing);
}

CategoryBins find_category_bins(CategoryCounts counts, const Table& table, size_t feature,
                                const EdgeRules& rules, const Config& config) {
  CategoryBins bins;
  if (config.cat_encoding == "target") bins.encoding = Encoding::kMayUseTargetMeans;
  bins.dictionary = table.schema.column(feature).dictionary;
  bins.seen = table.schema.column(feature).seen;
  if (counts.is_text) {
    text_bins(counts, rules, config.cat_encoding == "auto", bins);
  } else if (table.schema.is_text(feature)) {
    code_bins(counts, rules, bins);
  } else {
    number_bins(counts, table, feature, rules, config, bins);
  }
  return bins;
}

}  // namespace ramet
