#pragma once

#include <functional>
#include <optional>

#include "model/model.h"
#include "training/trials.h"

namespace ramet {

// Told after each round how many trials are finished. Returns false to break off.
using TuningProgress = std::function<bool(size_t trials)>;

struct TuningResult {
  // Of the winner, trained on all the rows.
  Model model;
  // Those that train it again, without the ones that only say how to run.
  Settings settings;
  std::string metric;
  size_t winner;
  std::vector<Trial> trials;
};

// Searches for the parameters that do best on the first of `valid`, or without any on folds of the
// rows. It keeps `trials_file` up to date. If it is broken off, which returns nothing, or fails, it
// saves a checkpoint, provided that `output_model` or `snapshot_freq` is given.
std::optional<TuningResult> tune(const RowSet& rows, std::span<const RowSet> valid,
                                 const Config& config, Collective& collective,
                                 const TuningProgress& progress);

// Writes `output_config` and `importance_file`. The model should be safe by then.
void write_tuning_reports(const TuningResult& result, const Config& config);

}  // namespace ramet
