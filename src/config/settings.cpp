#include "config/settings.h"

#include <algorithm>
#include <utility>

#include "common/error.h"
#include "common/files.h"
#include "common/text.h"

namespace ramet {
namespace {

constexpr size_t kLargestConfig = size_t{16} << 20;

bool is_quote(char c) { return c == '"' || c == '\''; }

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool wrapped = text.size() >= 2 && is_quote(text.front()) && text.back() == text.front();
  return wrapped ? text.substr(1, text.size() - 2) : text;
}

// A value in quotes may hold the sign that otherwise starts a comment.
std::string_view without_comment(std::string_view line) {
  const size_t hash = line.find('#');
  const size_t equals = line.find('=');
  if (equals >= hash) return line.substr(0, hash);
  const size_t value = line.find_first_not_of(" \t", equals + 1);
  const bool is_quoted = value != std::string_view::npos && is_quote(line[value]);
  const size_t closing = is_quoted ? line.find(line[value], value + 1) : std::string_view::npos;
  return line.substr(0, closing == std::string_view::npos ? hash : line.find('#', closing));
}

}  // namespace

Setting parse_setting(std::string_view text, std::string origin) {
  const size_t equals = text.find('=');
  const std::string_view key = unquoted(text.substr(0, equals));
  if (equals == std::string_view::npos || key.empty()) {
    fail(ErrorKind::kArgument, "{}{}expected key=value, found {}", origin,
         origin.empty() ? "" : ": ", in_quotes(text));
  }
  return {std::string(key), std::string(unquoted(text.substr(equals + 1))), std::move(origin)};
}

std::string to_config_text(const Settings& settings) {
  std::string text;
  for (const auto& [key, value, origin] : settings) {
    const bool is_plain = value.find('#') == std::string::npos && unquoted(value) == value;
    const std::string quote = is_plain ? "" : value.find('"') == std::string::npos ? "\"" : "'";
    const std::string line = fmt::format("{0} = {1}{2}{1}\n", key, quote, value);
    if (value.find_first_of("\r\n") != std::string::npos ||
        parse_config_text(line, key)[0].value != value)
      fail(ErrorKind::kArgument, "{}={} cannot be written in a config file", key, in_quotes(value));
    text += line;
  }
  return text;
}

Settings parse_config_text(std::string_view text, const std::string& source) {
  if (text.find('\0') != std::string_view::npos) {
    fail(ErrorKind::kArgument, "{} is not UTF-8 text; save it as UTF-8", source);
  }
  Settings settings;
  size_t number = 0;
  const char newline = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (const std::string_view line : split(without_byte_order_mark(text), newline)) {
    ++number;
    const std::string_view content = trim(without_comment(line));
    if (content.empty()) continue;
    settings.push_back(parse_setting(content, fmt::format("{}:{}", source, number)));
  }
  return settings;
}

Settings read_config_file(const std::string& path) {
  return parse_config_text(read_file(path, kLargestConfig), path);
}

std::vector<std::string_view> split_parameter_string(std::string_view text) {
  std::vector<std::string_view> words;
  while (!(text = trim(text)).empty()) {
    size_t end = std::min(text.find_first_of(" \t\r\n"), text.size());
    const size_t equals = text.substr(0, end).find('=');
    if (equals != std::string_view::npos && equals + 1 < end && is_quote(text[equals + 1])) {
      end = text.find(text[equals + 1], equals + 2);
      if (end++ == std::string_view::npos) {
        fail(ErrorKind::kArgument, "a quote is not closed in {}", in_quotes(text));
      }
    }
    words.push_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return words;
}

Settings parse_parameter_string(std::string_view text) {
  Settings settings;
  for (const std::string_view word : split_parameter_string(text))
    settings.push_back(parse_setting(word));
  return settings;
}

}  // namespace ramet
