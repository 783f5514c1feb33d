#include "io/dates.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

constexpr i64 kMinute = 60;
constexpr i64 kHour = 60 * kMinute;
constexpr i64 kDay = 24 * kHour;
constexpr i64 kNanosPerSecond = 1'000'000'000;
constexpr std::array<std::string_view, 4> kOrderNames{"", "dmy", "mdy", "ymd"};

struct Seconds {
  double value() const {
    return static_cast<double>(whole) + static_cast<double>(nanos) / kNanosPerSecond;
  }
  // The fraction stays positive, as it is in seconds_of.
  Seconds negated() const {
    return nanos == 0 ? Seconds{-whole, 0} : Seconds{-whole - 1, kNanosPerSecond - nanos};
  }

  i64 whole = 0;
  i64 nanos = 0;
};

// A run of digits, or the name of a month.
struct Part {
  int value = 0;
  size_t digits = 0;
  bool is_month_name = false;
};

// Takes the pieces of a cell off its front.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }

  // In any case. `word` is in lower case.
  bool take(std::string_view word) {
    if (rest_.size() < word.size()) return false;
    for (size_t i = 0; i < word.size(); ++i) {
      if (rest_[i] != word[i] && (word[i] < 'a' || (rest_[i] | 0x20) != word[i])) return false;
    }
    rest_.remove_prefix(word.size());
    return true;
  }

  char take_one_of(std::string_view signs) {
    if (rest_.empty() || signs.find(rest_[0]) == std::string_view::npos) return 0;
    const char sign = rest_[0];
    rest_.remove_prefix(1);
    return sign;
  }

  Part take_digits(size_t most = 9) {
    Part part;
    for (; part.digits < most && !rest_.empty() && is_digit(rest_[0]); rest_.remove_prefix(1))
      part = {part.value * 10 + (rest_[0] - '0'), part.digits + 1};
    return part;
  }

  Part take_date_part() {
    static constexpr std::array<std::string_view, 12> kMonths{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    for (int month = 0; month < 12 && !rest_.empty() && !is_digit(rest_[0]); ++month) {
      if (!take(kMonths[month].substr(0, 3))) continue;
      take(kMonths[month].substr(3));
      return {month + 1, 0, true};
    }
    return take_digits();
  }

  i64 take_nanos() {
    if (take_one_of(".,") == 0) return 0;
    Part fraction = take_digits();
    while (take_digits().digits > 0) continue;
    for (; fraction.digits < 9; ++fraction.digits) fraction.value *= 10;
    return fraction.value;
  }

 private:
  std::string_view rest_;
};

// Hours and minutes, and perhaps seconds and AM or PM.
std::optional<Seconds> take_clock(Scanner& scanner) {
  Part hours = scanner.take_digits();
  const Part minutes = scanner.take(":") ? scanner.take_digits() : Part();
  const Part seconds = scanner.take(":") ? scanner.take_digits() : Part{0, 2};
  if (hours.digits == 0 || minutes.digits != 2 || seconds.digits != 2 || minutes.value > 59 ||
      seconds.value > 60)
    return std::nullopt;
  const i64 nanos = scanner.take_nanos();
  scanner.take(" ");
  if (const bool is_late = scanner.take("pm"); is_late || scanner.take("am")) {
    if (hours.value < 1 || hours.value > 12) return std::nullopt;
    hours.value = hours.value % 12 + (is_late ? 12 : 0);
  }
  return Seconds{hours.value * kHour + minutes.value * kMinute + seconds.value, nanos};
}

// How far the zone is ahead of UTC.
i64 take_zone(Scanner& scanner) {
  scanner.take(" ");
  if (!scanner.take("z") && !scanner.take("utc")) scanner.take("gmt");
  const char sign = scanner.take_one_of("+-");
  if (sign == 0) return 0;
  const i64 hours = scanner.take_digits(2).value;
  scanner.take(":");
  const i64 ahead = hours * kHour + scanner.take_digits(2).value * kMinute;
  return sign == '-' ? -ahead : ahead;
}

