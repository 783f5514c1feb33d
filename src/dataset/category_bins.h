#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "dataset/bin_edges.h"
#include "dataset/binning.h"
#include "io/table.h"
#include "network/collective.h"

namespace ramet {

// How many rows have each category of a feature.
struct CategoryCounts {
  CategoryCounts() = default;
  // Weightless rows do not count.
  CategoryCounts(const Table& table, size_t feature);

  void add_other_ranks(Collective& collective);

  struct WordHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  bool is_text = false;
  std::unordered_map<std::string, size_t, WordHash, std::equal_to<>> of_words;
  std::unordered_map<double, size_t> of_numbers;
  size_t missing = 0;

 private:
  // Fills the maps, but for the small whole numbers, which a list counts sooner.
  TableScanner::IntegerCounts count_on_host(const Table& table, size_t feature);
};

struct CategoryBins {
  BinMapper mapper;
  std::optional<Dictionary> dictionary;  // absent if the values serve as their own codes
  SeenValues seen;
  Encoding encoding = Encoding::kPlain;
  size_t distinct = 0;
  size_t present = 0;  // rows that have a category
};

// Keeps the commonest categories, or all that fit if `cat_encoding` applies to the feature.
CategoryBins find_category_bins(CategoryCounts counts, const Table& table, size_t feature,
                                const EdgeRules& rules, const Config& config);

}  // namespace ramet
