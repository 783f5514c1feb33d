#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/files.h"

namespace ramet {

class ArrowProcess;

// Writes columns of text, and after them columns of doubles.
class ParquetWriter {
 public:
  struct Columns {
    std::vector<std::string> names;
    size_t texts;
    // The first `ids` columns get the types that they have in `ids_from`, if that is Parquet.
    size_t ids;
    std::string ids_from;
  };

  // `path` is for messages.
  ParquetWriter(const Columns& columns, const std::string& path, OutputFile& file);
  ~ParquetWriter();

  // Both go column after column. An empty text is a missing value.
  void write(const std::vector<std::vector<std::string>>& texts, std::span<const double> numbers,
             size_t rows);
  void finish();

 private:
  void store_reply();

  std::unique_ptr<ArrowProcess> process_;
  OutputFile& file_;
};

}  // namespace ramet
