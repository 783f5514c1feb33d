#include <map>

#include "model/model_file.h"
#include "support/options.h"

namespace ramet {
namespace {

// Returns the hash of the trees, once every device and plan has given the same model.
std::string hash_everywhere(const RandomTable& table, const std::string& options) {
  const std::string parameters = options + " num_trees=4 num_leaves=20 min_data_per_group=20 ";
  const Model model = train(table, parameters + "num_threads=1 max_batch_leaves=1");
  for (const char* setting :
       {"num_threads=3", "max_batch_leaves=3 histogram_pool_size=0.001", "device=opencl",
        "device=opencl max_batch_leaves=1",
        "device=opencl max_batch_leaves=3 gpu_max_buffer_mb=0.02",
        "device=opencl histogram_pool_size=0.001", "device=opencl gpu_disable=fp64"}) {
    EXPECT_TRUE(model_to_text(train(table, parameters + setting)) == model_to_text(model))
        << options << " with " << setting;
  }
  for (const Tree& tree : model.trees) {
    for (const NodeStats& leaf : tree.leaves) EXPECT_GE(leaf.count, 20) << options;
  }
  return hash_of_trees(model);
}

void expect_all_differ(const std::vector<std::string>& cases, u64 seed) {
  std::map<std::string, std::string> seen;
  for (const std::string& options : cases) {
    const auto [entry, is_new] =
        seen.emplace(hash_everywhere(table_for(options, seed), options), options);
    EXPECT_TRUE(is_new) << options << " trains the same trees as " << entry->second;
  }
}

TEST(EveryOption, Objectives) { expect_all_differ(objective_cases(), 2); }

TEST(EveryOption, OtherOptions) {
  std::vector<std::string> cases = option_cases();
  cases.emplace_back("");
  expect_all_differ(cases, 1);
}

TEST(EveryOption, RandomMixes) {
  size_t trained = 0;
  for (u64 seed = 0; seed < 40; ++seed) {
    Draws draws(seed);
    std::string options = objective_cases()[draws.below(objective_cases().size())];
    for (int i = 0; i < 4; ++i) options += " " + option_cases()[draws.below(option_cases().size())];
    const RandomTable table = table_for(options, seed);
    // Some options exclude each other, and say so.
    const std::string error = error_of([&] { train(table, options + " num_trees=1"); });
    if (error != "no error") {
      EXPECT_THAT(error,
                  testing::ContainsRegex("cannot|exclude|no bagging_by_query|under cat_encoding"))
          << options;
      continue;
    }
    hash_everywhere(table, options);
    ++trained;
  }
  EXPECT_GE(trained, 20);
}

TEST(EveryOption, SampledFeaturesOfWideAndSparseTables) {
  const RandomTable table({.smooth = 150,
                           .categories = {600, 700, 800},
                           .one_hot = 30,
                           .thin = 400,
                           .labels = Labels::kThreeClasses});
  for (const char* options : {"feature_fraction=0.3", "feature_fraction=0.01",
                              "feature_fraction=0.3 use_quantized_grad=true"}) {
    hash_everywhere(table, std::string(options) +
                               " min_data_in_bin=1 enable_bundle=false num_trees=2 num_leaves=6");
  }
}

TEST(EveryOption, QuantisedSumsDoNotOverflow) {
  RandomTable table({.rows = 120000, .smooth = 1});
  for (size_t row = 0; row < table.rows; ++row)
    table.cells[row] = table.targets.labels[row] = row % 100 == 0 ? 1 : -1;
  for (const char* levels : {"2", "7", "126"}) {
    const std::string parameters = fmt::format(
        "use_quantized_grad=true num_grad_quant_bins={} boost_from_average=false ", levels);
    EXPECT_EQ(hash_of_trees(train(table, parameters + "device=opencl")),
              hash_of_trees(train(table, parameters)));
  }
}

}  // namespace
}  // namespace ramet
