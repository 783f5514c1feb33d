#include "config/typed_parameters.h"

#include "config/parameter_table.h"

namespace ramet {
namespace {

Json typed_value(const Parameter& parameter, const std::string& text, Config& scratch) {
  if (parameter.name == "interaction_constraints" || parameter.name == "categorical_feature") {
    const Json list = Json::parse('[' + text + ']', nullptr, false);
    return list.is_discarded() ? Json(text) : list;
  }
  try {
    parameter.assign(scratch, text);
  } catch (const Error&) {
    return text;  // another version's value
  }
  if (parameter.name == "alpha" && scratch.alpha.size() == 1) return scratch.alpha[0];
  return std::visit(
      [&]<typename Value>(Value Config::*field) -> Json {
        if constexpr (std::is_same_v<Value, Config::Switch>) {
          return (scratch.*field).value_or(false);
        } else {
          return scratch.*field;
        }
      },
      parameter.field);
}

}  // namespace

Json typed_parameters(const Settings& settings) {
  Config scratch;
  Json values = Json::object();
  for (const Setting& setting : settings) {
    const Parameter* parameter = find_parameter(setting.key);
    if (parameter != nullptr && !setting.value.empty())
      values[setting.key] = typed_value(*parameter, setting.value, scratch);
  }
  return values;
}

}  // namespace ramet
