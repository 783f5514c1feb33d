#include "common/log.h"

#include <cstdio>
#include <mutex>
#include <utility>

namespace ramet {
namespace {

thread_local int thread_verbosity = 1;
std::mutex sink_mutex;
LogSink process_sink;

}  // namespace

void set_log_sink(LogSink sink) {
  const std::lock_guard lock(sink_mutex);
  process_sink = std::move(sink);
}

int exchange_verbosity(int verbosity) { return std::exchange(thread_verbosity, verbosity); }

std::string log_line(LogLevel level, std::string_view message) {
  return fmt::format("[ramet] {}{}\n", level == LogLevel::kWarning ? "warning: " : "", message);
}

bool is_logged(LogLevel level) { return thread_verbosity >= static_cast<int>(level); }

void write_log(LogLevel level, std::string_view message) {
  const std::lock_guard lock(sink_mutex);
  if (process_sink) return process_sink(level, message);
  const std::string line = log_line(level, message);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace ramet
