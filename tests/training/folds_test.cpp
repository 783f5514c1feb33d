#include "training/folds.h"

#include <set>

#include "support/options.h"

namespace ramet {
namespace {

std::vector<Fold> folds_of(const RandomTable& table, const std::string& parameters) {
  return make_folds(RowSet(table.dataset()), FoldSettings(Config(parameters)), single_process());
}

// For each row, the fold that holds it out. Checks that all other folds train on it.
std::vector<size_t> fold_of_rows(const std::vector<Fold>& folds) {
  const size_t rows = folds[0].training.data()->rows;
  std::vector<size_t> own(rows, folds.size());
  for (size_t fold = 0; fold < folds.size(); ++fold) {
    EXPECT_EQ(folds[fold].training.size() + folds[fold].held_out.size(), rows);
    for (const u32 row : folds[fold].held_out.list()) {
      EXPECT_EQ(std::exchange(own[row], fold), folds.size());
      EXPECT_FALSE(std::ranges::binary_search(folds[fold].training.list(), row));
    }
  }
  EXPECT_EQ(std::ranges::count(own, folds.size()), 0);
  return own;
}

TEST(Folds, AreEvenStratifiedAndSeeded) {
  Draws draws(1);
  for (int turn = 0; turn < 20; ++turn) {
    const RandomTable table({.rows = 10 + draws.below(turn == 0 ? 200000 : 500),
                             .smooth = 3,
                             .labels = Labels::kThreeClasses});
    const size_t count = 2 + draws.below(8);
    const std::string parameters = fmt::format("objective=multiclass nfold={} cv_folds={}", count,
                                               turn % 2 == 0 ? "auto" : "random");
    const std::vector<Fold> folds = folds_of(table, parameters);
    for (const Fold& fold : folds) {
      const auto share = static_cast<double>(count);
      EXPECT_NEAR(fold.held_out.size(), static_cast<double>(table.rows) / share, 0.999);
      for (double label = 0; label < 3 && turn % 2 == 0; ++label) {
        EXPECT_NEAR(std::ranges::count(fold.held_out.targets().labels, label),
                    std::ranges::count(table.targets.labels, label) / share, 0.999);
      }
    }
    EXPECT_EQ(fold_of_rows(folds), fold_of_rows(folds_of(table, parameters)));
    EXPECT_NE(fold_of_rows(folds), fold_of_rows(folds_of(table, parameters + " cv_seed=1")));
  }
}

TEST(Folds, NeighbouringRowsMeetByChance) {
  const std::vector<size_t> own =
      fold_of_rows(folds_of(RandomTable({.rows = 20000, .smooth = 3}), "nfold=4"));
  for (const size_t distance : {1, 4, 128}) {
    size_t together = 0;
    for (size_t row = distance; row < own.size(); ++row)
      together += own[row] == own[row - distance] ? 1 : 0;
    EXPECT_NEAR(together, 5000, 300);
  }
}

TEST(Folds, InTimeTrainOnlyOnThePast) {
  for (const Fold& fold : folds_of(RandomTable({.rows = 1000}), "cv_folds=time nfold=4")) {
    EXPECT_EQ(fold.held_out.size(), 200);
    EXPECT_EQ(fold.training.size(), fold.held_out[0]);
    EXPECT_EQ(fold.training.list().back() + 1, fold.held_out[0]);
  }
}

TEST(Folds, KeepQueriesAndGroupsWhole) {
  const RandomTable ranked = table_for("");
  const std::vector<size_t> own = fold_of_rows(folds_of(ranked, ""));
  const std::vector<u32>& starts = ranked.targets.query_starts;
  for (size_t query = 0; query + 1 < starts.size(); ++query)
    EXPECT_EQ(std::set(&own[starts[query]], own.data() + starts[query + 1]).size(), 1);

  RandomTable grouped({.rows = 3000});
  Draws draws(2);
  for (size_t row = 0; row < grouped.rows; ++row)
    grouped.targets.fold_groups.push_back(draws.below(1 + draws.below(90)));
  const std::vector<Fold> folds = folds_of(grouped, "");
  std::map<u64, size_t> fold_of_group;
  for (size_t row = 0; const size_t fold : fold_of_rows(folds))
    EXPECT_EQ(fold_of_group.emplace(grouped.targets.fold_groups[row++], fold).first->second, fold);
  for (const Fold& fold : folds) EXPECT_NEAR(fold.held_out.size(), 600, 10);
  EXPECT_THAT(error_of([&] { folds_of(grouped, "cv_folds=time"); }),
              HasSubstr("must lie together"));
  EXPECT_THAT(error_of([&] { folds_of(grouped, "nfold=100"); }),
              HasSubstr("values of cv_group_column"));
}

}  // namespace
}  // namespace ramet
