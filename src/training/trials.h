#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "training/search_space.h"

namespace ramet {

// How a trial ended. Checkpoints store it as it is.
struct TrialResult {
  u64 rounds = 0;    // at its best
  double value = 0;  // of the first validation metric then
  u64 is_dropped = 0;
};

struct Trial {
  std::vector<double> point;
  Settings settings;
  std::optional<TrialResult> result;
};

// The trials of a search. They come in *generations* of fixed sizes. What a trial tries, and when
// it is dropped, depends only on earlier generations, and so not on which trials run together.
class Trials {
 public:
  Trials(const SearchSpace& space, const Config& config, std::string metric, bool higher_is_better);

  std::span<Trial> all() { return trials_; }
  std::span<const Trial> all() const { return trials_; }
  const std::string& metric() const { return metric_; }
  // Lower is better, and NaN is the worst.
  double loss_of(double value) const;
  // The first of the best among those that are finished. Null if there is none.
  const Trial* best() const;

  // Once all trials so far are finished. Empty when there are `trials` of them.
  std::span<Trial> add_generation();

  std::string to_csv() const;

 private:
  std::vector<double> random_point(size_t trial, size_t generation_size) const;
  std::vector<double> point_near(const Trial& parent, size_t trial) const;

  const SearchSpace& space_;
  size_t wanted_;
  u64 key_;
  std::string metric_;
  bool higher_is_better_;
  std::optional<Trial> untuned_;
  std::vector<Trial> trials_;
};

// Whether a trial cannot beat `best_loss` within `most_rounds`, even if it went on as well as its
// curve allows. `least_losses` has its least loss up to each round so far.
bool is_hopeless(std::span<const double> least_losses, size_t most_rounds, double best_loss);

}  // namespace ramet
