#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "io/input_schema.h"
#include "io/text/cells.h"

namespace ramet {

// How a text file is written, as stated by the parameters or worked out from its head.
struct TextLayout {
  bool is_libsvm = false;
  bool has_query_ids = false;  // as `qid:` fields in the head
  char newline = '\n';
  size_t skipped_bytes = 0;  // before the first row of data
  size_t skipped_lines = 0;

  // For delimited files.
  char delimiter = 0;
  NumberStyle numbers;
  size_t columns = 0;
  size_t padded_columns = 0;       // with the empty cells that some programs add to each row
  std::vector<std::string> names;  // empty without a header
  std::vector<bool> looks_like_text;
};

// What ends the lines of a file that starts so.
inline char newline_of(std::string_view head) {
  return head.find('\n') == std::string_view::npos ? '\r' : '\n';
}

// `head` holds whole lines. `known` is the schema that the file is expected to follow, if any.
TextLayout find_text_layout(std::string_view head, const std::string& path, const Config& config,
                            const InputSchema* known);

}  // namespace ramet
