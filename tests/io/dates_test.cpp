#include "io/dates.h"

#include <array>
#include <ctime>

#include "support/fixtures.h"

namespace ramet {
namespace {

TEST(Dates, ReadWhatTheCLibraryWrites) {
  using enum DateOrder;
  constexpr std::array<std::pair<const char*, DateOrder>, 6> kForms{
      {{"%Y-%m-%dT%H:%M:%SZ", kUnknown},
       {"%Y/%m/%d %H:%M:%S UTC", kMonthFirst},
       {"%d.%m.%Y %H:%M:%S", kDayFirst},
       {"%m/%d/%y %I:%M:%S %p", kMonthFirst},
       {"%d %b %Y %H:%M:%S +0000", kUnknown},
       {"%B %d, %Y %H:%M:%S", kUnknown}}};
  Draws draws(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto seconds = static_cast<std::time_t>(draws.below(3'000'000'000));
    const auto& [form, order] = kForms[trial % kForms.size()];
    std::tm parts{};
    std::array<char, 64> text{};
    std::strftime(text.data(), text.size(), form, gmtime_r(&seconds, &parts));
    ASSERT_EQ(read_date(text.data(), order), seconds) << text.data();
  }
}

TEST(Dates, ZonesAndFractionsCount) {
  EXPECT_EQ(read_date("1970-01-01T05:30:01.25+05:30", {}), 1.25);
  EXPECT_EQ(read_date("1969-12-31 23:59:59.9", {}), seconds_of(-100, 1000));
  EXPECT_EQ(read_date("1970-02", {}), 31 * 86400);
}

TEST(Dates, OtherTextIsNone) {
  for (const char* text : {"2024-02-30", "2024-13-01", "01/02/2024", "1.2.10", "555-12-1234", "3-4",
                           "2024-01-01 25:00", "2024-01-01x", "May", "1234-05", ""})
    EXPECT_EQ(read_date(text, DateOrder::kUnknown), std::nullopt) << text;
  for (const char* text : {"1:2", "12:60", "13:00 PM", "P", "P1Y", "3 daisies", "PT5"})
    EXPECT_EQ(read_time(text), std::nullopt) << text;
}

TEST(Dates, TimesAndDurationsAreSeconds) {
  EXPECT_EQ(read_time("12:05 AM"), 300);
  EXPECT_EQ(read_time("25:00:01"), 90001);
  EXPECT_EQ(read_time("-1 days +23:00:00"), -3600);
  EXPECT_EQ(read_time("1 day, 0:00:00.5"), 86400.5);
  EXPECT_EQ(read_time("-P1DT1M0.5S"), -86460.5);
}

}  // namespace
}  // namespace ramet
