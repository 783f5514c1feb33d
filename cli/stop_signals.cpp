#include "stop_signals.h"

#include <csignal>
#include <initializer_list>

namespace ramet {
namespace {

volatile std::sig_atomic_t last_signal = 0;

}  // namespace

void catch_stop_signals() {
  for (const int signal :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    // As under nohup. A shell ignores SIGINT for a background job, which `kill -INT` should still
    // stop.
    if (action.sa_handler == SIG_IGN && signal != SIGINT) continue;
    action = {};
    action.sa_handler = [](int number) { last_signal = number; };
    // These come again by themselves: with each line of the log, and each second.
    const bool repeats = signal == SIGPIPE || signal == SIGXCPU || signal == SIGHUP;
    action.sa_flags = static_cast<int>(SA_RESTART | (repeats ? 0 : SA_RESETHAND));
    sigaction(signal, &action, nullptr);
  }
}

int caught_signal() { return last_signal; }

}  // namespace ramet
