#pragma once

#include "predict/predictor.h"
#include "predict/resident_rows.h"

namespace ramet {

// For rows on a device, and a model with derived features. The host computes those, so the rows are
// fetched, and the results sent back. `names` is a table with the columns' names and no rows.
void predict_fetched(const Predictor& predictor, const Table& names, const DeviceTable& table,
                     FunctionRef<std::unique_ptr<ocl::Launcher>()> open_launcher);

}  // namespace ramet
