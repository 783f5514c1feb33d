#pragma once

#include <span>

#include "boosting/member.h"
#include "treelearner/registry.h"

namespace ramet {

// How the first of some members would be seated together. They must have the same ranks.
class SeatingPlan {
 public:
  // The learner is chosen for all members with the first one's device.
  explicit SeatingPlan(std::span<Member* const> members);

  // How many fit in memory on every rank, and how many are worth seating at once. At least one.
  size_t fitting() const { return fitting_; }
  size_t enough() const { return enough_; }
  // Seats so many of those that fit. Returns whether their learners should run side by side.
  bool seat(size_t count);

 private:
  Seating plan(size_t count) const;
  Seating seat_on_learners(size_t count) const;

  std::span<Member* const> members_;
  std::vector<SeatRequest> requests_;
  const LearnerKind* kind_;
  size_t fitting_;
  size_t enough_;
};

// Runs work on the members' learner. If that fails and `device_type=auto` had chosen it, they leave
// it, so as to go on with the CPU, and the result is false.
bool try_on_learner(std::span<Member* const> members, FunctionRef<void()> work);

}  // namespace ramet
