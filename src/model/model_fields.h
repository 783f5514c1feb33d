#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/text.h"

namespace ramet {

// The `key=value` lines of one part of a model file: its header, or a tree.
class ModelFields {
 public:
  ModelFields(const std::string& source, size_t first_line)
      : source_(source), first_line_(first_line) {}

  void add(std::string_view line, size_t line_number) {
    const size_t equals = std::min(line.find('='), line.size());
    const Field field{line.substr(std::min(equals + 1, line.size())), line_number};
    if (!fields_.emplace(line.substr(0, equals), field).second) {
      fail(ErrorKind::kData, "{}:{}: {} appears twice", source_, line_number,
           in_quotes(line.substr(0, equals)));
    }
  }

  bool has(std::string_view key) const { return fields_.contains(key); }

  std::string_view text(std::string_view key) const {
    require(has(key), key, "is missing; the model is damaged or cut short");
    return fields_.at(key).value;
  }

  std::vector<std::string_view> words(std::string_view key, size_t count) const {
    std::vector<std::string_view> found = split(text(key), ' ');
    std::erase(found, "");
    if (found.size() != count)
      refuse(key, fmt::format("has {} values, not {}", found.size(), count));
    return found;
  }

  template <typename Number>
  std::vector<Number> numbers(std::string_view key, size_t count) const {
    std::vector<Number> values;
    for (const std::string_view word : words(key, count)) {
      const auto value = parse_number<Number>(word);
      if (!value) refuse(key, "holds " + in_quotes(word) + ", which is not a number of its kind");
      values.push_back(*value);
    }
    return values;
  }

  // Zeros if the key is absent or empty.
  template <typename Number>
  std::vector<Number> optional_numbers(std::string_view key, size_t count) const {
    return has(key) && !text(key).empty() ? numbers<Number>(key, count)
                                          : std::vector<Number>(count);
  }

  size_t integer(std::string_view key, size_t least, size_t most) const {
    const size_t value = numbers<size_t>(key, 1)[0];
    if (value < least || value > most)
      refuse(key, fmt::format("must be from {} to {}", least, most));
    return value;
  }

  void require(bool holds, std::string_view key, std::string_view problem) const {
    if (!holds) refuse(key, problem);
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const {
    fail(ErrorKind::kData, "{}:{}: {} {}", source_, has(key) ? fields_.at(key).line : first_line_,
         key, problem);
  }

 private:
  struct Field {
    std::string_view value;
    size_t line;
  };
  const std::string& source_;
  size_t first_line_;
  std::map<std::string_view, Field> fields_;
};

struct Tree;
Tree read_tree(const ModelFields& fields, size_t features);

}  // namespace ramet
