#include "io/schema_json.h"

#include <cmath>

namespace ramet {

Json dictionary_to_json(const Dictionary& dictionary) {
  Json values = dictionary.words;
  for (const double number : dictionary.numbers) {
    const bool whole = number == std::floor(number) && std::abs(number) < 0x1p63;
    values.push_back(whole ? Json(static_cast<i64>(number)) : Json(number));
  }
  return values;
}

Json schema_to_json(const Schema& schema) {
  Json dictionaries = Json::array();
  for (const auto& [feature, dictionary] : schema.dictionaries) {
    dictionaries.push_back(
        {{"feature", feature},
         {dictionary.is_text ? "words" : "numbers", dictionary_to_json(dictionary)}});
  }
  return {{"features", schema.features},       {"feature_names", schema.feature_names},
          {"label_index", schema.label_index}, {"label_name", schema.label_name},
          {"classes", schema.classes},         {"dictionaries", dictionaries}};
}

Schema schema_from_json(const Json& json, std::string_view source) {
  const auto index = [&](const Json& value, size_t most) {
    if (!value.is_number_unsigned() || value.get<size_t>() > most) {
      fail(ErrorKind::kData, "{}: a feature number is out of range", source);
    }
    return value.get<size_t>();
  };
  Schema schema;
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
  return schema;
}

}  // namespace ramet
