#include "io/seen_values.h"

#include "common/fingerprint.h"
#include "io/cells.h"

namespace ramet {

u64 SeenValues::key_of(std::string_view word) {
  if (const std::optional<double> number = exact_number(word)) return key_of(*number);
  Fingerprint hash;
  hash.add(word);
  return hash.value();
}

u64 SeenValues::key_of(double number) { return mix(0, double_bits(number + 0.0)); }

void SeenValues::reserve(size_t values) {
  // Eight bits a value let about one unseen value in nine pass.
  constexpr size_t kFewestWords = 4;
  constexpr size_t kMostWords = 1024;
  bits.assign(std::clamp(ceil_div(8 * values, 64), kFewestWords, kMostWords), 0);
}

}  // namespace ramet
