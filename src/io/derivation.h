#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "common/integers.h"
#include "math/derivations.h"

namespace ramet {

// How a feature is computed from columns, or from derived features that come before it.
struct Derivation {
  bool operator==(const Derivation&) const = default;

  std::vector<u32> operands() const {
    return has_two_operands(kind) ? std::vector{first, second} : std::vector{first};
  }
  DerivationRule rule() const {
    return {kind,
            option,
            keys.size(),
            values.size(),
            keys.data(),
            values.data(),
            fallback.value_or(std::nan(""))};
  }

  u32 kind = kTextLength;
  u32 first = 0;
  u32 second = 0;
  u32 option = 0;
  std::vector<double> keys{};
  std::vector<double> values{};
  std::optional<double> fallback{};
};

}  // namespace ramet
