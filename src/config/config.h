#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"
#include "math/random.h"

namespace ramet {

// Keeps apart random choices whose seeds happen to be equal.
enum class RandomStream {
  kBinSample,
  kRows,
  kFeatures,
  kThresholds,
  kDropout,
  kObjective,
  kRounding,
  kEncoding,
  kFolds,
  kSearch,
  kChannels
};

// The value of every parameter in parameters.def. Choices are held by their main name.
struct Config {
  using Text = std::string;
  using Texts = std::vector<std::string>;
  using Ints = std::vector<int>;
  using Doubles = std::vector<double>;
  using Switch = std::optional<bool>;  // empty for `auto`

  // The defaults.
  Config();
  explicit Config(const Settings& settings);
  explicit Config(std::string_view parameters) : Config(parse_parameter_string(parameters)) {}

  // Replaces earlier values. Within `settings`, a parameter's first value wins, under any alias.
  void apply(const Settings& settings);

  bool is_given(std::string_view name) const { return given.contains(name); }
  // From `seed`, and the seed of one kind of random choice.
  u64 random_key(RandomStream stream, int stream_seed) const {
    return mix(mix(static_cast<u64>(stream), seed), stream_seed);
  }

#define SECTION(title)
#define PARAMETER(type, name, ...) type name{};
#include "config/parameters.def"
#undef PARAMETER
#undef SECTION

  std::set<std::string, std::less<>> given;
  // Parameters with a value for each feature that were given by name, without their `name:`. Their
  // fields are empty until with_names_resolved().
  std::map<std::string, std::string> by_name;
  // Set by the drop-in library, whose clients rely on LightGBM's conventions: see docs/lightgbm.md.
  bool follows_lightgbm = false;
  // Set if `resume` is a checkpoint of format 1, whose data must be read and binned as it was then.
  bool resumes_format_1 = false;
};

bool uses_goss(const Config& config);
bool is_monotone(const Config& config);
bool takes_class_labels(const Config& config);

// The command line's settings, then those of the config file that it names.
Settings with_config_file(Settings command_line);

}  // namespace ramet
