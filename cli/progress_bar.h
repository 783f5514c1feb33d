#pragma once

#include <string>

#include "common/phase_times.h"

namespace ramet {

// A bar with the time left, on the last line of a terminal. Log lines scroll above it. It shows
// nothing if standard error is no terminal, if the verbosity is below 1, or for no rounds.
class ProgressBar {
 public:
  explicit ProgressBar(size_t rounds);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(size_t done);

 private:
  size_t rounds_;
  bool is_shown_;
  Stopwatch watch_;
  double drawn_at_ = -1;
  std::string line_;
};

}  // namespace ramet
