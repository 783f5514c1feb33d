#include "io/named_constraints.h"

#include <algorithm>

#include "common/error.h"
#include "common/json.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "io/column_choice.h"

namespace ramet {
namespace {

// A number that is no column's name is a feature's number.
size_t feature_named(std::string_view parameter, std::string_view name, const InputSchema& schema) {
  const bool is_number =
      parse_number<size_t>(name) && std::ranges::count(schema.feature_names, name) == 0;
  const auto feature = choose_column(parameter, fmt::format("{}{}", is_number ? "" : "name:", name),
                                     schema.features, schema.feature_names);
  if (!feature) fail(ErrorKind::kArgument, "{}: a name is empty", parameter);
  return *feature;
}

// From such as "age:1,debt:-1". An item ends at the first comma after a value, so a name may hold
// commas and colons.
std::string value_for_each_feature(const std::string& parameter, std::string_view text,
                                   const InputSchema& schema) {
  std::vector<std::string> values(schema.features, parameter == "feature_contri" ? "1" : "0");
  std::vector<bool> is_named(schema.features);
  std::string item;
  for (const std::string_view piece : split(text, ',')) {
    item += fmt::format("{}{}", item.empty() ? "" : ",", piece);
    const size_t colon = item.rfind(':');
    const std::string value(colon == std::string::npos ? "" : trim(item.substr(colon + 1)));
    if (!parse_number<double>(value)) continue;
    const size_t feature = feature_named(parameter, trim(item.substr(0, colon)), schema);
    if (is_named[feature])
      fail(ErrorKind::kArgument, "{}: {} is named twice", parameter,
           in_quotes(schema.feature_name(feature)));
    is_named[feature] = true;
    values[feature] = value;
    item.clear();
  }
  if (!item.empty())
    fail(ErrorKind::kArgument, "{}: {} needs a colon and a value after the name", parameter,
         in_quotes(item));
  return join(values, ",");
}

// Names are bare, or in quotes as in JSON. Bare numbers stay as they are.
std::string numbered_interactions(std::string_view text, const InputSchema& schema) {
  constexpr const char* kParameter = "interaction_constraints";
  if (text.starts_with("name:")) text.remove_prefix(5);
  std::string numbered;
  while (!(text = trim(text)).empty()) {
    size_t end = std::min(text.find_first_of("[],"), text.size());
    std::string name(trim(text.substr(0, end)));
    if (end == 0 || parse_number<double>(name)) {
      end = std::max<size_t>(end, 1);
      numbered += text.substr(0, end);
    } else {
      if (text[0] == '"') {
        for (end = 1; end < text.size() && text[end] != '"';) end += text[end] == '\\' ? 2 : 1;
        end = std::min(end + 1, text.size());
        name = read_json(text.substr(0, end), kParameter,
                         [](const Json& json) { return json.get<std::string>(); });
      }
      numbered += std::to_string(feature_named(kParameter, name, schema));
    }
    text.remove_prefix(end);
  }
  return numbered;
}

}  // namespace

Config with_names_resolved(Config config, const InputSchema& schema) {
  for (const auto& [name, text] : std::exchange(config.by_name, {}))
    config.apply({{name, value_for_each_feature(name, text, schema), {}}});
  config.interaction_constraints = numbered_interactions(config.interaction_constraints, schema);
  return config;
}

}  // namespace ramet
