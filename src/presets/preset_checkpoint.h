#pragma once

#include "boosting/member.h"

namespace ramet {

// A member of a blend.
struct BlendPick {
  u64 recipe;
  u64 rounds;
};

// The checkpoint of a run that a preset is still preparing. It holds the outcome of the search for
// a blend, once there is one. Whatever else was under way is done again.
class PresetCheckpoint {
 public:
  static bool is_one(const std::string& path);

  // Reads the member's `resume`, if that is one. It takes all ranks.
  explicit PresetCheckpoint(const Member& member);

  // If the parameters give it a place.
  void save() const;

  std::vector<BlendPick> picks;

 private:
  std::string path_;  // empty if this process saves none
  u64 fingerprint_ = 0;
};

}  // namespace ramet
