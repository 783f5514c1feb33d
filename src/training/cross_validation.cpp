#include "training/cross_validation.h"

#include <algorithm>

#include "boosting/score_layout.h"
#include "common/error.h"
#include "treelearner/cpu/host_scoreboard.h"

namespace ramet {

std::vector<Member*> add_fold_members(std::span<const Fold> folds, const Config& config,
                                      const Model* earlier, Collective& collective,
                                      std::deque<Member>& members) {
  std::vector<Member*> added;
  for (const Fold& fold : folds) {
    Member& member = members.emplace_back(fold.training, config, earlier, collective);
    if (config.is_provide_training_metric) member.watch(fold.training, "training");
    member.watch(fold.held_out, "cv");
    added.push_back(&member);
  }
  return added;
}

void add_mean_of(std::vector<std::vector<Tree>> forests, Model& model) {
  size_t most_trees = 0;
  for (const std::vector<Tree>& trees : forests) most_trees = std::max(most_trees, trees.size());
  // Round by round, so that the first rounds of the model are those of all forests.
  for (size_t start = 0; start < most_trees; start += model.outputs) {
    for (std::vector<Tree>& trees : forests) {
      for (size_t index = start; index < std::min(trees.size(), start + model.outputs); ++index) {
        if (!model.averages_rounds) trees[index].scale(1 / static_cast<double>(forests.size()));
        model.trees.push_back(std::move(trees[index]));
      }
    }
  }
}

Model average_model(const Job& job) {
  const Member& first = *job.members()[0];
  const Model& header = first.ensemble().header();
  Model model = first.whole_model(0);
  model.trees = header.trees;
  std::vector<std::vector<Tree>> folds;
  for (const Member* member : job.members()) {
    if (member->setup().objective->description() != header.objective ||
        member->config().interval != first.config().interval ||
        member->setup().is_forest != model.averages_rounds ||
        !member->setup().data().binning->gives_same_bins(*first.setup().data().binning))
      fail(ErrorKind::kArgument, "only folds of one dataset, with one objective, can be averaged");
    std::vector<Tree>& trees =
        folds.emplace_back(member->whole_model(job.kept_rounds_of(*member)).trees);
    trees.erase(trees.begin(), trees.begin() + std::ssize(member->ensemble().header().trees));
  }
  add_mean_of(std::move(folds), model);
  model.forget_unused_values();
  return model;
}

// For the last set that it watches, row after row.
static std::vector<double> held_out_predictions(Member& member, size_t rounds) {
  const RowSet& rows = member.watched().back().given_rows;
  std::vector<double> scores = member.watched_scores(member.watched().size() - 1, rounds);
  Link link = member.link(rounds);
  if (!member.bounds().empty()) {
    HostScoreboard board(rows.as_dataset(), 2);
    board.add_trees(updates_for(member.bounds(), 2, 1 / link.scale));
    const std::span<const double> bounds = board.scores();
    scores.insert(scores.begin(), bounds.begin(), bounds.begin() + std::ssize(bounds) / 2);
    scores.insert(scores.end(), bounds.begin() + std::ssize(bounds) / 2, bounds.end());
    link.outputs = 3;
    link.is_interval = 1;
  }
  std::vector<double> predictions(scores.size());
  export_scores(scores, link, true, true, predictions.data());
  return predictions;
}

std::vector<double> out_of_fold_predictions(const Job& job, const RowSet& rows) {
  const size_t outputs = job.members()[0]->predictions_per_row();
  std::vector<double> sums(rows.data()->rows * outputs);
  std::vector<u32> counts(rows.data()->rows);
  for (Member* member : job.members()) {
    if (member->watched().empty() || member->watched().back().given_rows.data() != rows.data() ||
        member->predictions_per_row() != outputs)
      fail(ErrorKind::kArgument,
           "each fold's last validation set must be a subset of the whole dataset");
    const RowSet& held_out = member->watched().back().given_rows;
    const std::vector<double> predictions =
        held_out_predictions(*member, job.kept_rounds_of(*member));
    for (size_t rank = 0; rank < held_out.size(); ++rank) {
      ++counts[held_out[rank]];
      for (size_t output = 0; output < outputs; ++output)
        sums[held_out[rank] * outputs + output] += predictions[rank * outputs + output];
    }
  }
  std::vector<double> means(rows.size() * outputs);
  for (size_t i = 0; i < means.size(); ++i) {
    const size_t row = rows[i / outputs];
    means[i] = counts[row] == 0 ? std::nan("") : sums[row * outputs + i % outputs] / counts[row];
  }
  return means;
}

}  // namespace ramet
