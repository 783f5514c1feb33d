#pragma once

#include <algorithm>
#include <span>

#include "common/host_buffer.h"

namespace ramet {

// The tokens of a column of text, as math/text_tokens.h finds them.
struct TokenLists {
  std::span<const u32> operator[](size_t row) const {
    return {tokens.data() + starts[row], tokens.data() + starts[row + 1]};
  }

  HostBuffer<u64> starts;  // and the number of tokens at the end
  HostBuffer<u32> tokens;
};

// tokens_of(row) gives a span.
template <typename TokensOf>
TokenLists collect_tokens(size_t rows, const TokensOf& tokens_of, bool is_on_disk = false) {
  TokenLists lists{HostBuffer<u64>(rows + 1, is_on_disk), {}};
  lists.starts[0] = 0;
  for (size_t row = 0; row < rows; ++row)
    lists.starts[row + 1] = lists.starts[row] + tokens_of(row).size();
  lists.tokens = HostBuffer<u32>(lists.starts[rows], is_on_disk);
  for (size_t row = 0; row < rows; ++row)
    std::ranges::copy(tokens_of(row), lists.tokens.data() + lists.starts[row]);
  return lists;
}

}  // namespace ramet
