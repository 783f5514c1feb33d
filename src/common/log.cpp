#include "common/log.h"

#include <pthread.h>

#include <cstdio>
#include <memory>
#include <mutex>
#include <utility>

#include "common/text.h"

namespace ramet {
namespace {

thread_local int thread_verbosity = 1;
thread_local std::vector<HeldLog::Message>* held_messages = nullptr;
std::mutex sink_mutex;
LogSink process_sink;
std::function<void(std::string_view)> alert_sink;

// A thread that held the mutex at a fork does not exist in the child.
[[maybe_unused]] const int kForkHook =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&sink_mutex); });

}  // namespace

void set_log_sink(LogSink sink) {
  const std::lock_guard lock(sink_mutex);
  process_sink = std::move(sink);
}

void set_alert_sink(std::function<void(std::string_view)> sink) {
  const std::lock_guard lock(sink_mutex);
  alert_sink = std::move(sink);
}

int exchange_verbosity(int verbosity) { return std::exchange(thread_verbosity, verbosity); }

std::string log_line(LogLevel level, std::string_view message) {
  return fmt::format("[ramet] {}{}\n", level == LogLevel::kWarning ? "warning: " : "", message);
}

bool is_logged(LogLevel level) { return thread_verbosity >= static_cast<int>(level); }

void write_log(LogLevel level, std::string_view message) {
  if (held_messages != nullptr)
    return held_messages->push_back({level, false, std::string(message)});
  const std::string one_line = escaped(message);
  const std::lock_guard lock(sink_mutex);
  if (process_sink) return process_sink(level, one_line);
  const std::string line = log_line(level, one_line);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void write_alert(std::string_view message) {
  if (held_messages != nullptr)
    return held_messages->push_back({LogLevel::kWarning, true, std::string(message)});
  if (is_logged(LogLevel::kWarning)) write_log(LogLevel::kWarning, message);
  const std::lock_guard lock(sink_mutex);
  if (alert_sink) alert_sink(escaped(message));
}

HeldLog::HeldLog() : verbosity_(thread_verbosity) {}

void HeldLog::hold_during(FunctionRef<void()> work) {
  struct Restorer {
    ~Restorer() {
      thread_verbosity = verbosity;
      held_messages = messages;
    }
    int verbosity;
    std::vector<Message>* messages;
  };
  const Restorer restorer{exchange_verbosity(verbosity_), std::exchange(held_messages, &messages_)};
  work();
}

void HeldLog::release() const {
  for (const auto& [level, is_alert, text] : messages_)
    is_alert ? write_alert(text) : write_log(level, text);
}

}  // namespace ramet
