#pragma once

#include <memory>
#include <span>

#include "common/paged_file.h"
#include "io/text/text_batch.h"

namespace ramet {

// The same batch, with its sparse entries and the given columns moved to a file. The pointer that
// its text() returns lasts only until the thread asks such a batch for other text.
std::unique_ptr<TextBatch> spill(std::unique_ptr<TextBatch> batch, std::span<const size_t> columns,
                                 std::shared_ptr<PagedFile> file);

}  // namespace ramet
