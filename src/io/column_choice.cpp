#include "io/column_choice.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

constexpr std::string_view kByName = "name:";

class ColumnNames {
 public:
  explicit ColumnNames(std::span<const std::string> names) : names_(names) {
    for (size_t column = 0; column < names.size(); ++column) {
      const auto [entry, is_new] = columns_.emplace(names[column], column);
      if (!is_new) entry->second = kNoColumn;
    }
  }

  bool contains(std::string_view name) const { return columns_.contains(name); }

  size_t column_of(std::string_view name) const {
    if (names_.empty()) fail(ErrorKind::kArgument, "the columns have no names");
    if (!contains(name)) {
      const auto nearest =
          nearest_word(name, std::vector<std::string_view>(names_.begin(), names_.end()));
      fail(ErrorKind::kArgument, "no such column: {}{}", in_quotes(name),
           nearest ? "; did you mean " + in_quotes(*nearest) + "?" : "");
    }
    if (columns_.at(name) == kNoColumn)
      fail(ErrorKind::kArgument, "several columns are named {}; give an index", in_quotes(name));
    return columns_.at(name);
  }

 private:
  std::span<const std::string> names_;
  std::unordered_map<std::string_view, size_t> columns_;  // kNoColumn for a repeated name
};

size_t column_numbered(std::string_view text, size_t count) {
  const auto index = parse_number<size_t>(text);
  if (!index) {
    fail(ErrorKind::kArgument, "{} is not an index; put name: before a name", in_quotes(text));
  }
  if (*index >= count) fail(ErrorKind::kArgument, "an index must be below {}", count);
  return *index;
}

// In the order of the value.
std::vector<size_t> list_columns(std::string_view parameter, std::string_view value, size_t count,
                                 std::span<const std::string> names) {
  const bool by_name = value.starts_with(kByName);
  const std::string_view list = trim(by_name ? value.substr(kByName.size()) : value);
  // A lone name may hold commas.
  const ColumnNames known(by_name ? names : names.first(0));
  const bool lone = known.contains(list);
  std::vector<size_t> columns;
  try {
    for (const std::string_view item : lone ? std::vector{list} : split(list, ',')) {
      columns.push_back(by_name ? known.column_of(trim(item)) : column_numbered(trim(item), count));
    }
  } catch (const Error& error) {
    fail(ErrorKind::kArgument, "{}={}: {}", parameter, value, error.what());
  }
  return columns;
}

}  // namespace

bool chooses_by_name(const Config& config) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          config.label_column, config.weight_column, config.group_column, config.offset_column,
          config.cv_group_column, config.event_column, config.id_column, config.ignore_column,
          config.categorical_feature, config.hash_feature, config.text_feature,
          config.date_feature},
      [](std::string_view value) { return value.starts_with(kByName); });
}

