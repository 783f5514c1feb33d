#pragma once

#include "io/column_view.h"
#include "ocl/launcher.h"

// Feature hashing by itself. A row with no value gets kMissingBucket.
namespace ramet {

// In host memory, on the device that the config insists on, or else on the CPU, which is done
// before the column could have crossed a bus.
void hash_column(const ColumnView& column, Hashing hashing, const Config& config,
                 std::span<i32> buckets);

// In a device's memory.
void hash_in_place(ocl::Launcher& launcher, const ColumnView& column, size_t rows, Hashing hashing,
                   Address buckets);

}  // namespace ramet
