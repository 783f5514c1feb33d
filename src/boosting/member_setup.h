#pragma once

#include <memory>
#include <optional>

#include "boosting/dropout.h"
#include "boosting/leaf_fitting.h"
#include "boosting/row_sampler.h"
#include "boosting/target_encoding.h"
#include "metric/metric.h"

namespace ramet {

// All that follows from a member's rows and parameters. The parameters are resolved and checked
// here, once, and each part takes those that it needs.
struct MemberSetup {
  // What is unchanged since the `previous` setup, if there is one, is taken over from it.
  MemberSetup(RowSet training_rows, Config wanted, Collective& collective,
              const MemberSetup* previous);

  const Dataset& data() const { return *rows.data(); }
  size_t outputs() const { return objective->outputs(); }
  Tree decode(const Tree& grown) const { return encoding ? encoding->decode(grown) : grown; }

  RowSet given_rows;
  // The same rows, but in a dataset of their own if they cannot be trained on where they are.
  RowSet rows;
  Config config;
  ocl::DeviceSettings device;
  std::shared_ptr<Objective> objective;
  std::shared_ptr<const TargetEncoding> encoding;  // or null
  MetricSettings metrics;
  TreeGrower grower;  // on the encoded data, if there is an encoding
  RowSampler sampler;
  LeafFitter fitter;
  DropoutPlanner dropout;
  double largest_step;
  bool is_forest;
};

// Throws unless the rows have labels, and all ranks agree in which other fields they have.
void check_rows(const RowSet& rows, Collective& collective);
void check_initial_scores(const RowSet& rows, const MemberSetup& setup);

}  // namespace ramet