std::vector<size_t> choose_columns(std::string_view parameter, std::string_view value, size_t count,
                                   std::span<const std::string> names) {
  std::vector<size_t> columns = list_columns(parameter, value, count, names);
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

std::optional<size_t> choose_column(std::string_view parameter, std::string_view value,
                                    size_t count, std::span<const std::string> names) {
  const std::vector<size_t> columns = choose_columns(parameter, value, count, names);
  if (columns.size() > 1) fail(ErrorKind::kArgument, "{}={}: must be one column", parameter, value);
  return columns.empty() ? std::nullopt : std::optional(columns[0]);
}

bool is_safe_in_parameters(const std::string& name) {
  return !name.empty() && escaped(name) == name && trim(name) == name &&
         name.find_first_of("\"'\\,:[]#=") == std::string::npos;
}

std::string choice_of(std::span<const size_t> features, const InputSchema& schema) {
  const auto is_safe = [&](size_t feature) {
    const std::string& name = schema.feature_names[feature];
    return is_safe_in_parameters(name) && std::ranges::count(schema.feature_names, name) == 1;
  };
  constexpr size_t kMostNames = 100;
  if (!schema.has_names() || features.size() > kMostNames ||
      !std::ranges::all_of(features, is_safe))
    return join_numbers(features, ',');
  std::vector<std::string> names;
  for (const size_t feature : features) names.push_back(schema.feature_names[feature]);
  return std::string(kByName) + join(names, ",");
}

std::vector<size_t> choose_label_columns(std::string_view value, size_t count,
                                         std::span<const std::string> names) {
  std::vector<size_t> labels = list_columns("label_column", value, count, names);
  if (choose_columns("label_column", value, count, names).size() < labels.size())
    fail(ErrorKind::kArgument, "label_column={}: a column is listed twice", value);
  if (labels.size() == count && count > 0)
    fail(ErrorKind::kArgument, "label_column={}: no column is left for features", value);
  return labels;
}

void set_label_columns(std::span<const size_t> labels, Table& table) {
  InputSchema& schema = table.schema;
  const std::vector<std::string> names = std::exchange(schema.feature_names, {});
  const std::vector<size_t> places = std::exchange(table.columns, {});
  std::map<size_t, InputColumn> inputs = std::exchange(schema.columns, {});
  std::vector<bool> is_label(schema.features);
  schema.labels.clear();
  for (const size_t label : labels) {
    is_label[label] = true;
    schema.labels.push_back({label, names.empty() ? "" : names[label]});
  }
  for (size_t column = 0; column < is_label.size(); ++column) {
    if (is_label[column]) continue;
    if (inputs.contains(column)) schema.columns[table.columns.size()] = std::move(inputs[column]);
    if (!names.empty()) schema.feature_names.push_back(names[column]);
    table.columns.push_back(places[column]);
  }
  schema.features = table.columns.size();
}

void assign_roles(const Config& config, InputSchema& schema) {
  for (const size_t feature :
       choose_columns("ignore_column", config.ignore_column, schema.features, schema.feature_names))
    schema.columns[feature].role = ColumnRole::kIgnored;
  for (const size_t feature :
       choose_columns("id_column", config.id_column, schema.features, schema.feature_names)) {
    InputColumn& input = schema.columns[feature];
    input.is_copied = true;
    if (input.role == ColumnRole::kFeature) input.role = ColumnRole::kIgnored;
  }
  std::map<size_t, std::string_view> taken;
  for (const auto& [role, parameter, value] : kRoleParameters) {
    const auto feature =
        choose_column(parameter, config.*value, schema.features, schema.feature_names);
    if (!feature) continue;
    if (const auto [other, is_free] = taken.emplace(*feature, parameter); !is_free)
      fail(ErrorKind::kArgument, "{} and {} name the same column", other->second, parameter);
    if (const auto earlier = schema.feature_with(role))
      schema.columns[*earlier].role = ColumnRole::kIgnored;
    schema.columns[*feature].role = role;
  }
}

void apply_column_choices(const Config& config, Table& table) {
  InputSchema& schema = table.schema;
  assign_roles(config, schema);
  const auto choose_features = [&](std::string_view parameter, std::string_view value) {
    std::vector<size_t> chosen =
        choose_columns(parameter, value, schema.features, schema.feature_names);
    std::erase_if(chosen, [&](size_t i) { return schema.column(i).role != ColumnRole::kFeature; });
    for (const size_t feature : chosen) {
      schema.columns[feature].type = ColumnType::kCategory;
      schema.columns[feature].dictionary.reset();
    }
    return chosen;
  };
  choose_features("categorical_feature", config.categorical_feature);
  for (const size_t feature : choose_features("text_feature", config.text_feature))
    schema.columns[feature].content = ColumnContent::kFreeText;
  for (const size_t feature :
       choose_columns("date_feature", config.date_feature, schema.features, schema.feature_names)) {
    InputColumn& input = schema.columns[feature];
    if (input.type != ColumnType::kNumber && input.type != ColumnType::kDate &&
        !table.is_text(feature))
      fail(ErrorKind::kArgument, "date_feature: {} holds categories or durations",
           in_quotes(schema.feature_name(feature)));
    if (input.type != ColumnType::kDate)
      input = {.role = input.role, .content = ColumnContent::kDate};
  }
  schema.positive_class = config.positive_class;
  Preparation& preparation = schema.preparation = with_missing_of(config, {});
  preparation.hashed = choose_features("hash_feature", config.hash_feature);
  if (!preparation.hashed.empty()) {
    preparation.buckets = config.hash_buckets;
    preparation.seed = config.hash_seed;
  }
  for (const size_t feature : preparation.hashed)
    schema.columns[feature].content = ColumnContent::kPlain;
  for (auto& [feature, input] : schema.columns) {
    if (input.role == ColumnRole::kFeature) continue;
    input = {.role = input.role,
             .is_frame_category = input.is_frame_category,
             .is_copied = input.is_copied};
    if (input.role == ColumnRole::kIgnored) table.columns[feature] = kNoColumn;
  }
}

Preparation with_missing_of(const Config& config, Preparation preparation) {
  if (!config.is_given("missing")) return preparation;
  const std::optional<double> value = parse_number<double>(config.missing);
  if (!value) fail(ErrorKind::kArgument, "missing={}: must be a number, or nan", config.missing);
  preparation.missing = std::isnan(*value) ? std::nullopt : value;
  return preparation;
}

}  // namespace ramet
