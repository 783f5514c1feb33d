#pragma once

#include "common/float_mode.h"
#include "common/log.h"
#include "common/parallel.h"

namespace ramet {

// Sets the calling thread up for one call into the library, and puts it back afterwards.
class CallScope {
 public:
  CallScope(int threads, int verbosity)
      : threads_(threads), verbosity_(exchange_verbosity(verbosity)) {}
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() { exchange_verbosity(verbosity_); }

 private:
  StandardFloatMode float_mode_;
  ThreadCountScope threads_;
  int verbosity_;
};

}  // namespace ramet
