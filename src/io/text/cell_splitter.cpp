#include "io/text/cell_splitter.h"

#include <algorithm>
#include <charconv>

#include "common/text.h"
#include "math/words.h"

namespace ramet {
namespace {

bool is_padding(char c, char delimiter) { return c == ' ' || (c == '\t' && delimiter != '\t'); }

}  // namespace

void CellSplitter::pass_separator() {
  while (delimiter_ == kBlanks && at_ != end_ && *at_ != newline_ && is_blank_byte(*at_)) ++at_;
  row_ended_ = at_ == end_ || *at_ == newline_;
  if (at_ == end_ || (delimiter_ == kBlanks && !row_ended_)) return;
  lines_ += row_ended_ ? 1 : 0;
  ++at_;
}

std::string_view CellSplitter::read_quoted() {
  unescaped_.clear();
  for (++at_;; ++at_) {
    if (at_ == end_) {
      fault_ = "a quote is not closed";
      break;
    }
    if (*at_ == '"' && (++at_ == end_ || *at_ != '"')) break;
    // A line break inside a cell reads the same whichever way the file ends its lines.
    if (*at_ == '\r' && at_ + 1 != end_ && at_[1] == '\n') continue;
    lines_ += *at_ == newline_ ? 1 : 0;
    unescaped_ += *at_ == '\r' ? '\n' : *at_;
  }
  return unescaped_;
}

std::string_view CellSplitter::next() {
  fault_ = nullptr;
  while (at_ != end_ && is_padding(*at_, delimiter_)) ++at_;
  const char* start = at_;
  const bool is_quoted = has_quotes_ && at_ != end_ && *at_ == '"';
  const std::string_view inside = is_quoted ? read_quoted() : std::string_view();
  const char* after_quotes = at_;
  while (at_ != end_ && !ends_cell(*at_)) ++at_;
  const std::string_view whole(start, at_);
  const bool is_wrapped = is_quoted && trim({after_quotes, at_}).empty();
  if (is_quoted && !is_wrapped && std::ranges::any_of(whole, [&](char c) { return ends_cell(c); }))
    fault_ = "text follows a closing quote";
  pass_separator();
  return trim(is_wrapped ? inside : whole);
}

bool CellSplitter::next_number(double& value) {
  auto [stop, error] = std::from_chars(at_, end_, value);
  if (error != std::errc() || stop == end_ || (*at_ == '0' && is_digit(at_[1]))) return false;
  if (*stop == '\r' && newline_ == '\n' && stop + 1 != end_) ++stop;
  if (*stop != delimiter_ && *stop != newline_) return false;
  at_ = stop;
  pass_separator();
  return true;
}

size_t end_of_last_row(std::string_view text, Dialect dialect) {
  const char delimiter = dialect.delimiter;
  const char newline = dialect.newline;
  constexpr size_t kNone = std::string_view::npos;
  const auto opens_cell = [&](size_t at) {
    if (delimiter == kBlanks && at > 0 && is_blank_byte(text[at - 1])) return true;
    while (at > 0 && is_padding(text[at - 1], delimiter)) --at;
    return at == 0 || text[at - 1] == delimiter || text[at - 1] == newline;
  };
  size_t row_end = 0;
  for (size_t at = 0;;) {
    const size_t quote = dialect.has_quotes ? text.find('"', at) : kNone;
    const size_t line_end = text.substr(at, quote - at).rfind(newline);
    if (line_end != kNone) row_end = at + line_end + 1;
    if (quote == kNone) return row_end;
    at = quote + 1;
    for (bool inside = opens_cell(quote); inside;) {
      at = text.find('"', at);
      if (at == kNone) return row_end;
      inside = ++at < text.size() && text[at] == '"';
      at += inside ? 1 : 0;
    }
  }
}

}  // namespace ramet
