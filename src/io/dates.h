// Dates, times of day and durations, from text to seconds.
#pragma once

#include <optional>
#include <string_view>

#include "common/integers.h"

namespace ramet {

// Of the parts of a date such as 01/02/03.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst, kYearFirst };

// From a value of `date_format`. Throws if it gives no order.
DateOrder date_order_of(std::string_view format);
// Such as "dmy", or empty if it is unknown.
std::string_view name_of(DateOrder order);

// Since 1970. A date with no zone counts as UTC. With an unknown order, it reads only the dates
// that need none.
std::optional<double> read_date(std::string_view text, DateOrder order);
// Such as 9:15 PM, 25:30:00, "2 days 03:00:00" and PT5M.
std::optional<double> read_time(std::string_view text);

// Whole seconds and their fraction are added last, so that every unit gives the same double.
double seconds_of(i64 ticks, i64 ticks_per_second);

}  // namespace ramet
