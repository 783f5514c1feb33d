#include "common/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "math/words.h"

namespace ramet {

constexpr std::string_view kFormulaStarts = "=+-@\t\r";
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto* bytes = reinterpret_cast<const u8*>(text.data());
  const WordBounds bounds = trimmed_bounds(bytes, text.size());
  return text.substr(bounds.begin, bounds.end - bounds.begin);
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  if (text.empty()) return parts;
  for (size_t start = 0;;) {
    const size_t end = text.find(separator, start);
    parts.push_back(text.substr(start, end - start));
    if (end == std::string_view::npos) return parts;
    start = end + 1;
  }
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string escaped(std::string_view text) {
  const bool readable = is_utf8(text);
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<u8>(c);
    const bool plain = byte >= 0x80 ? readable : byte >= 0x20 && byte != 0x7f;
    result += plain ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
  }
  return result;
}

std::string quoted_csv_cell(std::string_view text) {
  std::string cell = text.find_first_of(kFormulaStarts) == 0 ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string csv_cell(std::string_view text) {
  const bool is_plain = text.find_first_of(kFormulaStarts) != 0 &&
                        text.find_first_of(",\"\r\n") == std::string_view::npos;
  return is_plain ? std::string(text) : quoted_csv_cell(text);
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kLongest = 60;
  return "'" + escaped(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

std::optional<std::string_view> nearest_word(std::string_view word,
                                             std::span<const std::string_view> candidates) {
  constexpr size_t kLongestWord = 200;
  if (word.size() > kLongestWord) return std::nullopt;
  const std::string lower = lower_case(word);
  std::optional<std::string_view> nearest;
  size_t fewest = word.size() / 3 + 2;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kLongestWord) continue;
    const size_t edits = edit_distance(lower, lower_case(candidate));
    if (edits < fewest) {
      fewest = edits;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace ramet
