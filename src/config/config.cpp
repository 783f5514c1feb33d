#include "config/config.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "config/parameter_table.h"

namespace ramet {
namespace {

std::string place_of(const Setting& setting) {
  return setting.origin.empty() ? std::string() : setting.origin + ": ";
}

void warn_unknown(const Setting& setting) {
  const auto nearest = nearest_word(setting.key, parameter_keys());
  alert("{}unknown parameter {} is ignored{}", place_of(setting), in_quotes(setting.key),
        nearest ? fmt::format("; did you mean {}?", *nearest) : "");
}

void assign(Config& config, const Parameter& parameter, const Setting& setting) {
  static const Config defaults;
  constexpr std::string_view kByName = "name:";
  const bool is_per_feature = parameter.section == "Constraints" &&
                              (std::holds_alternative<Config::Ints Config::*>(parameter.field) ||
                               std::holds_alternative<Config::Doubles Config::*>(parameter.field));
  if (is_per_feature && setting.value.starts_with(kByName)) {
    config.by_name[std::string(parameter.name)] = setting.value.substr(kByName.size());
    return parameter.assign(config, "");
  }
  try {
    parameter.assign(config, setting.value);
    if (parameter.text(config) == parameter.text(defaults)) return;

    if (parameter.role == Role::kRefused) {
      fail(ErrorKind::kArgument, "not supported. {}", parameter.help);
    }
  } catch (const Error& error) {
    constexpr size_t kLongestShown = 200;
    fail(ErrorKind::kArgument, "{}{}={}: {}", place_of(setting), setting.key,
         setting.value.substr(0, kLongestShown), error.what());
  }
}

}  // namespace

Config::Config() {
  for (const Parameter& parameter : parameter_table()) {
    parameter.assign(*this, parameter.default_text);
  }
}

Config::Config(const Settings& settings) : Config() { apply(settings); }

void Config::apply(const Settings& settings) {
  std::map<const Parameter*, const Setting*> winners;
  std::vector<const Setting*> losers;
  for (const Setting& setting : settings) {
    const Parameter* parameter = find_parameter(setting.key);
    if (parameter == nullptr || !winners.emplace(parameter, &setting).second) {
      losers.push_back(&setting);
      continue;
    }
    by_name.erase(std::string(parameter->name));
    if (setting.value.empty()) {
      parameter->assign(*this, parameter->default_text);
      given.erase(std::string(parameter->name));
    } else {
      assign(*this, *parameter, setting);
      given.emplace(parameter->name);
    }
  }
  // The warnings wait until here so that they follow the verbosity just set.
  const int outer_verbosity = exchange_verbosity(verbosity);
  for (const Setting* setting : losers) {
    const auto winner = winners.find(find_parameter(setting->key));
    if (winner == winners.end()) {
      warn_unknown(*setting);
    } else if (winner->second->value != setting->value &&
               winner->second->origin.empty() == setting->origin.empty()) {
      alert("{}{}={} is ignored, since {}={} comes first", place_of(*setting), setting->key,
            setting->value, winner->second->key, winner->second->value);
    }
  }
  exchange_verbosity(outer_verbosity);
}

bool uses_goss(const Config& config) {
  return config.data_sample_strategy == "goss" || config.boosting == "goss";
}

bool is_monotone(const Config& config) {
  return config.by_name.contains("monotone_constraints") ||
         std::ranges::any_of(config.monotone_constraints,
                             [](int direction) { return direction != 0; });
}

bool takes_class_labels(const Config& config) {
  return config.objective == "binary" || config.objective.starts_with("multiclass");
}

Settings with_config_file(Settings command_line) {
  for (const Setting& setting : command_line) {
    if (find_parameter(setting.key) != find_parameter("config")) continue;
    const Settings from_file = read_config_file(setting.value);
    command_line.insert(command_line.end(), from_file.begin(), from_file.end());
    break;
  }
  return command_line;
}

}  // namespace ramet
