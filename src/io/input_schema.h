#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/integers.h"
#include "io/dates.h"
#include "io/derivation.h"
#include "io/seen_values.h"
#include "math/column.h"

namespace ramet {

// The most features of any table or model.
inline constexpr size_t kMostFeatures = size_t{1} << 22;
inline constexpr size_t kMostClasses = 10000;
// A model's bitsets grow with the largest code, so larger categories go through a dictionary.
inline constexpr i32 kMostCodes = 1 << 20;

// The categories of a feature; a value's code is its position. One of the two lists is empty. A
// model blanks the entries that no split uses, to "" or NaN.
struct Dictionary {
  // How many of the words read as numbers, as 02134 does.
  enum class Numerals { kNone, kSome, kAll };

  size_t size() const { return words.size() + numbers.size(); }
  bool is_blank(size_t code) const {
    return is_text ? words[code].empty() : std::isnan(numbers[code]);
  }
  // Whether a number given for the feature is one of its values. If not, it is a code already.
  bool takes_numbers() const { return !is_text || numerals == Numerals::kAll; }
  // Whether each entry here has the same code there.
  bool is_part_of(const Dictionary& other) const;
  bool operator==(const Dictionary& other) const {
    return is_part_of(other) && other.is_part_of(*this);
  }

  bool is_text = true;
  std::vector<std::string> words{};
  std::vector<double> numbers{};
  Numerals numerals = Numerals::kNone;
};

// kSome or kNone: whether any of the words is a numeral.
Dictionary::Numerals numerals_among(const std::vector<std::string>& words);

// As in LightGBM, all columns but the labels have a feature number, whatever their role.
enum class ColumnRole { kFeature, kWeight, kGroup, kOffset, kIgnored, kFoldGroup, kEvent };

struct LabelColumn {
  bool operator==(const LabelColumn&) const = default;

  size_t index = 0;  // among the columns of the file
  std::string name{};
};

enum class ColumnType {
  kNumber,  // booleans too
  kCategory,
  kOrdered,  // categories that are split as numbers, by their place in the dictionary
  kDate,     // in seconds since 1970, UTC
  kTime,     // of day, or a duration, in seconds
};

// What a column holds beyond what its type says, for presets to derive features from.
enum class ColumnContent {
  kPlain,
  kFreeText,  // of the type kCategory
  kDate,      // of the type kNumber, such as 20240131
};

struct InputColumn {
  bool operator==(const InputColumn&) const = default;

  bool has_words() const { return dictionary && dictionary->is_text; }
  bool holds_dates() const { return type == ColumnType::kDate || content == ColumnContent::kDate; }
  // Whether its role is only to tell which rows belong together.
  bool holds_ids() const { return role == ColumnRole::kGroup || role == ColumnRole::kFoldGroup; }

  ColumnRole role = ColumnRole::kFeature;
  ColumnType type = ColumnType::kNumber;
  DateOrder date_order = DateOrder::kUnknown;
  // Whether a frame gave it a categorical type. LightGBM expects a list of values for each such, so
  // a model keeps this where no dictionary implies it.
  bool is_frame_category = false;
  std::optional<Dictionary> dictionary{};  // absent if numbers serve as their own codes
  SeenValues seen{};
  bool is_copied = false;  // into predictions, as an id
  ColumnContent content = ColumnContent::kPlain;
};

// What happens to a table's values before all else.
struct Preparation {
  bool operator==(const Preparation&) const = default;

  bool is_plain() const { return hashed.empty() && !missing; }
  bool is_hashed(size_t feature) const { return std::ranges::binary_search(hashed, feature); }
  Hashing hashing() const { return {buckets, seed, cleans_hashed_words ? 1U : 0U}; }
  Sentinel sentinel() const {
    const double value = missing.value_or(std::nan(""));
    const double narrowed = static_cast<float>(value);
    return {double_bits(value), double_bits(std::isnormal(narrowed) ? narrowed : value)};
  }

  std::vector<size_t> hashed;  // sorted features
  u32 buckets = 0;
  u32 seed = 0;
  bool cleans_hashed_words = true;  // false in files of format 1
  std::optional<double> missing;
};

// All that a model must know of its training table to read another one the same way.
struct InputSchema {
  bool operator==(const InputSchema&) const = default;

  bool has_names() const { return !feature_names.empty(); }
  bool has_label_names() const { return !labels[0].name.empty(); }
  std::vector<size_t> label_columns() const;
  std::vector<std::string> label_names() const;
  // The target's name, or its number, if there are several; and then the quantile, unless that is
  // empty.
  std::string output_name(size_t targets, size_t target, const std::string& quantile) const;
  std::string feature_name(size_t feature) const;
  const InputColumn& column(size_t feature) const;
  bool is_text(size_t feature) const { return column(feature).has_words(); }
  std::vector<size_t> features_with(ColumnRole role) const;
  std::vector<size_t> id_features() const;
  // For the roles that one column at most can have.
  std::optional<size_t> feature_with(ColumnRole role) const;
  // Whether each category here has the same code there.
  bool has_codes_of(const InputSchema& other) const;

  // Derived features are numbered after the columns.
  size_t all_features() const { return features + derived.size(); }
  bool is_derived(size_t feature) const { return feature >= features; }
  const Derivation& derivation(size_t feature) const { return derived[feature - features]; }
  // The columns that a feature is computed from, sorted. A column has only itself.
  std::vector<size_t> sources_of(size_t feature) const;
  bool reads_free_text() const {
    return std::ranges::any_of(derived,
                               [](const Derivation& one) { return reads_tokens(one.kind); });
  }

  size_t features = 0;
  std::vector<std::string> feature_names;  // empty if the table had none
  std::map<size_t, InputColumn> columns;   // by feature; plain numeric ones need no entry
  // One for each target. If the labels came apart from the table, there is one with no name.
  std::vector<LabelColumn> labels{LabelColumn()};
  std::vector<std::string> classes;  // in order of class number, if the labels were text
  std::string positive_class;        // as `positive_class` gave it
  Preparation preparation;
  char decimal_mark = 0;     // of the training file, if it could be misread without
  bool has_offsets = false;  // whether the training rows started from scores of their own
  bool knows_roles = true;   // false in files of format 1, where ignored columns look constant
  std::vector<Derivation> derived;
};

}  // namespace ramet
