#include "io/schema_json.h"

#include <cmath>
#include <set>

#include "common/text.h"
#include "io/derivation_json.h"

namespace ramet {
namespace {

constexpr std::array<std::string_view, 7> kRoles{"feature", "weight",   "group", "offset",
                                                 "ignored", "cv_group", "event"};
constexpr std::array<std::string_view, 5> kTypes{"number", "category", "ordered", "date", "time"};
constexpr std::array<std::string_view, 3> kContents{"plain", "free_text", "date"};
constexpr std::array<std::string_view, 3> kNumerals{"none", "some", "all"};

template <typename Enum>
void put_name(Json& json, const char* key, std::span<const std::string_view> names, Enum value) {
  if (value != Enum()) json[key] = names[static_cast<size_t>(value)];
}

Json column_to_json(size_t feature, const InputColumn& column) {
  Json json{{"feature", feature}};
  put_name(json, "role", kRoles, column.role);
  if (column.is_copied) json["is_id"] = true;
  put_name(json, "type", kTypes, column.type);
  put_name(json, "content", kContents, column.content);
  if (column.date_order != DateOrder::kUnknown) json["date_format"] = name_of(column.date_order);
  if (column.dictionary) {
    json[column.has_words() ? "words" : "numbers"] = dictionary_to_json(*column.dictionary);
    put_name(json, "numerals", kNumerals, column.dictionary->numerals);
  } else if (column.is_frame_category) {
    json["is_frame_category"] = true;
  }
  if (column.seen.bits.empty()) return json;
  // As text, since not every reader of JSON keeps 64 bits.
  std::string bits;
  for (const u64 word : column.seen.bits) bits += fmt::format("{:016x}", word);
  json["seen"] = bits;
  json["rare_share"] = column.seen.rare_share;
  return json;
}

class SchemaReader {
 public:
  explicit SchemaReader(std::string_view source) : source_(source) {}

  InputSchema read(const Json& json) {
    schema_.features = index(json.at("features"), kMostFeatures);
    read_labels(json);
    json.at("feature_names").get_to(schema_.feature_names);
    json.at("classes").get_to(schema_.classes);
    require(schema_.features > 0 &&
                (!schema_.has_names() || schema_.feature_names.size() == schema_.features),
            "the features and their names do not match");
    const bool is_format_1 = json.contains("dictionaries");
    for (const Json& entry : json.at(is_format_1 ? "dictionaries" : "columns")) {
      InputColumn& column = schema_.columns[index(entry.at("feature"), schema_.features - 1)];
      column = read_column(entry);
      if (!is_format_1 || !column.dictionary) continue;
      column.type = ColumnType::kCategory;
      column.dictionary->numerals = numerals_among(column.dictionary->words);
    }
    read_preparation(json);
    const std::string mark = json.value("decimal_mark", "");
    require(mark.empty() || mark == "." || mark == ",", "the decimal mark is unknown");
    schema_.decimal_mark = mark[0];
    schema_.has_offsets = json.value("has_offsets", false);
    schema_.positive_class = json.value("positive_class", "");
    schema_.knows_roles = json.value("knows_roles", !is_format_1);
    if (json.contains("derived"))
      schema_.derived = derivations_from_json(json.at("derived"), schema_.features, source_);
    return std::move(schema_);
  }

 private:
  void require(bool holds, std::string_view problem) const {
    if (!holds) fail(ErrorKind::kData, "{}: {}", source_, problem);
  }

  size_t index(const Json& value, size_t most) const {
    require(value.is_number_unsigned() && value.get<size_t>() <= most,
            "a feature number, or another count, is out of range");
    return value.get<size_t>();
  }

  template <typename Enum>
  Enum named(const Json& json, const char* key, std::span<const std::string_view> names) const {
    const auto found = std::ranges::find(names, json.value(key, std::string(names[0])));
    require(found != names.end(), fmt::format("a column's {} is unknown", key));
    return static_cast<Enum>(found - names.begin());
  }

  void read_labels(const Json& json) {
    const Json more = json.value("more_labels", Json::array());
    const size_t last_column = schema_.features + more.size();
    schema_.labels = {{index(json.at("label_index"), last_column), json.at("label_name")}};
    for (const Json& label : more)
      schema_.labels.push_back({index(label.at("index"), last_column), label.at("name")});
    const std::vector<size_t> columns = schema_.label_columns();
    require(std::set(columns.begin(), columns.end()).size() == columns.size(),
            "two labels have the same column");
  }

