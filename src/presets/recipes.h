#pragma once

// The parameters that presets try. docs/accuracy.md gives the reasons.

#include <fmt/format.h>

#include "config/config.h"
#include "dataset/row_set.h"

namespace ramet {

// What the recipes follow from. It is the same on all ranks.
struct TableFacts {
  TableFacts(const RowSet& set, Collective& collective);

  // Here a round is costly and noise is small, so presets try less and take longer steps.
  bool is_large() const { return rows > 1'000'000; }

  size_t rows;            // that have weight
  double typical_weight;  // their geometric mean, which a few huge ones hardly move
  // With so few different rows, none can be held out to any purpose.
  bool is_tiny;
};

struct Recipe {
  // The user's config, with the recipe's parameters wherever the user gave none.
  Config applied_to(const Config& config) const;

  std::string name;
  bool is_rich = false;  // whether it takes FeatureMaker::rich
  Settings settings{};
};

std::vector<Recipe> good_recipes(const TableFacts& facts);

// The first few are fixed, and the others are drawn by `key`.
std::vector<Recipe> best_recipes(const TableFacts& facts, size_t count, u64 key);

// Sets a parameter unless the user has.
template <typename Value>
void choose(Config& config, const char* key, const Value& value) {
  if (!config.is_given(key)) config.apply({{key, fmt::format("{}", value), {}}});
}

// With three digits, as a person would write it.
double rounded(double value);

}  // namespace ramet
