#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/files.h"
#include "common/function_ref.h"
#include "common/paged_file.h"
#include "io/text/delimited_parser.h"

namespace ramet {

inline constexpr size_t kLongestRow = size_t{32} << 20;

using TextBatches = std::vector<std::unique_ptr<TextBatch>>;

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

  TextFile(const std::string& path, TextLayout layout);

  // The whole lines from which a layout is told.
  static std::string read_head(const std::string& path);

  // At first, all rows of data.
  const FileStretch& stretch() const { return stretch_; }
  // Reads only these rows from now on, and forgets the findings. The file must be a regular one.
  void select(const FileStretch& stretch);

  const std::string& path() const { return file_.path(); }
  const TextLayout& layout() const { return layout_; }
  // Such as "column 3 ('price')", counting from 1.
  std::string describe_column(size_t column) const;

  // `types` has one entry for each column of a delimited file. Empty at the end of the file.
  TextBatches next_batches(std::span<const CellType> types);
  // With `two_round`, they are kept on disk.
  TextBatches all_batches(std::span<const CellType> types, const Config& config);
  bool next_block(TextBlock& block);

  // Over all rows read so far.
  const std::vector<ColumnFindings>& findings() const { return findings_; }
  // Throws for the first cell that did not fit its type. `advice` is added for words among numbers.
  void refuse_misfits(std::span<const CellType> types,
                      FunctionRef<std::string_view(size_t column)> advice) const;

 private:
  explicit TextFile(const std::string& path) : file_(path) {}

  void read_more(size_t bytes);
  std::string_view buffer_head();
  // Reads until `pending_` holds a whole row, and returns where its last one ends.
  size_t buffer_rows(size_t bytes, char delimiter, char newline);

  InputFile file_;
  FileStretch stretch_;
  u64 bytes_left_ = ~u64{0};  // of the stretch
  bool has_more_ = true;
  std::shared_ptr<PagedFile> spill_file_;
  std::string pending_;
  u64 next_line_ = 1;
  TextLayout layout_;
  std::vector<ColumnFindings> findings_;
};

}  // namespace ramet
