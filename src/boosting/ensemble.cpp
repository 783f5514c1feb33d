#include "boosting/ensemble.h"

namespace ramet {

void Ensemble::add(Round round) {
  dart_.add_round(round.dropout);
  rounds_.push_back(std::move(round));
}

DartWeights Ensemble::dart_after(size_t rounds) const {
  DartWeights dart;
  for (size_t round = settled_; round < rounds; ++round) dart.add_round(rounds_[round].dropout);
  return dart;
}

void Ensemble::truncate(size_t rounds) {
  rounds_.resize(rounds);
  settled_ = std::min(settled_, rounds);
  dart_ = dart_after(rounds);
}

void Ensemble::settle(const MemberSetup& setup) {
  std::vector<Tree> trees = model_trees(rounds_.size(), setup);
  for (auto next = trees.begin(); Round & round : rounds_) {
    for (Tree& tree : round.trees) tree = std::move(*next++);
  }
  settled_ = rounds_.size();
  dart_ = {};
}

std::vector<TreeUpdate> Ensemble::dropped_trees(const Dropout& dropout, const DartWeights& dart,
                                                double scale) const {
  std::vector<TreeUpdate> updates;
  for (const size_t dropped : dropout.rounds) {
    std::ranges::copy(updates_for(rounds_[settled_ + dropped].trees, header_.outputs,
                                  dart.factors[dropped] * scale),
                      std::back_inserter(updates));
  }
  return updates;
}

std::vector<Tree> Ensemble::model_trees(size_t rounds, const MemberSetup& setup) const {
  const DartWeights dart = dart_after(rounds);
  std::vector<Tree> trees;
  for (size_t round = 0; round < rounds; ++round) {
    for (const Tree& grown : rounds_[round].trees) {
      Tree& tree = trees.emplace_back(round < settled_ ? grown : setup.decode(grown));
      if (round >= settled_ && dart.factors[round - settled_] != 1)
        tree.scale(dart.factors[round - settled_]);
    }
  }
  return trees;
}

std::vector<TreeUpdate> updates_for(std::span<const Tree> trees, size_t outputs, double factor) {
  std::vector<TreeUpdate> updates;
  updates.reserve(trees.size());
  for (size_t i = 0; i < trees.size(); ++i)
    updates.push_back({&trees[i], static_cast<u32>(i % outputs), factor});
  return updates;
}

}  // namespace ramet
