#include "training/search_space.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "math/elementary.h"

namespace ramet {
namespace {

std::vector<std::string> built_in_space(const Config& config, const RowSet& rows,
                                        Collective& collective) {
  const size_t count = collective.total(rows.size());
  std::vector<std::string> space{
      "learning_rate:0.02..0.2:log",
      fmt::format("num_leaves:4..{}:log", std::clamp<size_t>(count / 40, 8, 512)),
      fmt::format("min_data_in_leaf:2..{}:log", std::clamp<size_t>(count / 20, 4, 300)),
      "feature_fraction:0.3..1",
      "lambda_l2:0.01..100:log",
      "extra_trees:false:false:true"};
  const bool samples_otherwise = uses_goss(config) || config.is_given("bagging_freq") ||
                                 config.pos_bagging_fraction < 1 || config.neg_bagging_fraction < 1;
  if (!samples_otherwise) space.emplace_back("bagging_fraction:0.5..1");
  if (std::ranges::any_of(rows.data()->features(), [](const BinnedFeature& feature) {
        return feature.mapper.is_categorical();
      })) {
    space.emplace_back("cat_smooth:1..100:log");
    space.emplace_back("min_data_per_group:5..200:log");
  }
  std::erase_if(space, [&](const std::string& text) {
    return config.is_given(text.substr(0, text.find(':')));
  });
  if (space.empty())
    fail(ErrorKind::kArgument,
         "task=tune: all parameters that it would vary are given; name others in search_space");
  return space;
}

}  // namespace

SearchSpace::Dimension::Dimension(std::string_view text) {
  const auto refuse = [&](std::string_view problem) {
    fail(ErrorKind::kArgument, "search_space: {}: {}", in_quotes(text), problem);
  };
  std::vector<std::string_view> parts = split(text, ':');
  for (std::string_view& part : parts) part = trim(part);
  const Parameter* parameter = parts.empty() ? nullptr : find_parameter(parts[0]);
  if (parameter == nullptr)
    fail(ErrorKind::kArgument, "search_space: {} is not a parameter",
         in_quotes(text.substr(0, text.find(':'))));
  name = parameter->name;
  if (parameter->role == Role::kBins) refuse("all trials share their bins");
  if (parameter->role != Role::kModel || parameter->section == "Evaluation" || name == "num_class")
    refuse("that parameter cannot be varied");
  if (parts.size() < 2) refuse("a range such as 1..10 or choices such as a:b must follow the name");

  const size_t dots = parts[1].find("..");
  if (dots == std::string_view::npos) {
    choices.assign(parts.begin() + 1, parts.end());
  } else {
    is_whole = std::holds_alternative<int Config::*>(parameter->field);
    is_logarithmic = parts.size() == 3 && parts[2] == "log";
    low = parse_number<double>(parts[1].substr(0, dots)).value_or(HUGE_VAL);
    high = parse_number<double>(parts[1].substr(dots + 2)).value_or(HUGE_VAL);
    if (parts.size() != (is_logarithmic ? 3 : 2) || !std::isfinite(high - low) || low > high)
      refuse("a range is LOW..HIGH or LOW..HIGH:log");
    if (is_logarithmic && low <= 0) refuse("a logarithmic range must lie above 0");
    if (!is_whole && !std::holds_alternative<double Config::*>(parameter->field))
      refuse("that parameter is not a number");
  }
  Config checked;
  for (const std::string& value :
       choices.empty() ? std::vector{fmt::format("{}", low), fmt::format("{}", high)} : choices)
    checked.apply({{name, value, "search_space"}});
}

std::string SearchSpace::Dimension::value_at(double place) const {
  if (!choices.empty())
    return choices[std::min(choices.size() - 1,
                            static_cast<size_t>(place * static_cast<double>(choices.size())))];
  // Each whole number stands for the stretch up to the next.
  const double end = is_whole ? high + 1 : high;
  const double value = is_logarithmic ? low * portable_exp(place * portable_log(end / low))
                                      : low + place * (end - low);
  if (is_whole) return std::to_string(static_cast<i64>(std::clamp(std::floor(value), low, high)));
  // Three digits are easier to read, and no worse.
  return fmt::format(
      "{}",
      std::clamp(parse_number<double>(fmt::format("{:.3g}", value)).value_or(value), low, high));
}

double SearchSpace::Dimension::place_of(const std::string& value) const {
  if (!choices.empty()) {
    const auto found = std::ranges::find(choices, value);
    return found == choices.end() ? 0
                                  : (static_cast<double>(found - choices.begin()) + 0.5) /
                                        static_cast<double>(choices.size());
  }
  const double number = std::clamp(parse_number<double>(value).value_or(low), low, high);
  if (low == high) return 0;
  return is_logarithmic ? portable_log(number / low) / portable_log(high / low)
                        : (number - low) / (high - low);
}

SearchSpace::SearchSpace(const Config& config, const RowSet& rows, Collective& collective)
    : is_built_in_(config.search_space.empty()) {
  for (const std::string& text :
       is_built_in_ ? built_in_space(config, rows, collective) : config.search_space) {
    Dimension dimension(text);
    const std::string& name = dimension.name;
    if (std::ranges::count(dimensions_, name, &Dimension::name) > 0)
      fail(ErrorKind::kArgument, "search_space names {} twice", name);
    if (name == "objective" && config.metric.empty())
      fail(ErrorKind::kArgument,
           "search_space: trials with different objectives need one metric to be judged by");
    if (config.is_given(name))
      alert("the value given for {} has no effect, since search_space varies it", name);
    if (name.ends_with("bagging_fraction") && !config.is_given("bagging_freq"))
      fixed_ = {{"bagging_freq", "1", {}}};
    dimensions_.push_back(std::move(dimension));
  }
  if (std::ranges::count(dimensions_, "bagging_freq", &Dimension::name) > 0) fixed_.clear();
}

Settings SearchSpace::settings_at(std::span<const double> point) const {
  Settings settings;
  for (size_t i = 0; i < size(); ++i)
    settings.push_back({dimensions_[i].name, dimensions_[i].value_at(point[i]), {}});
  return settings;
}

Settings SearchSpace::settings_of(const Config& config) const {
  Settings settings;
  for (const Dimension& dimension : dimensions_)
    settings.push_back({dimension.name, find_parameter(dimension.name)->text(config), {}});
  return settings;
}

std::vector<double> SearchSpace::point_of(const Config& config) const {
  std::vector<double> point;
  for (const Setting& setting : settings_of(config))
    point.push_back(dimensions_[point.size()].place_of(setting.value));
  return point;
}

}  // namespace ramet
