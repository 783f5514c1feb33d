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

Settings parse_config_text(std::string_view text, const std::string& source) {
  if (text.find('\0') != std::string_view::npos) {
    fail(ErrorKind::kArgument, "{} is not UTF-8 text; save it as UTF-8", source);
  }
  Settings settings;
  size_t number = 0;
  const char newline = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (const std::string_view line : split(without_byte_order_mark(text), newline)) {
    ++number;
    const std::string_view content = trim(line.substr(0, line.find('#')));
    if (content.empty()) continue;
    settings.push_back(parse_setting(content, fmt::format("{}:{}", source, number)));
  }
  return settings;
}

Settings read_config_file(const std::string& path) {
  return parse_config_text(read_file(path, kLargestConfig), path);
}

Settings parse_parameter_string(std::string_view text) {
  Settings settings;
  while (!(text = trim(text)).empty()) {
    size_t end = std::min(text.find_first_of(" \t\r\n"), text.size());
    const size_t equals = text.substr(0, end).find('=');
    if (equals != std::string_view::npos && equals + 1 < end && is_quote(text[equals + 1])) {
      end = text.find(text[equals + 1], equals + 2);
      if (end++ == std::string_view::npos) {
        fail(ErrorKind::kArgument, "a quote is not closed in {}", in_quotes(text));
      }
    }
    settings.push_back(parse_setting(text.substr(0, end)));
    text.remove_prefix(end);
  }
  return settings;
}

}  // namespace ramet
