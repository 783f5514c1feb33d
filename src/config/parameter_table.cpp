#include "config/parameter_table.h"

#include <cmath>
#include <limits>
#include <map>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

template <typename T>
constexpr bool kIsList = false;
template <typename T>
constexpr bool kIsList<std::vector<T>> = true;

struct Interval {
  explicit Interval(std::string_view text) {
    if (text.empty()) return;
    const auto ends = split(text.substr(1, text.size() - 2), ',');
    low = parse_number<double>(trim(ends[0])).value();
    high = parse_number<double>(trim(ends[1])).value();
    has_low = text.front() == '[';
    has_high = text.back() == ']';
  }

  bool contains(double x) const {
    return (has_low ? x >= low : x > low) && (has_high ? x <= high : x < high);
  }

  std::string describe(std::string text) const {
    if (std::isfinite(low)) text += fmt::format(", {} {}", has_low ? "at least" : "above", low);
    if (std::isfinite(high)) text += fmt::format(", {} {}", has_high ? "at most" : "below", high);
    return text;
  }

  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool has_low = false;
  bool has_high = false;
};

// Each `read` returns false if the text is not an allowed value.

bool read(std::string_view text, std::string_view /*allowed*/, bool& value) {
  const std::string word = lower_case(text);
  value = word == "true" || word == "+" || word == "1";
  return value || word == "false" || word == "-" || word == "0";
}

bool read(std::string_view text, std::string_view allowed, Config::Switch& value) {
  value.reset();
  return lower_case(text) == "auto" || read(text, allowed, value.emplace());
}

bool read(std::string_view text, std::string_view allowed, double& value) {
  value = parse_number<double>(text).value_or(std::nan(""));
  return Interval(allowed).contains(value);
}

bool read(std::string_view text, std::string_view allowed, int& value) {
  double number = 0;
  if (!read(text, allowed, number) || std::abs(number) > std::numeric_limits<int>::max()) {
    return false;
  }
  value = static_cast<int>(number);
  return value == number;
}

bool read(std::string_view text, std::string_view allowed, std::string& value) {
  value = text;
  if (allowed.empty()) return true;
  const std::string word = lower_case(text);
  for (const std::string_view choice : split(allowed, '|')) {
    const auto spellings = split(choice, '=');
    for (const std::string_view spelling : spellings) {
      if (spelling != word) continue;
      value = spellings[0];
      return true;
    }
  }
  return false;
}

template <typename Item>
bool read(std::string_view text, std::string_view allowed, std::vector<Item>& values) {
  values.clear();
  for (const std::string_view part : split(text, ',')) {
    if (!read(trim(part), allowed, values.emplace_back())) return false;
  }
  return true;
}

template <typename Value>
std::string describe(std::string_view allowed) {
  if constexpr (kIsList<Value>) {
    return "a list with commas, each " + describe<typename Value::value_type>(allowed);
  } else if constexpr (std::is_same_v<Value, bool>) {
    return "true or false";
  } else if constexpr (std::is_same_v<Value, Config::Switch>) {
    return "true, false or auto";
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return Interval(allowed).describe(std::is_integral_v<Value> ? "an integer" : "a number");
  } else {
    std::vector<std::string> names;
    for (const auto choice : split(allowed, '|')) names.emplace_back(split(choice, '=')[0]);
    return names.empty() ? "text" : "one of " + join(names, ", ");
  }
}

// Booleans are 0 and 1, as in LightGBM's model files.
std::string write(bool value) { return value ? "1" : "0"; }
std::string write(const Config::Switch& value) { return value ? write(*value) : "auto"; }
std::string write(int value) { return std::to_string(value); }
std::string write(double value) { return fmt::format("{}", value); }
std::string write(const std::string& value) { return value; }

template <typename Item>
std::string write(const std::vector<Item>& values) {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const Item& value : values) parts.push_back(write(value));
  return join(parts, ",");
}

std::vector<Parameter> make_table() {
  using enum Role;
  std::vector<Parameter> table;
  std::string_view section;
#define SECTION(title) section = title;
#define PARAMETER(type, name, ...) table.push_back({#name, &Config::name, __VA_ARGS__, section});
#include "config/parameters.def"
#undef PARAMETER
#undef SECTION
  return table;
}

struct KeyIndex {
  KeyIndex() {
    for (const Parameter& parameter : parameter_table()) add(parameter.name, parameter);
    for (const Parameter& parameter : parameter_table()) {
      for (const std::string_view alias : split(parameter.aliases, ' ')) add(alias, parameter);
    }
  }
  void add(std::string_view key, const Parameter& parameter) {
    keys.push_back(key);
    parameters.emplace(key, &parameter);
  }

  std::vector<std::string_view> keys;
  std::map<std::string_view, const Parameter*> parameters;
};

const KeyIndex& key_index() {
  static const KeyIndex index;
  return index;
}

}  // namespace

void Parameter::assign(Config& config, std::string_view value) const {
  if (!std::visit([&](auto member) { return read(value, allowed, config.*member); }, field)) {
    fail(ErrorKind::kArgument, "must be {}", describe_values());
  }
}

std::string Parameter::text(const Config& config) const {
  return std::visit([&](auto member) { return write(config.*member); }, field);
}

std::string Parameter::describe_values() const {
  return std::visit([&]<typename Value>(Value Config::*) { return describe<Value>(allowed); },
                    field);
}

std::span<const Parameter> parameter_table() {
  static const std::vector<Parameter> table = make_table();
  return table;
}

const Parameter* find_parameter(std::string_view key) {
  const auto found = key_index().parameters.find(lower_case(key));
  return found == key_index().parameters.end() ? nullptr : found->second;
}

std::span<const std::string_view> parameter_keys() { return key_index().keys; }

Settings settings_with_role(const Config& config, Role role) {
  Settings settings;
  for (const Parameter& parameter : parameter_table()) {
    if (parameter.role != role) continue;
    settings.push_back({std::string(parameter.name), parameter.text(config), {}});
  }
  return settings;
}

}  // namespace ramet
