#include "io/schema_json.h"

#include <cmath>

#include "common/text.h"
#include "dataset/bin_mapper.h"

namespace ramet {

Json dictionary_to_json(const Dictionary& dictionary) {
  Json values = dictionary.words;
  for (const double number : dictionary.numbers) {
    const bool whole = number == std::floor(number) && std::abs(number) < 0x1p63;
    values.push_back(whole ? Json(static_cast<i64>(number)) : Json(number));
  }
  return values;
}

Json schema_summary(const InputSchema& schema) {
  Json names = Json::array();
  Json categories = Json::array();
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const auto dictionary = schema.dictionaries.find(feature);
    names.push_back(schema.feature_name(feature));
    categories.push_back(
        dictionary == schema.dictionaries.end() ? Json() : dictionary_to_json(dictionary->second));
  }
  Json summary;
  summary["feature_names"] = std::move(names);
  summary["has_names"] = schema.has_names();
  summary["categories"] = std::move(categories);
  summary["classes"] = schema.classes;
  return summary;
}

Json schema_to_json(const InputSchema& schema) {
  Json dictionaries = Json::array();
  for (const auto& [feature, dictionary] : schema.dictionaries) {
    dictionaries.push_back(
        {{"feature", feature},
         {dictionary.is_text ? "words" : "numbers", dictionary_to_json(dictionary)}});
  }
  Json json{{"features", schema.features},       {"feature_names", schema.feature_names},
            {"label_index", schema.label_index}, {"label_name", schema.label_name},
            {"classes", schema.classes},         {"dictionaries", dictionaries}};
  const Preparation& preparation = schema.preparation;
  if (!preparation.hashed.empty()) {
    json["hashing"] = {{"features", preparation.hashed},
                       {"buckets", preparation.buckets},
                       {"seed", preparation.seed}};
  }
  // As text, since JSON has no infinity.
  if (preparation.missing) json["missing"] = fmt::format("{}", *preparation.missing);
  return json;
}

InputSchema schema_from_json(const Json& json, std::string_view source) {
  const auto index = [&](const Json& value, size_t most) {
    if (!value.is_number_unsigned() || value.get<size_t>() > most) {
      fail(ErrorKind::kData, "{}: a feature number, or another count, is out of range", source);
    }
    return value.get<size_t>();
  };
  InputSchema schema;
  schema.features = index(json.at("features"), kMostFeatures);
  schema.label_index = index(json.at("label_index"), schema.features);
  json.at("feature_names").get_to(schema.feature_names);
  json.at("label_name").get_to(schema.label_name);
  json.at("classes").get_to(schema.classes);
  if (schema.features == 0 ||
      (schema.has_names() && schema.feature_names.size() != schema.features)) {
    fail(ErrorKind::kData, "{}: the features and their names do not match", source);
  }
  for (const Json& entry : json.at("dictionaries")) {
    Dictionary& dictionary = schema.dictionaries[index(entry.at("feature"), schema.features - 1)];
    dictionary.is_text = entry.contains("words");
    if (dictionary.is_text) {
      entry.at("words").get_to(dictionary.words);
    } else {
      entry.at("numbers").get_to(dictionary.numbers);
    }
  }
  Preparation& preparation = schema.preparation;
  if (json.contains("hashing")) {
    const Json& hashing = json.at("hashing");
    for (const Json& feature : hashing.at("features"))
      preparation.hashed.push_back(index(feature, schema.features - 1));
    preparation.buckets = index(hashing.at("buckets"), kMostCodes);
    preparation.seed = index(hashing.at("seed"), UINT32_MAX);
    if (preparation.buckets == 0 || !std::ranges::is_sorted(preparation.hashed))
      fail(ErrorKind::kData, "{}: the hashing has no buckets, or its features are out of order",
           source);
  }
  if (json.contains("missing")) {
    preparation.missing = parse_number<double>(json.at("missing").get<std::string>());
    if (!preparation.missing) fail(ErrorKind::kData, "{}: the missing value is no number", source);
  }
  return schema;
}

}  // namespace ramet
