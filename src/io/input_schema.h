#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/integers.h"
#include "math/column.h"

namespace ramet {

// The most features of any table or model.
inline constexpr size_t kMostFeatures = size_t{1} << 22;

// The categories of a feature; a value's code is its position. One of the two lists is empty.
struct Dictionary {
  bool operator==(const Dictionary&) const = default;

  bool is_text = true;
  std::vector<std::string> words;
  std::vector<double> numbers;
};

// What happens to a table's values before all else.
struct Preparation {
  bool operator==(const Preparation&) const = default;

  bool is_plain() const { return hashed.empty() && !missing; }
  bool is_hashed(size_t feature) const { return std::ranges::binary_search(hashed, feature); }
  Hashing hashing() const { return {buckets, seed}; }
  Sentinel sentinel() const {
    const double value = missing.value_or(std::nan(""));
    const double narrowed = static_cast<float>(value);
    return {double_bits(value), double_bits(std::isnormal(narrowed) ? narrowed : value)};
  }

  std::vector<size_t> hashed;  // sorted features
  u32 buckets = 0;
  u32 seed = 0;
  std::optional<double> missing;
};

// What a model must know of its training table to read another one the same way.
struct InputSchema {
  bool operator==(const InputSchema&) const = default;

  bool has_names() const { return !feature_names.empty(); }
  std::string feature_name(size_t feature) const {
    return has_names() ? feature_names[feature] : "Column_" + std::to_string(feature);
  }

  // Whether the feature has a dictionary of words.
  bool is_text(size_t feature) const {
    const auto found = dictionaries.find(feature);
    return found != dictionaries.end() && found->second.is_text;
  }

  size_t features = 0;
  std::vector<std::string> feature_names;  // empty if the table had none
  size_t label_index = 0;                  // among the columns of the file
  std::string label_name;
  std::vector<std::string> classes;  // in order of class number, if the labels were text
  std::map<size_t, Dictionary> dictionaries;
  Preparation preparation;
};

}  // namespace ramet
