#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/files.h"
#include "common/function_ref.h"
#include "common/paged_file.h"
#include "io/table.h"
#include "io/text/delimited_parser.h"

namespace ramet {

inline constexpr size_t kLongestRow = size_t{32} << 20;

using TextBatches = std::vector<std::unique_ptr<TextBatch>>;

std::vector<RowLines> lines_of(const TextBatches& batches);
// The line on which a row of those batches starts.
u64 line_among(std::span<const RowLines> lines, size_t row);

// Whole rows of a file, by their bytes.
struct FileStretch {
  u64 begin = 0;
  u64 end = ~u64{0};
  u64 first_line = 1;
};

// A CSV, TSV or LibSVM file, parsed in parallel a few blocks at a time.
class TextFile {
 public:
  TextFile(const std::string& path, const Config& config, const InputSchema* known = nullptr);

  TextFile(const std::string& path, const Config& config, TextLayout layout);
  // The whole lines from which a layout is told.
  static std::string read_head(const std::string& path, const Config& config);

  // At first, all rows of data.
  const FileStretch& stretch() const { return stretch_; }
  // Reads only these rows from now on, and forgets the misfits. The file must be a regular one.
  void select(const FileStretch& stretch);

  const std::string& path() const { return file_.path(); }
  const TextLayout& layout() const { return layout_; }
  // Another reader of the file's text, from its start.
  InputFile reopen() const { return InputFile(path(), file_.encoding()); }

  // Call before reading rows. `remembered` is a model's mark, or 0.
  void settle_decimal_mark(std::span<const size_t> numeric_columns, const Config& config,
                           char remembered = 0) {
    layout_.numbers = find_number_style(layout_, numeric_columns, path(), config, remembered);
  }
  void keep_empty_rows() { layout_.keeps_empty_rows = true; }

  // `types` has one entry for each column of a delimited file. Empty at the end of the file.
  TextBatches next_batches(std::span<const CellType> types);
  // With `two_round`, they are kept on disk.
  TextBatches all_batches(std::span<const CellType> types, const Config& config);
  bool next_block(TextBlock& block);

  // Over all rows read so far.
  const Misfits& misfits() const { return misfits_; }
  // Throws for the first cell that did not fit its type. `advice` is added for words among numbers.
  void refuse_misfits(std::span<const CellType> types,
                      FunctionRef<std::string_view(size_t column)> advice) const;
  // Gives the table those rows, and a way to locate their cells that outlives the file.
  void fill(Table& table, TextBatches batches) const;

 private:
  explicit TextFile(InputFile file) : file_(std::move(file)) {}

  void read_more(size_t bytes);
  std::string_view buffer_head();
  // Reads until `pending_` holds a whole row, and returns where its last one ends.
  size_t buffer_rows(size_t bytes, Dialect dialect);

  InputFile file_;
  FileStretch stretch_;
  u64 bytes_left_ = ~u64{0};  // of the stretch
  bool has_more_ = true;
  std::shared_ptr<PagedFile> spill_file_;
  std::string pending_;
  u64 next_line_ = 1;
  TextLayout layout_;
  Misfits misfits_;
};

}  // namespace ramet
