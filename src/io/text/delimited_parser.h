#pragma once

#include <memory>
#include <span>

#include "io/text/text_batch.h"
#include "io/text/text_layout.h"

namespace ramet {

enum class CellType {
  kSkipped,
  kNumber,
  kMeasurement,  // a number, unless it is a code with leading zeros
  kCode,         // a number that names a category, and so must be held exactly
  kText,
  kVerbatim,  // text that keeps its blanks and missing marks
  kId,        // text to be hashed, in which a whole number has one spelling
};

std::unique_ptr<TextBatch> parse_delimited(const TextBlock& block, const std::string& path,
                                           const TextLayout& layout,
                                           std::span<const CellType> types);

}  // namespace ramet
