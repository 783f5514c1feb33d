#include "io/row_batch.h"

#include "io/conversion.h"
#include "math/text_tokens.h"

namespace ramet {

std::shared_ptr<const TokenLists> RowBatch::tokens(size_t column) const {
  std::vector<u32> all;
  std::vector<size_t> starts{0};
  for_each_word(*this, column, [&](std::string_view cell) {
    const std::string_view text = clean_word(cell);
    TokenReader reader{};
    std::array<u32, 2> found{};
    while (const u32 count = next_tokens(reinterpret_cast<const u8*>(text.data()), text.size(),
                                         &reader, found.data()))
      all.insert(all.end(), found.begin(), found.begin() + count);
    starts.push_back(all.size());
  });
  return std::make_shared<TokenLists>(collect_tokens(rows(), [&](size_t row) {
    return std::span(all).subspan(starts[row], starts[row + 1] - starts[row]);
  }));
}

}  // namespace ramet
