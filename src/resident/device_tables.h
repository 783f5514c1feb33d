// Tables that a device bins.
#pragma once

#include "io/memory_table.h"
#include "ocl/launcher.h"

namespace ramet {

// For columns of numbers in a device's memory. `names` is a table with their names and no rows.
Table resident_table(Table names, std::span<const SourceColumn> columns, size_t rows,
                     std::unique_ptr<ocl::Launcher> launcher);

// Copies a table's columns from the host to the device that the settings choose, and returns what
// scans them there. Null if the host is to do it: the settings want no device, there are too few
// cells to repay the copy, some are not plain numbers, or they do not fit.
std::shared_ptr<TableScanner> upload_to_scan(std::span<const SourceColumn> columns, size_t rows,
                                             const ocl::DeviceSettings& settings);

}  // namespace ramet
