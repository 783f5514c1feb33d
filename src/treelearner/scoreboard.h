#pragma once

#include <span>

#include "common/byte_pieces.h"
#include "metric/score_source.h"
#include "treelearner/routing.h"

namespace ramet {

// The scores of one dataset: all rows of the first output, then of the second, and so on. They
// start as the dataset's initial scores, or as zeros.
class Scoreboard : public ScoreSource {
 public:
  // In order, so that every device rounds alike.
  virtual void add_trees(std::span<const TreeUpdate> updates) = 0;
  virtual void read_pieces(TakePiece take) = 0;
  virtual void write(std::span<const double> scores) = 0;
};

}  // namespace ramet
