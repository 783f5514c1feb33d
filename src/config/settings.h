#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ramet {

// A `key=value` as the user wrote it.
struct Setting {
  std::string key;
  std::string value;
  std::string origin;  // "file:line", or empty
};

using Settings = std::vector<Setting>;

Setting parse_setting(std::string_view text, std::string origin = {});

// One `key = value` per line; `#` starts a comment.
Settings parse_config_text(std::string_view text, const std::string& source);
// Text that parses to the same settings.
std::string to_config_text(const Settings& settings);
Settings read_config_file(const std::string& path);

// `key=value` pairs between blanks, as the C API takes them. Quotes keep a value's blanks.
Settings parse_parameter_string(std::string_view text);
std::vector<std::string_view> split_parameter_string(std::string_view text);

}  // namespace ramet
