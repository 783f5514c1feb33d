#pragma once

#include <memory>
#include <vector>

#include "dataset/row_set.h"
#include "model/model.h"

namespace ramet {

// The files that a training task reads: `input_model`, `data` and `valid`. It saves the last two as
// binary datasets if that is asked for.
struct TrainingInputs {
  TrainingInputs(Config wanted, Collective& collective);

  std::unique_ptr<const Model> earlier;
  Config config;  // with what the earlier model passes on
  RowSet rows;
  std::vector<RowSet> valid;  // but for `data` itself
  bool watches_training;
};

}  // namespace ramet
