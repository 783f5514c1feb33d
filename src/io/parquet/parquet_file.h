#pragma once

#include <memory>
#include <span>

#include "common/function_ref.h"
#include "io/table.h"

namespace ramet {

class ArrowProcess;

// A folder counts as Parquet.
bool is_parquet(const std::string& path);

// Reads a Parquet file, or a folder of them, as a table in which each column is a feature.
class ParquetFile {
 public:
  struct Selection {
    size_t begin;  // rows
    size_t end;
    std::vector<size_t> columns;    // the others have missing values alone
    std::vector<size_t> as_text{};  // to come once more, after the file's own columns
  };

  explicit ParquetFile(const std::string& path);
  ~ParquetFile();

  // With no rows.
  const Table& outline() const { return outline_; }
  const std::vector<std::string>& names() const { return outline_.schema.feature_names; }
  bool holds_text(size_t column) const { return column < is_text_.size() && is_text_[column]; }
  size_t rows() const { return rows_; }

  // Each chunk is valid during its visit.
  void for_each_chunk(const Selection& selection, FunctionRef<void(Table chunk)> visit);
  // With `is_paged`, the numbers are kept in temporary files.
  Table read(const Selection& selection, bool is_paged);

 private:
  enum class Keeping { kUntilNext, kPacked, kPaged };

  void stream(const Selection& selection, Keeping keeping, FunctionRef<void(Table)> visit);
  void name_places(Table& table, size_t first_row) const;

  std::string path_;
  std::unique_ptr<ArrowProcess> process_;
  Table outline_;
  std::vector<bool> is_text_;
  size_t rows_ = 0;
};

}  // namespace ramet
