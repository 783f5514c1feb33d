#include "model/pandas_lists.h"

#include <algorithm>

#include "common/log.h"
#include "io/cells.h"
#include "io/schema_json.h"

namespace ramet {
namespace {

Dictionary dictionary_of(const Json::array_t& list) {
  const auto is_exact_number = [](const Json& value) {
    return value.is_boolean() || (value.is_number() && std::abs(value.get<double>()) < 0x1p53);
  };
  Dictionary dictionary{.is_text = !std::ranges::all_of(list, is_exact_number)};
  for (const Json& value : list) {
    if (dictionary.is_text) {
      dictionary.words.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    } else {
      dictionary.numbers.push_back(value.is_boolean() ? value.get<bool>() : value.get<double>());
    }
  }
  dictionary.numerals = numerals_among(dictionary.words);
  if (dictionary.is_text &&
      std::ranges::all_of(list, [](const Json& value) { return value.is_number(); }))
    dictionary.numerals = Dictionary::Numerals::kAll;
  return dictionary;
}

// For each feature, one more than the highest code that a split lists.
std::vector<size_t> count_codes(const Model& model) {
  std::vector<size_t> counts(model.schema.features);
  for (const auto& [feature, codes] : model.listed_categories())
    counts[feature] = codes.empty() ? 0 : *codes.rbegin() + 1;
  return counts;
}

}  // namespace

std::string write_pandas_lists(const Model& model) {
  if (!model.pandas_lists.empty()) return model.pandas_lists;
  const std::vector<size_t> counts = count_codes(model);
  Json lists;
  for (const auto& [feature, column] : model.schema.columns) {
    if (!column.dictionary && !column.is_frame_category) continue;
    Json list = column.dictionary ? dictionary_to_json(*column.dictionary) : Json::array();
    // Numbers that are their own codes.
    while (!column.dictionary && list.size() < counts[feature]) list.push_back(list.size());
    // pandas wants all entries present, and different.
    for (size_t code = 0; code < list.size(); ++code) {
      if (list[code].is_null()) list[code] = fmt::format("\t{}", code);
    }
    lists.push_back(std::move(list));
  }
  return lists.dump(-1, ' ', true);
}

PandasLists::PandasLists(const Model& model) : model_(model) {
  if (model.pandas_lists.empty()) return;
  read_json(model.pandas_lists, "pandas_categorical", [&](const Json& lists) {
    for (const Json& list : lists)
      lists_.push_back(dictionary_of(list.get_ref<const Json::array_t&>()));
  });
}

PandasLists::Assignment PandasLists::assign(FunctionRef<Given(size_t)> given) const {
  if (lists_.empty()) return {};
  std::vector<size_t> in_frame;
  std::vector<size_t> in_model;
  for (size_t feature = 0; feature < model_.schema.features; ++feature) {
    if (given(feature) == Given::kFrameCategories) in_frame.push_back(feature);
    if (model_.schema.column(feature).type == ColumnType::kCategory) in_model.push_back(feature);
  }
  // The model does not say which features were ordered categories, so only a frame can.
  const std::vector<size_t>& features = in_frame.size() == lists_.size() ? in_frame : in_model;
  if (features.size() != lists_.size()) {
    const std::string problem = fmt::format(
        "the model was trained on a frame with {} categorical columns, but here {} have that type",
        lists_.size(), in_frame.size());
    if (!in_frame.empty()) fail(ErrorKind::kData, "{}", problem);
    alert("{}, so numbers are taken for positions in its pandas_categorical lists", problem);
    return {};
  }
  Assignment assignment;
  for (size_t list = 0; list < lists_.size(); ++list) {
    const bool has_positions = given(features[list]) == Given::kNumbers && lists_[list].is_text &&
                               lists_[list].numerals == Dictionary::Numerals::kNone;
    if (!has_positions) assignment[features[list]] = list;
  }
  return assignment;
}

InputSchema PandasLists::schema_with(const Assignment& assignment) const {
  InputSchema schema = model_.schema;
  for (const auto& [feature, list] : assignment) {
    InputColumn& column = schema.columns[feature];
    if (column.type != ColumnType::kCategory) column.type = ColumnType::kOrdered;
    column.dictionary = lists_[list];
  }
  return schema;
}

}  // namespace ramet
