#pragma once

#include <map>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace ramet {

// For some features, each row's new bin.
using ReplacedBins = std::map<size_t, std::vector<u16>>;

// `binning` differs from the data's only in the replaced features, which have columns of their own.
Dataset copy_with_bins(const Dataset& data, std::shared_ptr<const Binning> binning,
                       const ReplacedBins& replaced);

// `rows` are in increasing order. A query keeps those of its rows that are among them.
Dataset copy_rows(const Dataset& data, std::span<const u32> rows, bool is_on_disk = false);
Dataset copy_row_range(const Dataset& data, size_t first, size_t end, bool is_on_disk = false);

// A hash of the bins and the targets. It does not depend on how the bins are stored or shared out.
u64 fingerprint_of(const Dataset& data, Collective& collective = single_process());

}  // namespace ramet
