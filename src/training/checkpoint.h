#pragma once

#include <optional>
#include <string>

#include "boosting/member.h"
#include "training/learning_curves.h"

namespace ramet {

// Of a member's training rows and watched rows. It takes all ranks.
u64 data_fingerprint(const Member& member, bool narrows_labels = false);
// The same, for any thread to compute while the member trains or changes.
std::function<u64()> deferred_data_fingerprint(const Member& member, bool narrows_labels = false);
// Of all else that shapes its model.
u64 parameter_fingerprint(const Member& member);

// Saves and restores a member's run. A checkpoint holds the trees as they were grown, the metrics
// so far and the position biases, and nothing of rows or devices: the scores are replayed from the
// trees.
class Checkpoints {
 public:
  // It records the parameters that the member has now, whatever a schedule makes of them later.
  explicit Checkpoints(Member& member)
      : member_(member), parameters_(member.ensemble().header().parameters) {}

  // Notes that the member is between two rounds, and that they are evaluated.
  void mark();
  // The run as it was at the last mark, whatever has failed since. Only rank 0 writes. The first
  // save replaces the file, and later ones add their new rounds to it.
  void save(const std::string& path, const LearningCurves& curves);
  size_t marked_rounds() const { return marked_rounds_; }
  // Into a member with no rounds. Refuses the checkpoint of other data or parameters.
  // before_round(rounds) is called before each round is taken over, and `evaluate` names the
  // metrics.
  void restore(const std::string& path, LearningCurves& curves,
               FunctionRef<void(size_t)> before_round,
               FunctionRef<std::vector<MetricValue>()> evaluate);

 private:
  u64 own_data_fingerprint();

  Member& member_;
  Settings parameters_;
  std::optional<u64> data_fingerprint_;
  size_t marked_rounds_ = 0;
  std::vector<double> marked_biases_;
  // Of the file so far.
  size_t saved_rounds_ = 0;
  size_t saved_bytes_ = 0;
};

// As the run's model would list them.
Settings parameters_of_checkpoint(const std::string& path);

// If `resume` is a checkpoint of format 1, the config that reads and bins its data as it was then.
// Dates and booleans were categories, and zero-padded codes were numbers.
Config with_columns_of_checkpoint(Config config);

}  // namespace ramet
