#include "config/parameter_help.h"

#include <fmt/core.h>

#include <utility>

#include "common/text.h"
#include "config/parameter_table.h"

namespace ramet {
namespace {

std::string wrapped(std::string_view text, std::string_view indent) {
  constexpr size_t kWidth = 96;
  std::string lines;
  std::string line(indent);
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() + word.size() >= kWidth) lines += std::exchange(line, indent) + '\n';
    if (line.size() > indent.size()) line += ' ';
    line += word;
  }
  return lines + line + '\n';
}

std::string meaning(const Parameter& parameter) {
  if (parameter.role == Role::kRefused) return fmt::format("Refused. {}", parameter.help);
  std::string text(parameter.help);
  if (!parameter.allowed.empty()) text += fmt::format(" Must be {}.", parameter.describe_values());
  return text;
}

std::string alias_list(const Parameter& parameter) {
  const auto aliases = split(parameter.aliases, ' ');
  return join(std::vector<std::string>(aliases.begin(), aliases.end()), ", ");
}

template <typename Heading, typename Entry>
std::string render(const Heading& heading, const Entry& entry) {
  std::string text;
  std::string_view section;
  for (const Parameter& parameter : parameter_table()) {
    if (parameter.section != section) text += heading(section = parameter.section);
    text += entry(parameter);
  }
  return text;
}

}  // namespace

std::string parameters_as_text() {
  const auto heading = [](std::string_view title) { return fmt::format("\n{}\n", title); };
  const auto entry = [](const Parameter& parameter) {
    std::string text = meaning(parameter);
    if (!parameter.aliases.empty()) text += fmt::format(" Aliases: {}.", alias_list(parameter));
    return fmt::format("  {}={}\n{}", parameter.name, parameter.default_text,
                       wrapped(text, "      "));
  };
  return render(heading, entry);
}

std::string parameters_as_markdown() {
  const auto heading = [](std::string_view title) {
    return fmt::format("\n## {}\n\n| name | default | meaning | aliases |\n|---|---|---|---|\n",
                       title);
  };
  const auto entry = [](const Parameter& parameter) {
    return fmt::format("| `{}` | {} | {} | {} |\n", parameter.name, parameter.default_text,
                       meaning(parameter), alias_list(parameter));
  };
  return "# Parameters\n\n" +
         wrapped(
             "Give parameters as `key=value` on the command line, or as `key = value` lines in a "
             "config file (at most 16 MiB), where `#` starts a comment. A parameter's first value "
             "wins under any alias, and the command line comes first. Booleans are `true`, "
             "`false`, "
             "`+`, `-`, `1` or `0`; lists take commas; an empty value means the default. An "
             "unknown "
             "key is a warning and a bad value an error. `ramet --help-markdown` writes this page.",
             "") +
         render(heading, entry);
}

}  // namespace ramet
