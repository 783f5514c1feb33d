#include "boosting/cross_validation.h"
#include "common/call_scope.h"
#include "common/files.h"
#include "model/model_file.h"
#include "support/options.h"

namespace ramet {
namespace {

class CarryingOn : public testing::Test {
 protected:
  // Breaks off after `last_round`, unless that is 0. Returns the model and the learning curves.
  std::string run(const std::string& options, size_t last_round = 0, u64 seed = 2) {
    const RandomTable table = table_for(options, seed);
    const std::string parameters =
        fmt::format("{} {} num_trees=12 early_stopping=4 eta=0.4 output_model={} metrics_file={}",
                    options, table.objective, folder_.path("model"), folder_.path("curves"));
    const auto data = table.dataset(parameters);
    PhaseTimes times;
    Booster booster(data, test_config(parameters), times);
    booster.watch(data, "training");
    booster.watch(table_for(options, 4).dataset(parameters, data.get()), "valid");
    const auto [model, curves] =
        run_training(booster, [&](size_t rounds) { return rounds != last_round; });
    return model ? model_to_text(*model) + curves : "";
  }

  TemporaryFolder folder_;
  std::string resume_ = " resume=" + folder_.path("model.checkpoint");
  CallScope scope_{0, -1};
};

TEST_F(CarryingOn, ResumingOnAnotherDeviceGivesTheUnbrokenBytes) {
  std::vector<std::string> cases = option_cases();
  for (const char* objective : {"l1", "multiclass", "lambdarank", "rank_xendcg"})
    cases.push_back(fmt::format("objective={} boosting=dart", objective));
  Draws draws(1);
  for (const std::string& options : cases) {
    const bool starts_on_cpu = draws.below(2) == 0;
    ASSERT_EQ(run(options + (starts_on_cpu ? "" : " device=opencl"), 1 + draws.below(5)), "");
    EXPECT_TRUE(run(options + resume_ +
                    (starts_on_cpu ? " device=opencl" : " enable_bundle=false")) == run(options))
        << options;
  }
}

TEST_F(CarryingOn, OtherDataOrParametersAreRefused) {
  run("", 3);
  EXPECT_THAT(error_of([&] { run("lambda_l2=1" + resume_); }),
              HasSubstr("is of a run with lambda_l2=0, not 1"));
  EXPECT_THAT(error_of([&] { run(resume_, 0, 6); }),
              HasSubstr("other training or validation data"));
  folder_.write("model.checkpoint",
                read_file(folder_.path("model.checkpoint"), 1 << 20).substr(0, 999));
  EXPECT_THAT(error_of([&] { run(resume_); }), HasSubstr("cut short"));
}

TEST_F(CarryingOn, ChangingNothingThatMattersChangesNothing) {
  const RandomTable table = table_for("");
  const std::string options =
      "bagging=0.5 bagging_freq=2 cegb_penalty_feature_coupled=9,9,9,9,9,9,9,9,9 ";
  const auto data = table.dataset();
  PhaseTimes times;
  Booster booster(data, test_config(options), times);
  for (int round = 0; round < 5; ++round) {
    if (round == 3)
      booster.reconfigure(table.dataset("", data.get()), test_config(options + "device=opencl"));
    booster.train_round();
  }
  EXPECT_THAT(booster.device_name(), HasSubstr("OpenCL"));
  EXPECT_EQ(hash_of_trees(booster.model()), hash_of_trees(train(data, options)));
}

TEST_F(CarryingOn, FoldsPartitionTheRows) {
  const RandomTable table({.rows = 1000, .labels = Labels::kBinary});
  const auto data = table.dataset();
  const auto positives = [&](const std::vector<u32>& rows) {
    return std::ranges::count_if(rows, [&](u32 row) { return table.targets.labels[row] > 0; });
  };
  std::vector<int> times_held_out(1000);
  for (const Fold& fold : make_folds(*data, Config("objective=binary nfold=4"))) {
    EXPECT_EQ(fold.training.size(), 750);
    EXPECT_NEAR(positives(fold.held_out), 333.0 / 4, 1);
    for (const u32 row : fold.held_out) ++times_held_out[row];
  }
  EXPECT_THAT(times_held_out, testing::Each(1));
  for (const Fold& fold : make_folds(*data, Config("cv_folds=time nfold=4"))) {
    EXPECT_EQ(fold.held_out.size(), 200);
    EXPECT_EQ(fold.training.back() + 1, fold.held_out.front());
  }
  const auto ranked = table_for("").dataset();
  const auto& starts = ranked->targets.query_starts;
  for (const Fold& fold : make_folds(*ranked, Config())) {
    for (size_t query = 0; query + 1 < starts.size(); ++query) {
      EXPECT_EQ(std::ranges::binary_search(fold.held_out, starts[query]),
                std::ranges::binary_search(fold.held_out, starts[query + 1] - 1));
    }
  }
}

}  // namespace
}  // namespace ramet
