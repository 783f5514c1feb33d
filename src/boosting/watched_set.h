#pragma once

#include <string>
#include <vector>

#include "boosting/member_setup.h"

namespace ramet {

struct MetricValue {
  size_t set = 0;  // among those that the member watches
  std::string dataset;
  std::string metric;
  double value = 0;
  bool higher_is_better = false;
  bool is_validation = false;
  bool is_part = false;  // of a mean over several outputs, which comes before its parts
};

// Rows on which a member reports its metrics.
struct WatchedSet {
  // Throws if the rows do not suit the setup.
  WatchedSet(std::string set_name, RowSet rows, const MemberSetup& setup, Collective& collective);

  std::string name;
  RowSet given_rows;
  bool is_validation;
  // If not, the rows have scores of their own.
  bool uses_training_scores;
  // The same rows, in the dataset whose scores they use.
  RowSet scored_rows;
  std::vector<Metric> metrics;
};

}  // namespace ramet
