#pragma once

namespace ramet {

// From now on, a signal that would end the process is only noted, so that the current round can end
// and be saved. A second one of the same kind ends it at once.
void catch_stop_signals();
// The last such signal, or 0.
int caught_signal();

}  // namespace ramet
