#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "config/config.h"

namespace ramet {

enum class Role {
  kModel,     // shapes the model, and is written into it
  kBins,      // the same, but is fixed when a dataset is binned
  kRun,       // names a file, or says how to run; never written into a model
  kNoEffect,  // LightGBM's, accepted because it cannot matter here
  kRefused,   // LightGBM's; any value but the default is an error that gives the reason

};

struct Parameter {
  using Field =
      std::variant<bool Config::*, int Config::*, double Config::*, Config::Text Config::*,
                   Config::Texts Config::*, Config::Ints Config::*, Config::Doubles Config::*,
                   Config::Switch Config::*>;

  // Throws an Error that says what is allowed.
  void assign(Config& config, std::string_view value) const;
  std::string text(const Config& config) const;
  // Such as "an integer, at least 2".
  std::string describe_values() const;

  std::string_view name;
  Field field;
  std::string_view default_text;
  std::string_view aliases;
  std::string_view allowed;
  Role role = Role::kRun;
  std::string_view help;
  std::string_view section;
};

std::span<const Parameter> parameter_table();
// By name or alias, in any case; null if there is none.
const Parameter* find_parameter(std::string_view key);
std::span<const std::string_view> parameter_keys();

// The values of the parameters that have `role`, in table order.
Settings settings_with_role(const Config& config, Role role);

}  // namespace ramet