  InputColumn read_column(const Json& json) const {
    InputColumn column{.role = named<ColumnRole>(json, "role", kRoles),
                       .type = named<ColumnType>(json, "type", kTypes),
                       .date_order = date_order_of(json.value("date_format", "")),
                       .is_frame_category = json.value("is_frame_category", false),
                       .content = named<ColumnContent>(json, "content", kContents)};
    if (const bool is_text = json.contains("words"); is_text || json.contains("numbers")) {
      Dictionary& dictionary = column.dictionary.emplace(
          Dictionary{.is_text = is_text,
                     .numerals = named<Dictionary::Numerals>(json, "numerals", kNumerals)});
      for (const Json& value : json.at(is_text ? "words" : "numbers")) {
        if (is_text) {
          dictionary.words.push_back(value.is_null() ? "" : value.get<std::string>());
        } else {
          dictionary.numbers.push_back(value.is_null() ? std::nan("") : value.get<double>());
        }
      }
    }
    const std::string bits = json.value("seen", "");
    for (size_t at = 0; at + 16 <= bits.size(); at += 16)
      std::from_chars(&bits[at], &bits[at + 16], column.seen.bits.emplace_back(), 16);
    column.seen.rare_share = json.value("rare_share", 0.0);
    column.is_copied = json.value("is_id", false);
    return column;
  }

  void read_preparation(const Json& json) {
    Preparation& preparation = schema_.preparation;
    if (json.contains("hashing")) {
      const Json& hashing = json.at("hashing");
      for (const Json& feature : hashing.at("features"))
        preparation.hashed.push_back(index(feature, schema_.features - 1));
      preparation.buckets = index(hashing.at("buckets"), kMostCodes);
      preparation.seed = index(hashing.at("seed"), UINT32_MAX);
      preparation.cleans_hashed_words = hashing.value("cleans_words", false);
      require(preparation.buckets > 0 && std::ranges::is_sorted(preparation.hashed),
              "the hashing has no buckets, or its features are out of order");
    }
    if (json.contains("missing")) {
      preparation.missing = parse_number<double>(json.at("missing").get<std::string>());
      require(preparation.missing.has_value(), "the missing value is no number");
    }
  }

  std::string_view source_;
  InputSchema schema_;
};

}  // namespace

Json dictionary_to_json(const Dictionary& dictionary) {
  Json values = Json::array();
  for (size_t code = 0; code < dictionary.size(); ++code) {
    if (dictionary.is_blank(code)) {
      values.push_back(nullptr);
    } else if (dictionary.is_text) {
      values.push_back(dictionary.words[code]);
    } else {
      const double number = dictionary.numbers[code];
      const bool whole = number == std::floor(number) && std::abs(number) < 0x1p63;
      values.push_back(whole ? Json(static_cast<i64>(number)) : Json(number));
    }
  }
  return values;
}

Json schema_summary(const InputSchema& schema) {
  Json summary;
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const InputColumn& column = schema.column(feature);
    summary["feature_names"].push_back(schema.feature_name(feature));
    summary["has_words"].push_back(column.has_words());
    summary["roles"].push_back(kRoles[static_cast<size_t>(column.role)]);
    summary["types"].push_back(kTypes[static_cast<size_t>(column.type)]);
    summary["categories"].push_back(column.dictionary ? dictionary_to_json(*column.dictionary)
                                                      : Json());
  }
  summary["has_names"] = schema.has_names();
  summary["hashed"] = schema.preparation.hashed;
  summary["has_offsets"] = schema.has_offsets;
  summary["classes"] = schema.classes;
  summary["label_names"] =
      schema.has_label_names() ? schema.label_names() : std::vector<std::string>();
  return summary;
}

Json schema_to_json(const InputSchema& schema) {
  Json columns = Json::array();
  for (const auto& [feature, column] : schema.columns)
    columns.push_back(column_to_json(feature, column));
  Json json{{"features", schema.features},
            {"feature_names", schema.feature_names},
            {"label_index", schema.labels[0].index},
            {"label_name", schema.labels[0].name},
            {"classes", schema.classes},
            {"columns", columns}};
  for (const LabelColumn& label : std::span(schema.labels).subspan(1))
    json["more_labels"].push_back({{"index", label.index}, {"name", label.name}});
  const Preparation& preparation = schema.preparation;
  if (!preparation.hashed.empty()) {
    json["hashing"] = {{"features", preparation.hashed},
                       {"buckets", preparation.buckets},
                       {"seed", preparation.seed},
                       {"cleans_words", preparation.cleans_hashed_words}};
  }
  // As text, since JSON has no infinity.
  if (preparation.missing) json["missing"] = fmt::format("{}", *preparation.missing);
  if (schema.decimal_mark != 0) json["decimal_mark"] = std::string(1, schema.decimal_mark);
  if (schema.has_offsets) json["has_offsets"] = true;
  if (!schema.positive_class.empty()) json["positive_class"] = schema.positive_class;
  if (!schema.knows_roles) json["knows_roles"] = false;
  if (!schema.derived.empty()) json["derived"] = derivations_to_json(schema.derived);
  return json;
}

InputSchema schema_from_json(const Json& json, std::string_view source) {
  return SchemaReader(source).read(json);
}

}  // namespace ramet
