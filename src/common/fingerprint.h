#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string>

#include "math/random.h"

namespace ramet {

// A 64-bit hash that tells runs apart. It does not resist forgery.
class Fingerprint {
 public:
  void add_word(u64 word) { state_ = mix(state_, word); }

  template <typename Items>
  void add(const Items& items) {
    const auto bytes = std::as_bytes(std::span(items.data(), items.size()));
    add_word(bytes.size());
    for (size_t at = 0; at < bytes.size(); at += sizeof(u64)) {
      u64 word = 0;
      std::memcpy(&word, &bytes[at], std::min(sizeof(u64), bytes.size() - at));
      add_word(word);
    }
  }

  u64 value() const { return state_; }
  std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  u64 state_ = 0;
};

}  // namespace ramet
