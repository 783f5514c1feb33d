#pragma once

#include <span>
#include <vector>

#include "boosting/member_setup.h"
#include "model/model.h"

namespace ramet {

// The rounds that a member has trained.
//
// Trees are kept as they were grown, and DART's rescaling is a factor beside them. All that happens
// to the scores thus follows from the rounds, and can be repeated to the last bit. That ends when
// the training data changes: the rounds so far are then *settled*, which rewrites them as the model
// will have them. DART never drops those.
class Ensemble {
 public:
  struct Round {
    std::vector<Tree> trees;
    Dropout dropout;
    std::vector<double> position_biases;  // as they were before it
  };

  // `header` has the trees of an earlier model, if there is one. A member without initial scores
  // of its own starts from `initial_scores`, which its first trees then take in.
  Ensemble(Model header, std::vector<double> initial_scores)
      : header_(std::move(header)), initial_scores_(std::move(initial_scores)) {}

  Model& header() { return header_; }
  const Model& header() const { return header_; }
  std::span<const double> initial_scores() const { return initial_scores_; }
  std::span<const Round> rounds() const { return rounds_; }
  size_t settled_rounds() const { return settled_; }
  // Of the rounds that are not settled.
  const DartWeights& dart() const { return dart_; }

  void add(Round round);
  void truncate(size_t rounds);
  // `setup` is the one that they were grown under.
  void settle(const MemberSetup& setup);

  // The trees that a dropout names, each times its factor and `scale`.
  std::vector<TreeUpdate> dropped_trees(const Dropout& dropout, const DartWeights& dart,
                                        double scale) const;
  // Those of the first `rounds` rounds, as the model had them then.
  std::vector<Tree> model_trees(size_t rounds, const MemberSetup& setup) const;

 private:
  DartWeights dart_after(size_t rounds) const;

  Model header_;
  std::vector<double> initial_scores_;
  std::vector<Round> rounds_;
  size_t settled_ = 0;
  DartWeights dart_;
};

// Tree i is for output i % outputs.
std::vector<TreeUpdate> updates_for(std::span<const Tree> trees, size_t outputs, double factor = 1);

}  // namespace ramet
