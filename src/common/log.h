#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/function_ref.h"

namespace ramet {

// The least `verbosity` at which a message shows.
enum class LogLevel { kWarning = 0, kInfo = 1, kDebug = 2 };

using LogSink = std::function<void(LogLevel, std::string_view)>;

// For the whole process. An empty sink restores the default, which writes to standard error.
void set_log_sink(LogSink sink);

// For the whole process. It gets every alert, whatever the verbosity.
void set_alert_sink(std::function<void(std::string_view)> sink);
// For the calling thread. Returns the value it had.
int exchange_verbosity(int verbosity);

// As the default sink writes it.
std::string log_line(LogLevel level, std::string_view message);

bool is_logged(LogLevel level);
// Control characters are escaped, so that text from data stays on its line.
void write_log(LogLevel level, std::string_view message);
void write_alert(std::string_view message);

// Keeps the messages of work on another thread for the thread that made this, whose verbosity it
// takes. Callers' log callbacks expect to run on the thread that called the library.
class HeldLog {
 public:
  struct Message {
    LogLevel level;
    bool is_alert;
    std::string text;
  };

  HeldLog();
  void hold_during(FunctionRef<void()> work);
  void release() const;

 private:
  int verbosity_;
  std::vector<Message> messages_;
};

template <typename... Args>
void log(LogLevel level, fmt::format_string<const Args&...> format, const Args&... args) {
  if (is_logged(level)) write_log(level, fmt::format(format, args...));
}

// A warning that something asked for is not done, or that a result is probably not what was meant.
template <typename... Args>
void alert(fmt::format_string<const Args&...> format, const Args&... args) {
  write_alert(fmt::format(format, args...));
}

}  // namespace ramet
