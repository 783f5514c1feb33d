#pragma once

#include <span>
#include <vector>

#include "boosting/member.h"

namespace ramet {

// Decides which members are in memory together, and has those share their launches and threads.
// None of that can change a model.
class BatchScheduler {
 public:
  // Seats the members of the first jobs, and returns how many jobs that is: at least one. The
  // members of a job advance in step, so if even the first job's do not all fit, they take turns in
  // each round.
  size_t admit(std::span<const std::vector<Member*>> waiting_jobs);

  // One round of a member that has been admitted.
  struct Step {
    Member* member;
    bool evaluates;
    bool goes_on = false;
    std::vector<MetricValue> metrics{};
  };
  void train_round(std::span<Step> steps) const;
  // Between rounds.
  std::vector<MetricValue> evaluate(Member& member) const;

 private:
  bool side_by_side_ = false;
  bool takes_turns_ = false;
};

}  // namespace ramet
