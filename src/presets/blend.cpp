#include "presets/blend.h"

#include <numeric>

#include "common/parallel.h"
#include "treelearner/cpu/host_scoreboard.h"

namespace ramet {

BlendSearch::BlendSearch(const RecipeTrials& trials, Collective& collective)
    : outputs_(trials.job(0).members()[0]->outputs()) {
  for (const Member* member : trials.job(0).members()) {
    const RowSet rows(member->watched().back().given_rows.as_dataset());
    const MemberSetup& setup = member->setup();
    folds_.push_back({rows.data(),
                      make_metrics(setup.metrics, *setup.objective, rows, collective)[0],
                      std::vector<std::vector<double>>(trials.size())});
  }
  parallel_for(trials.size() * folds_.size(), [&](size_t index) {
    const Job& job = trials.job(index / folds_.size());
    const Member& member = *job.members()[index % folds_.size()];
    const size_t rounds = job.kept_rounds_of(member);
    std::vector<double>& scores = folds_[index % folds_.size()].scores[index / folds_.size()];
    scores = member.replayed_scores(member.watched().size() - 1, rounds);
    for (double& score : scores) score *= member.link(rounds).scale;
  });
}

const std::vector<double>& BlendSearch::metrics_of(const std::vector<size_t>& counts) {
  const auto [entry, is_new] = known_.try_emplace(counts);
  const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), size_t{0}));
  for (size_t index = 0; is_new && index < folds_.size(); ++index) {
    const Judge& fold = folds_[index];
    HostScoreboard board(fold.rows, outputs_);
    const std::span<double> mean = board.scores();
    std::ranges::fill(mean, 0);
    for (size_t recipe = 0; recipe < counts.size(); ++recipe) {
      const double share = static_cast<double>(counts[recipe]) / total;
      for (size_t i = 0; share > 0 && i < mean.size(); ++i)
        mean[i] += share * fold.scores[recipe][i];
    }
    entry->second.push_back(fold.metric.evaluate(board, 1)());
  }
  return entry->second;
}

std::vector<size_t> BlendSearch::pick(size_t picks, std::optional<size_t> left_out) {
  std::vector<size_t> counts(folds_[0].scores.size());
  for (size_t step = 0; step < picks; ++step) {
    std::vector<double> losses(counts.size());
    for (size_t recipe = 0; recipe < counts.size(); ++recipe) {
      ++counts[recipe];
      const std::vector<double>& metrics = metrics_of(counts);
      --counts[recipe];
      for (size_t fold = 0; fold < folds_.size(); ++fold) {
        if (fold != left_out && !std::isnan(metrics[fold]))
          losses[recipe] += as_loss(metrics[fold], folds_[0].metric.higher_is_better);
      }
    }
    ++counts[std::ranges::min_element(losses) - losses.begin()];
  }
  return counts;
}

double BlendSearch::estimate(size_t picks) {
  double sum = 0;
  for (size_t fold = 0; fold < folds_.size(); ++fold) sum += metrics_of(pick(picks, fold))[fold];
  return sum / static_cast<double>(folds_.size());
}

}  // namespace ramet
