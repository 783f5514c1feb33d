#pragma once

#include <set>

#include "features/category_coder.h"
#include "io/table.h"

namespace ramet {

// Raises an alert for each categorical feature of `known` whose values here were often unseen in
// training, unless it is among `reported`, to which it is added. The batches are prepared.
void report_unseen_values(const Table& table, const InputSchema& known, const CategoryCoder& coder,
                          std::set<size_t>& reported);

}  // namespace ramet
