#pragma once

#include <memory>

#include "c_api/boundary.h"
#include "io/memory_table.h"
#include "resident/fetched_rows.h"

namespace ramet {

// The caller's structs, checked. `queue` is null for host memory.

Address address_of(const void* pointer, const ramet_queue* queue);
MatrixView view_of(const ramet_matrix* matrix, std::string_view name,
                   const ramet_queue* queue = nullptr);
SourceColumn view_of(const ramet_column& column, size_t rows, const ramet_queue* queue);
SparseView view_of(const ramet_sparse& sparse);

// `results` shows which CUDA device is meant.
// A copy on the host of a matrix on a device.
FetchedMatrix fetch(const ramet_matrix* matrix, std::string_view name, const ramet_queue* queue);

// `memory` is any of the call's arrays.
std::unique_ptr<ocl::Launcher> launcher_of(const ramet_queue& queue, Address memory,
                                           const Config& config);

}  // namespace ramet
