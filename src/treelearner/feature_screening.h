#pragma once

#include "network/collective.h"
#include "treelearner/histogram_message.h"
#include "treelearner/split_settings.h"

namespace ramet {

// Finds the best splits over all ranks while summing only a few features of each histogram.
//
// A cut gains no more on all rows than the sum of what it gains on each rank's (Cauchy-Schwarz). So
// each rank keeps its histograms to itself, and reports a bound for each feature. Features are then
// summed and searched from the highest sum of bounds down, until none that is left can win. The
// splits are exactly those of a full search.
class FeatureScreening {
 public:
  // Returns this rank's entries of these features, in a message of that many words.
  using PackFeatures = FunctionRef<std::span<const i64>(std::span<const FeatureJob>, size_t words)>;

  FeatureScreening(const Dataset& data, Collective& collective)
      : data_(data), collective_(collective) {}

  // Whether the next trees are screened. `mode` is the parameter feature_screening. All ranks get
  // the same answer.
  bool start_round(const SplitSettings& settings, std::string_view mode);
  // The totals must still be those of this rank.
  void start_trees(std::span<const TreeTask> trees);
  // Fills in the batch's `own_totals`.
  void prepare(Batch& batch);
  // Once the learner has filled in the batch's `bounds`.
  void find_splits(Batch& batch, PackFeatures pack);

 private:
  struct Candidate {
    double bound;
    u32 feature;
  };
  // The features of one search that may still win.
  struct Race {
    std::vector<Candidate> waiting;
    // Those that have been packed, as places in `jobs_`, with the highest bound first.
    size_t next = 0;
    size_t end = 0;
    size_t summed = 0;  // how many have been so far
  };
  // Jobs of one search that are summed together, and their places in the buffers.
  struct Step {
    size_t search;
    std::span<const FeatureJob> jobs;
    size_t first_word;
    size_t first_entry;
  };

  bool is_worthwhile();
  // The least that a feature's bound must be, to beat what the search has found.
  double bar_of(const Batch& batch, size_t search) const;
  void start_races(const Batch& batch);
  // Lists the most hopeful features of each search in `jobs_`. Returns their words.
  size_t choose_jobs(const Batch& batch);
  // Sums and searches the next few jobs of each search. Returns false if none could still win.
  bool take_step(Batch& batch, std::span<const i64> own);
  void search(Batch& batch, const Step& step, const i64* own);
  Sums own_left(const FoundSplit& split, const FeatureJob& job, const i64* own, Sums total) const;
  size_t entries_of(u32 feature) const { return stored_bins(&settings_->features[feature]); }

  const Dataset& data_;
  Collective& collective_;
  size_t paused_rounds_ = 0;

  // Of the current trees.
  const SplitSettings* settings_ = nullptr;
  std::span<const TreeTask> trees_;
  std::vector<size_t> entries_;  // in use, for each tree
  std::vector<Sums> totals_;     // this rank's, of each node
  std::vector<Sums> lefts_;      // the same, to the left of each node's best split
  size_t words_sent_ = 0;
  size_t words_unscreened_ = 0;  // that whole histograms would have taken

  // Of the current batch.
  std::vector<Race> races_;
  std::vector<FeatureJob> jobs_;
  std::vector<double> job_bounds_;
  std::vector<i64> message_;
  std::vector<Sums> summed_;
};

}  // namespace ramet
