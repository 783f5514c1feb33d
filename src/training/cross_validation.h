#pragma once

#include <deque>

#include "training/folds.h"
#include "training/job.h"

namespace ramet {

// Adds a member for each fold to `members`, watching its held-out rows last, and returns them.
std::vector<Member*> add_fold_members(std::span<const Fold> folds, const Config& config,
                                      const Model* earlier, Collective& collective,
                                      std::deque<Member>& members);

// Adds trees to the model whose sum is the mean of those forests'.
void add_mean_of(std::vector<std::vector<Tree>> forests, Model& model);

// Of a finished job: one model whose raw score is the mean of its members'.
Model average_model(const Job& job);

// Of a finished job: for each of `rows`, the prediction of the member that has it in its last
// watched set. The outputs of a row lie together. It is their mean if several do, and NaN if none
// does.
std::vector<double> out_of_fold_predictions(const Job& job, const RowSet& rows);

}  // namespace ramet
