#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "io/cell_census.h"
#include "io/input_schema.h"
#include "io/text/cell_splitter.h"

namespace ramet {

inline constexpr std::string_view kNotUtf8 =
    "is not UTF-8; name the file's encoding, such as encoding=cp1252, or save it as UTF-8";

// How a text file is written, as stated by the parameters or worked out from its head.
struct TextLayout {
  bool is_libsvm = false;
  bool has_query_ids = false;  // as `qid:` fields in the head
  Dialect dialect;             // of which LibSVM has only the newline
  size_t skipped_bytes = 0;    // before the first row of data
  size_t skipped_lines = 0;

  // For delimited files.
  bool trusts_quotes = false;     // even those that hold whole rows
  bool keeps_empty_rows = false;  // as rows of missing values
  NumberStyle numbers;
  size_t columns = 0;
  size_t padded_columns = 0;       // with the empty cells that some programs add to each row
  std::vector<std::string> names;  // empty without a header
  std::vector<CellCensus> heads;   // of each column's first cells
};

// What ends the lines of a file that starts so.
inline char newline_of(std::string_view head) {
  return head.find('\n') == std::string_view::npos ? '\r' : '\n';
}

// `head` holds whole lines. `known` is the schema that the file is expected to follow, if any.
TextLayout find_text_layout(std::string_view head, const std::string& path, const Config& config,
                            const InputSchema* known);

// The stated decimal mark, or the one that those columns prove, or else `remembered`, which may be
// 0. Throws if they prove both.
NumberStyle find_number_style(const TextLayout& layout, std::span<const size_t> numeric_columns,
                              const std::string& path, const Config& config, char remembered);

}  // namespace ramet
