#include "common/call_scope.h"
#include "common/files.h"
#include "model/model_file.h"
#include "support/options.h"
#include "training/training_loop.h"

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
    Member member(RowSet(data), test_config(parameters));
    member.watch(RowSet(data), "training");
    member.watch(RowSet(table_for(options, 4).dataset(parameters, data.get())), "valid");
    const auto [model, curves] =
        train_alone(member, [&](size_t rounds) { return rounds != last_round; });
    return model ? model_to_text(*model) + curves.to_csv() : "";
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
  Member member(RowSet(data), test_config(options));
  for (int round = 0; round < 5; ++round) {
    if (round == 3)
      member.reconfigure(RowSet(table.dataset("", data.get())),
                         test_config(options + "device=opencl"));
    member.train_round();
  }
  EXPECT_THAT(member.device_name(), HasSubstr("OpenCL"));
  EXPECT_EQ(hash_of_trees(member.model()), hash_of_trees(train(data, options)));
}

}  // namespace
}  // namespace ramet
