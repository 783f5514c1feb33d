#pragma once

#include <memory>

#include "io/input_schema.h"
#include "io/text/text_batch.h"

namespace ramet {

// A LibSVM batch gives its labels, and its `qid:` values as text, in columns past every feature.
inline constexpr size_t kLibsvmLabel = kMostFeatures;
inline constexpr size_t kLibsvmQuery = kMostFeatures + 1;

bool looks_like_libsvm(std::string_view head, char newline);

std::unique_ptr<TextBatch> parse_libsvm(const TextBlock& block, const std::string& path,
                                        char newline);

}  // namespace ramet