std::optional<i64> days_of(Part year, Part month, Part day) {
  if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits < 1 ||
      day.digits > 2)
    return std::nullopt;
  // As POSIX reads two digits.
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<i64> take_days(Scanner& scanner, DateOrder order) {
  const Part a = scanner.take_date_part();
  const char separator = a.digits > 0 || a.is_month_name ? scanner.take_one_of("-/. ") : '\0';
  if (separator == 0) return std::nullopt;
  const Part b = scanner.take_date_part();
  const bool is_bare_month = scanner.at_end() && separator == '-' && b.digits == 2;
  // Only in the years that data has, since part numbers look the same.
  if (is_bare_month)
    return a.value >= 1800 && a.value < 2200 ? days_of(a, b, {1, 1}) : std::nullopt;

  if (a.is_month_name) scanner.take(",");
  if (!scanner.take({&separator, 1})) return std::nullopt;
  const Part c = scanner.take_date_part();
  if (a.is_month_name) return days_of(c, a, b);
  if (separator == ' ' && !b.is_month_name) return std::nullopt;
  if (a.digits == 4) return days_of(a, b, c);
  // Such as 1.2.10, which is more likely a version.
  if (separator != '/' && !b.is_month_name && a.digits + b.digits + c.digits < 6)
    return std::nullopt;

  if (order == DateOrder::kYearFirst) return days_of(a, b, c);
  if (order == DateOrder::kDayFirst || b.is_month_name) return days_of(c, b, a);
  if (order == DateOrder::kMonthFirst || (a.value == b.value && c.digits == 4))
    return days_of(c, a, b);
  return std::nullopt;
}

// What follows the P of ISO 8601. Months and years have no fixed length, and so are not read.
std::optional<Seconds> take_iso_duration(Scanner& scanner) {
  Seconds total;
  bool has_part = false;
  const auto add = [&](std::string_view unit, i64 length) {
    Scanner ahead = scanner;
    const Part count = ahead.take_digits();
    const i64 nanos = length == 1 ? ahead.take_nanos() : 0;
    if (count.digits == 0 || !ahead.take(unit)) return;
    total = {total.whole + count.value * length, nanos};
    has_part = true;
    scanner = ahead;
  };
  add("d", kDay);
  if (scanner.take("t")) {
    add("h", kHour);
    add("m", kMinute);
    add("s", 1);
  }
  return has_part ? std::optional(total) : std::nullopt;
}

std::optional<Seconds> take_duration(Scanner& scanner) {
  const bool is_negative = scanner.take("-");
  Scanner ahead = scanner;
  const Part days = ahead.take_digits();
  if (days.digits == 0 || !ahead.take(" day")) {
    const auto length = scanner.take("P") ? take_iso_duration(scanner) : take_clock(scanner);
    return length && is_negative ? length->negated() : length;
  }
  // As pandas and Python write it: the sign is that of the days alone.
  scanner = ahead;
  for (const std::string_view filler : {"s", ",", " ", "+"}) scanner.take(filler);
  std::optional<Seconds> length = scanner.at_end() ? Seconds() : take_clock(scanner);
  if (length) length->whole += (is_negative ? -kDay : kDay) * days.value;
  return length;
}

}  // namespace

DateOrder date_order_of(std::string_view format) {
  std::string letters;
  for (char c : lower_case(format)) {
    if (c == 'b') c = 'm';  // strftime's names of months
    if ((c == 'd' || c == 'm' || c == 'y') && letters.find(c) == std::string::npos) letters += c;
  }
  const auto* found = std::ranges::find(kOrderNames, letters);
  if (found == kOrderNames.end() || letters.empty() != format.empty()) {
    fail(ErrorKind::kArgument, "date_format={}: must be dmy, mdy, ymd, or such as %d/%m/%Y",
         format);
  }
  return static_cast<DateOrder>(found - kOrderNames.begin());
}

std::string_view name_of(DateOrder order) { return kOrderNames[static_cast<size_t>(order)]; }

std::optional<double> read_date(std::string_view text, DateOrder order) {
  Scanner scanner(text);
  const std::optional<i64> days = take_days(scanner, order);
  if (!days) return std::nullopt;
  if (scanner.at_end()) return static_cast<double>(*days * kDay);

  scanner.take(",");
  std::optional<Seconds> time = scanner.take_one_of("T ") != 0 ? take_clock(scanner) : std::nullopt;
  if (!time || time->whole > kDay) return std::nullopt;
  time->whole += *days * kDay - take_zone(scanner);
  return scanner.at_end() ? std::optional(time->value()) : std::nullopt;
}

std::optional<double> read_time(std::string_view text) {
  Scanner scanner(text);
  const std::optional<Seconds> length = take_duration(scanner);
  return length && scanner.at_end() ? std::optional(length->value()) : std::nullopt;
}

double seconds_of(i64 ticks, i64 ticks_per_second) {
  const i64 rest = ticks % ticks_per_second;
  const i64 borrowed = rest < 0 ? 1 : 0;
  return Seconds{ticks / ticks_per_second - borrowed,
                 (rest + borrowed * ticks_per_second) * (kNanosPerSecond / ticks_per_second)}
      .value();
}

}  // namespace ramet
