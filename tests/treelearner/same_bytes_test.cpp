#include "model/model_file.h"
#include "support/options.h"

namespace ramet {
namespace {

// Returns the model, once all `settings` have given its bytes.
Model expect_same_bytes(const RandomTable& table, const std::string& parameters,
                        std::initializer_list<const char*> settings) {
  Model model = train(table, parameters + " num_threads=1");
  EXPECT_FALSE(model.trees[0].nodes.empty());
  for (const char* setting : settings) {
    EXPECT_TRUE(model_to_text(train(table, parameters + " " + setting)) == model_to_text(model))
        << table.objective << " " << parameters << " " << setting;
  }
  return model;
}

bool splits_on(const Model& model, size_t first_feature, size_t end) {
  const std::vector<double> counts = model.importance(Importance::kSplitCount);
  return std::any_of(counts.data() + first_feature, counts.data() + end,
                     [](double count) { return count > 0; });
}

TEST(SameBytes, AtEveryBinCountAndThreadCount) {
  for (const Labels labels : {Labels::kReal, Labels::kBinary, Labels::kThreeClasses}) {
    const RandomTable table({.rows = 5000, .smooth = 37, .labels = labels});
    for (const int bins : {2, 15, 16, 17, 63, 64, 65, 255, 256, 257, 65535}) {
      expect_same_bytes(table, fmt::format("num_trees=3 num_leaves=15 max_bin={}", bins),
                        {"num_threads=2", "num_threads=7", "device=opencl"});
    }
  }
}

TEST(SameBytes, WithManyRows) {
  expect_same_bytes(RandomTable({.rows = 150000, .labels = Labels::kBinary}),
                    "num_trees=2 subsample_for_bin=5000", {"num_threads=7", "device=opencl"});
}

TEST(SameBytes, OnWeakDevices) {
  const RandomTable table({.rows = 4000,
                           .smooth = 20,
                           .categories = {50},
                           .thin = 400,
                           .labels = Labels::kThreeClasses,
                           .weighted = true});
  expect_same_bytes(
      table, "num_trees=2 enable_bundle=false",
      {"device=opencl gpu_disable=fp64",
       "device=opencl gpu_tuning=histogram_group:64,table_kb:16,"
       "groups_per_unit:1,chunk_rows:128,partition_group:32,segment_bins:64",
       "device=opencl gpu_max_buffer_mb=0.03",
       "device=opencl gpu_disable=fp64,int64_atomics gpu_max_local_memory_kb=32 "
       "gpu_max_work_group_size=256 gpu_max_buffer_mb=0.05 histogram_pool_size=0.001"});
}

TEST(SameBytes, WithSeveralOutputsAndEvents) {
  for (u64 seed = 1; const OutputCase& own : output_cases()) {
    expect_same_bytes(
        own.table(++seed), own.parameters + " num_leaves=12 min_data_per_group=20",
        {"num_threads=3 histogram_pool_size=0.001", "device=opencl",
         "device=opencl gpu_disable=fp64,int64_atomics gpu_max_buffer_mb=0.02 max_batch_leaves=3"});
  }
}

TEST(SameBytes, WithVectorLeavesInAnyStorage) {
  const RandomTable table({.rows = 4000,
                           .smooth = 2,
                           .categories = {300},
                           .one_hot = 40,
                           .thin = 400,
                           .labels = Labels::kThreeClasses});
  const Model model = expect_same_bytes(
      table, "multi_strategy=multi_output_tree min_data=3 num_leaves=40",
      {"enable_bundle=false sparse=false", "device=opencl", "device=opencl enable_bundle=false"});
  EXPECT_TRUE(splits_on(model, 43, 443));
}

TEST(SameBytes, WithWildWeightsAndTargets) {
  RandomTable table({.weighted = true});
  table.targets.weights[3] = 1e9;
  table.targets.weights[4] = 1e-30;
  table.targets.weights[5] = 0;
  table.targets.labels[6] = -1e9;
  expect_same_bytes(table, "min_data=1 boost_from_average=false",
                    {"num_threads=7", "device=opencl"});
}

TEST(SameBytes, WithEveryRegulariser) {
  const RandomTable table({.categories = {4, 40}, .labels = Labels::kBinary});
  const std::string plain = hash_of_trees(train(table, ""));
  for (const char* option :
       {"lambda_l1=2", "lambda_l2=5", "max_delta_step=0.5", "min_gain_to_split=8", "max_depth=3",
        "min_hessian=20", "sigmoid=2", "is_unbalance=true", "scale_pos_weight=3",
        "zero_as_missing=true", "use_missing=false", "cat_l2=0", "cat_smooth=45",
        "max_cat_threshold=3", "max_cat_to_onehot=50", "min_data_per_group=5",
        "boost_from_average=false"}) {
    EXPECT_NE(hash_of_trees(expect_same_bytes(table, option, {"device=opencl"})), plain) << option;
  }
}

TEST(SameBytes, WithAnyNumberOfCategories) {
  for (const size_t count : {2, 3, 31, 32, 33, 63, 64, 65, 254, 255, 256, 257, 513, 5000}) {
    const RandomTable table({.rows = 12000, .smooth = 1, .categories = {count}});
    const Model model =
        expect_same_bytes(table,
                          "num_trees=2 num_leaves=8 max_bin=9999 min_data_in_bin=1 cat_smooth=1 "
                          "min_data_per_group=10 max_cat_threshold=700",
                          {"num_threads=7", "device=opencl"});
    EXPECT_TRUE(splits_on(model, 1, 2)) << count;
  }
}

TEST(SameBytes, WithSeventyThousandCategories) {
  const RandomTable table({.rows = 350000, .smooth = 0, .categories = {70000}});
  const std::string parameters = "num_trees=2 num_leaves=4 min_data_in_bin=1 cat_smooth=2";
  EXPECT_EQ(table.dataset(parameters)->features()[0].mapper.bins(), 65535);
  expect_same_bytes(table, parameters, {"device=opencl"});
}

TEST(SameBytes, WithAnyStorage) {
  RandomTable table({.rows = 4000, .smooth = 2, .one_hot = 40, .thin = 400});
  for (const char* reading :
       {"", "zero_as_missing=true", "max_cat_to_onehot=1 cat_smooth=1 min_data_per_group=1"}) {
    if (reading[0] == 'm') table.categorical += "2,9,42,51,60";
    const Model model = expect_same_bytes(
        table, fmt::format("min_data=3 num_leaves=40 {}", reading),
        {"enable_bundle=false", "sparse=false", "enable_bundle=false sparse=false num_threads=7",
         "device=opencl", "device=opencl enable_bundle=false"});
    EXPECT_TRUE(splits_on(model, 42, 442));
  }
}

}  // namespace
}  // namespace ramet
