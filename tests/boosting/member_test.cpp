#include "common/call_scope.h"
#include "model/model_file.h"
#include "support/fixtures.h"
#include "training/training_loop.h"

namespace ramet {
namespace {

std::vector<double> metrics_after_training(const TableRecipe& recipe,
                                           const std::string& parameters) {
  TableRecipe other = recipe;
  other.rows = 1301;
  other.seed = 2;
  const RandomTable table(recipe);
  const auto data = table.dataset();
  const Config config = test_config(parameters + " " + table.objective);
  const CallScope scope(config.num_threads, config.verbosity);
  Member member(RowSet(data), config);
  member.watch(RowSet(data), "training");
  member.train_round();
  member.watch(RowSet(RandomTable(other).dataset("", data.get())), "valid");
  member.train_round();
  std::vector<double> values;
  for (const MetricValue& value : member.evaluate()()) values.push_back(value.value);
  return values;
}

TEST(Boosting, MetricsHaveTheSameBitsEverywhere) {
  const std::pair<Labels, const char*> cases[] = {
      {Labels::kReal, "l2,rmse,l1"},
      {Labels::kBinary, "auc,binary_logloss,binary_error"},
      {Labels::kThreeClasses, "multi_logloss,multi_error"}};
  for (const auto& [labels, metrics] : cases) {
    for (const bool weighted : {false, true}) {
      const TableRecipe recipe{
          .categories = {9}, .thin = 400, .labels = labels, .weighted = weighted};
      const std::vector<double> expected =
          metrics_after_training(recipe, fmt::format("metric={} num_threads=1", metrics));
      ASSERT_GE(expected.size(), 4);
      for (const char* setting :
           {"num_threads=7", "device=opencl", "device=opencl gpu_max_buffer_mb=0.02"}) {
        EXPECT_EQ(metrics_after_training(recipe, fmt::format("metric={} {}", metrics, setting)),
                  expected)
            << setting;
      }
    }
  }
}

TEST(Boosting, EarlyStoppingKeepsTheBestRound) {
  const RandomTable table({.rows = 300});
  const RandomTable held_out({.seed = 2});
  const auto data = table.dataset();
  const auto valid = held_out.dataset("", data.get());
  const std::string parameters = "num_trees=60 eta=0.5 min_data=2 ";
  const Model whole = train(data, parameters);
  std::vector<double> losses;
  for (size_t rounds = 1; rounds <= 60; ++rounds) {
    const std::vector<double> scores =
        predict(whole, held_out, fmt::format("num_iteration_predict={}", rounds));
    losses.push_back(0);
    for (size_t row = 0; row < scores.size(); ++row)
      losses.back() += std::pow(scores[row] - held_out.targets.labels[row], 2);
  }
  const Model stopped = train(data, parameters + "early_stopping=20", valid);
  EXPECT_EQ(stopped.rounds(), std::ranges::min_element(losses) - losses.begin() + 1);
  EXPECT_EQ(model_to_text(train(data, parameters + "early_stopping=20 device=opencl", valid)),
            model_to_text(stopped));
  EXPECT_EQ(
      train(data, parameters + "early_stopping=3 early_stopping_min_delta=100", valid).rounds(), 1);
}

TEST(Boosting, FirstMetricOnlyIgnoresTheOthers) {
  for (const bool first_only : {false, true}) {
    const Config config(fmt::format("early_stopping=1 first_metric_only={}", first_only));
    LearningCurves curves(config);
    const auto values = [](double auc, double loss) {
      return std::vector<MetricValue>{{0, "v", "auc", auc, true, true},
                                      {0, "v", "l2", loss, false, true}};
    };
    curves.add({1, values(0.6, 1), {}});
    EXPECT_FALSE(curves.has_stalled());
    curves.add({2, values(0.7, 2), {}});
    EXPECT_NE(curves.has_stalled(), first_only);
    EXPECT_EQ(curves.best_point()->round, first_only ? 2 : 1);
  }
}

TEST(Boosting, InitialScoresActAsAnOffset) {
  RandomTable table(TableRecipe{});
  for (double& label : table.targets.labels) label = std::round(label * 64) / 64;
  const std::string expected = hash_of_trees(train(table, "num_trees=1 boost_from_average=false"));
  for (size_t row = 0; row < table.rows; ++row) {
    table.targets.initial_scores.push_back(static_cast<double>(row % 5));
    table.targets.labels[row] += static_cast<float>(row % 5);
  }
  for (const char* device : {"cpu", "opencl"}) {
    EXPECT_EQ(hash_of_trees(train(table, fmt::format("num_trees=1 device={}", device))), expected);
  }
}

TEST(Boosting, UnsuitableLabelsAndMetricsAreRefused) {
  const RandomTable table({.labels = Labels::kThreeClasses});
  const auto error = [&](const std::string& parameters) {
    const auto data = table.dataset();
    return error_of([&] { train(data, parameters, data); });
  };
  EXPECT_THAT(error("objective=binary"),
              HasSubstr("the label is 2, but objective=binary takes 0 and 1"));
  EXPECT_THAT(error("objective=multiclass num_class=2"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(error("num_class=3"), HasSubstr("must be 1"));
  EXPECT_THAT(error("objective=multiclass num_class=3 metric=auc"), HasSubstr("does not suit"));
}

}  // namespace
}  // namespace ramet
