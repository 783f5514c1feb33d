#include "io/column_choice.h"

#include <algorithm>

#include "common/error.h"
#include "common/text.h"
#include "features/preparation.h"

namespace ramet {
namespace {

constexpr std::string_view kByName = "name:";

size_t column_named(std::string_view name, std::span<const std::string> names) {
  if (names.empty()) fail(ErrorKind::kArgument, "the columns have no names");
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    const auto nearest =
        nearest_word(name, std::vector<std::string_view>(names.begin(), names.end()));
    fail(ErrorKind::kArgument, "no such column: {}{}", in_quotes(name),
         nearest ? "; did you mean " + in_quotes(*nearest) + "?" : "");
  }
  if (std::find(found + 1, names.end(), name) != names.end()) {
    fail(ErrorKind::kArgument, "several columns are named {}; give an index", in_quotes(name));
  }
  return found - names.begin();
}

size_t column_numbered(std::string_view text, size_t count) {
  const auto index = parse_number<size_t>(text);
  if (!index) {
    fail(ErrorKind::kArgument, "{} is not an index; put name: before a name", in_quotes(text));
  }
  if (*index >= count) fail(ErrorKind::kArgument, "an index must be below {}", count);
  return *index;
}

}  // namespace

bool chooses_by_name(const Config& config) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{config.label_column, config.weight_column,
                                              config.group_column, config.ignore_column,
                                              config.categorical_feature, config.hash_feature},
      [](std::string_view value) { return value.starts_with(kByName); });
}

std::vector<size_t> choose_columns(std::string_view parameter, std::string_view value, size_t count,
                                   std::span<const std::string> names) {
  const bool by_name = value.starts_with(kByName);
  const std::string_view list = trim(by_name ? value.substr(kByName.size()) : value);
  // A lone name may hold commas.
  const bool lone = by_name && std::ranges::find(names, list) != names.end();
  std::vector<size_t> columns;
  try {
    for (const std::string_view item : lone ? std::vector{list} : split(list, ',')) {
      columns.push_back(by_name ? column_named(trim(item), names)
                                : column_numbered(trim(item), count));
    }
  } catch (const Error& error) {
    fail(ErrorKind::kArgument, "{}={}: {}", parameter, value, error.what());
  }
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

void apply_feature_choices(const Config& config, Table& table) {
  const auto choose = [&](std::string_view parameter, std::string_view value) {
    return choose_columns(parameter, value, table.schema.features, table.schema.feature_names);
  };
  for (const size_t feature : choose("ignore_column", config.ignore_column)) {
    table.columns[feature] = kNoColumn;
  }
  const auto is_ignored = [&](size_t feature) { return table.columns[feature] == kNoColumn; };
  Preparation& preparation = table.schema.preparation = with_missing_of(config, {});
  preparation.hashed = choose("hash_feature", config.hash_feature);
  std::erase_if(preparation.hashed, is_ignored);
  if (!preparation.hashed.empty()) {
    preparation.buckets = config.hash_buckets;
    preparation.seed = config.hash_seed;
  }
  const std::vector<size_t> listed = choose("categorical_feature", config.categorical_feature);
  std::set<size_t> categorical(listed.begin(), listed.end());
  categorical.insert(table.categorical.begin(), table.categorical.end());
  categorical.insert(preparation.hashed.begin(), preparation.hashed.end());
  std::erase_if(categorical, is_ignored);
  table.categorical.assign(categorical.begin(), categorical.end());
}

}  // namespace ramet
