#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/integers.h"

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

// What a model must know of its training table to read another one the same way.
struct Schema {
  bool operator==(const Schema&) const = default;

  bool has_names() const { return !feature_names.empty(); }
  std::string feature_name(size_t feature) const {
    return has_names() ? feature_names[feature] : "Column_" + std::to_string(feature);
  }

  size_t features = 0;
  std::vector<std::string> feature_names;  // empty if the table had none
  size_t label_index = 0;                  // among the columns of the file
  std::string label_name;
  std::vector<std::string> classes;  // in order of class number, if the labels were text
  std::map<size_t, Dictionary> dictionaries;
};

}  // namespace ramet
