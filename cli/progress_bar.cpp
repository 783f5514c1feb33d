#include "progress_bar.h"

#include <unistd.h>

#include <cstdio>

#include "common/log.h"

namespace ramet {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::string duration_text(double seconds) {
  const auto whole = static_cast<u64>(seconds) + 1;
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace

ProgressBar::ProgressBar(size_t rounds)
    : rounds_(rounds),
      is_shown_(rounds > 0 && isatty(STDERR_FILENO) == 1 && is_logged(LogLevel::kInfo)) {
  if (!is_shown_) return;
  set_log_sink([this](LogLevel level, std::string_view message) {
    fmt::print(stderr, "{}{}{}", kEraseLine, log_line(level, message), line_);
  });
}

ProgressBar::~ProgressBar() {
  if (!is_shown_) return;
  set_log_sink({});
  std::fputs(kEraseLine.data(), stderr);
}

void ProgressBar::update(size_t done) {
  constexpr size_t kWidth = 30;
  constexpr double kSecondsBetweenDraws = 0.1;
  if (!is_shown_) return;
  const double now = watch_.seconds();
  const double left = now * static_cast<double>(rounds_ - done) / static_cast<double>(done);
  line_ = fmt::format("[{:-<{}}] {}/{}", std::string(kWidth * done / rounds_, '#'), kWidth, done,
                      rounds_);
  if (done > 0) line_ += fmt::format("  {} left", duration_text(left));
  if (now - drawn_at_ < kSecondsBetweenDraws) return;
  drawn_at_ = now;
  fmt::print(stderr, "{}{}", kEraseLine, line_);
}

}  // namespace ramet
