// Each member of a run must get the model that it would get alone, on a copy of its rows.
#include <deque>

#include "common/call_scope.h"
#include "dataset/dataset_copy.h"
#include "model/model_file.h"
#include "ocl/device_session.h"
#include "support/options.h"
#include "training/cross_validation.h"
#include "training/training_loop.h"

namespace ramet {
namespace {

struct Recipe {
  std::string parameters;
  std::vector<u32> rows;  // none for all
  std::vector<u32> held_out;
};

Recipe draw_recipe(const std::string& parameters, size_t all_rows, Draws& draws) {
  Recipe recipe{
      fmt::format("{} num_trees={} early_stopping={} num_leaves={} lambda_l2={} eta=0.5 seed={}",
                  parameters, 3 + draws.below(6), draws.below(3), draws.pick({2, 7, 20}),
                  draws.below(3), draws.below(3)),
      {},
      {}};
  // All rows; a fold and its complement; rows that leave others out; a small part; rows that
  // repeat.
  const size_t kind = draws.pick({0, 1, 1, 1, 2, 2, 3, 4});
  for (u32 row = 0; row < all_rows; ++row) {
    const size_t lot = draws.below(10);
    if (lot < 2) recipe.held_out.push_back(row);
    if (kind != 0 && lot >= (kind == 2 ? 4 : kind == 3 ? 8 : 2))
      recipe.rows.insert(recipe.rows.end(), kind == 4 && lot == 9 ? 2 : 1, row);
  }
  return recipe;
}

class ManyMembers : public testing::Test {
 protected:
  void make_data(const RandomTable& table, const RandomTable& other,
                 const std::string& parameters) {
    data_ = table.dataset(parameters);
    valid_ = other.dataset(parameters, data_.get());
  }

  Member& add_member(const Recipe& recipe, const std::string& device, bool copies_rows) {
    const auto set_of = [&](const std::vector<u32>& rows) {
      if (rows.empty()) return RowSet(data_);
      return copies_rows ? RowSet(std::make_shared<Dataset>(copy_rows(*data_, rows)))
                         : RowSet(data_, rows, single_process());
    };
    Member& member =
        members_.emplace_back(set_of(recipe.rows), test_config(recipe.parameters + " " + device));
    member.watch(member.rows(), "training");
    member.watch(set_of(recipe.held_out), "held_out");
    member.watch(RowSet(valid_), "valid");
    return member;
  }

  // The model and the learning curves of each.
  std::vector<std::string> run(std::span<const Recipe> recipes, const std::string& device,
                               bool copies_rows = false) {
    members_.clear();
    std::vector<Job> jobs;
    for (const Recipe& recipe : recipes)
      jobs.emplace_back(std::vector{&add_member(recipe, device, copies_rows)}, Observer(),
                        JobOptions{.evaluates_every_round = true});
    EXPECT_TRUE(TrainingLoop(jobs).run());
    std::vector<std::string> results;
    for (const Job& job : jobs) {
      const Member& member = *job.members()[0];
      results.push_back(model_to_text(member.model(job.kept_rounds_of(member))) +
                        job.curves().to_csv());
    }
    return results;
  }

  void expect_as_alone(std::span<const Recipe> recipes,
                       std::initializer_list<const char*> devices) {
    std::vector<std::string> expected;
    for (const Recipe& recipe : recipes)
      expected.push_back(run({&recipe, 1}, "device=cpu", true)[0]);
    for (const std::string device : devices) {
      const std::vector<std::string> results = run(recipes, device);
      for (size_t i = 0; i < recipes.size(); ++i)
        EXPECT_TRUE(results[i] == expected[i]) << device << ": " << recipes[i].parameters;
    }
  }

  std::shared_ptr<const Dataset> data_;
  std::shared_ptr<const Dataset> valid_;
  std::deque<Member> members_;
  CallScope scope_{3, -1};
};

RandomTable without_queries(RandomTable table) {
  table.targets.query_starts.clear();
  return table;
}

TEST_F(ManyMembers, EveryOptionKeepsItsBytesInAnyCompany) {
  Draws draws(1);
  for (const u64 seed : {1, 2}) {
    RandomTable table = without_queries(table_for("", seed));
    for (size_t row = 0; row < table.targets.weights.size(); row += 9)
      table.targets.weights[row] = 0;
    make_data(table, without_queries(table_for("", seed + 2)), "linear_tree=true");
    std::vector<Recipe> recipes;
    for (const std::string& options : option_cases()) {
      if (options.find("by_query") != std::string::npos || options.starts_with("cat_encoding"))
        continue;
      recipes.push_back(draw_recipe(options + " metric=l2,auc", table.rows, draws));
    }
    expect_as_alone(recipes, {"device=cpu",
                              seed == 1 ? "device=opencl" : "device=opencl gpu_max_buffer_mb=0.1"});
  }
}

TEST_F(ManyMembers, EveryObjectiveKeepsItsBytesInAnyCompany) {
  Draws draws(2);
  for (const std::string& objective : objective_cases()) {
    const bool ranks = objective.find("rank") != std::string::npos;
    const auto table_of = [&](u64 seed) {
      return ranks ? table_for(objective, seed) : without_queries(table_for(objective, seed));
    };
    const RandomTable table = table_of(1 + draws.below(2));
    make_data(table, table_of(4), "");
    std::vector<Recipe> recipes;
    for (const char* options :
         {"", "boosting=dart", "feature_fraction=0.6", "use_quantized_grad=true", "", ""})
      recipes.push_back(draw_recipe(fmt::format("{} {} {}", objective, table.objective, options),
                                    table.rows, draws));
    expect_as_alone(recipes, {"device=cpu", "device=opencl"});
  }
}

TEST_F(ManyMembers, SparseColumnsLabelMeansAndHostStepsKeepTheirBytes) {
  Draws draws(3);
  const TableRecipe recipe{
      .rows = 3000, .categories = {300}, .one_hot = 20, .thin = 40, .labels = Labels::kBinary};
  for (const char* bins : {"cat_encoding=native", "cat_encoding=target"}) {
    make_data(RandomTable(recipe), RandomTable(recipe), bins);
    std::vector<Recipe> recipes;
    for (const char* options : {"", "objective=regression", "max_cat_to_onehot=400",
                                "max_cat_threshold=3", "boosting=goss", ""})
      recipes.push_back(
          draw_recipe(options + std::string(" objective=binary metric=auc"), recipe.rows, draws));
    expect_as_alone(recipes, {"device=cpu", "device=opencl", "device=opencl gpu_disable=fp64"});
  }
}

ocl::DeviceSession& session_of(const std::string& device) {
  return ocl::DeviceSession::of(ocl::capped_device(ocl::DeviceSettings(Config(device))));
}

TEST_F(ManyMembers, ThoseThatDoNotFitWaitTheirTurn) {
  Draws draws(4);
  make_data(RandomTable({.rows = 40000, .smooth = 20}), RandomTable({.rows = 500, .smooth = 20}),
            "max_bin=63");
  std::vector<Recipe> recipes;
  for (const char* options :
       {"", "", "bagging=0.5 bagging_freq=2", "", "boosting=dart", "", "", "feature_fraction=0.5"})
    recipes.push_back(draw_recipe(options, data_->rows, draws));
  for (const char* device :
       {"device=opencl gpu_memory_limit_mb=6.5", "device=opencl gpu_memory_limit_mb=10"}) {
    expect_as_alone(recipes, {device});
    EXPECT_FALSE(members_[0].is_seated()) << device;
    EXPECT_LE(session_of(device).peak_bytes(), Config(device).gpu_memory_limit_mb * 0x1p20);
  }
}

TEST_F(ManyMembers, FoldsThatDoNotFitTakeTurnsInEachRound) {
  data_ = RandomTable({.rows = 40000, .smooth = 20}).dataset("max_bin=63");
  const auto cross_validate = [&](const std::string& device) {
    const Config config =
        test_config(device + " nfold=8 num_trees=4 early_stopping=2 bagging=0.7 bagging_freq=3");
    members_.clear();
    Job job(add_fold_members(make_folds(RowSet(data_), FoldSettings(config), single_process()),
                             config, nullptr, single_process(), members_));
    TrainingLoop({&job, 1}).run();
    return std::tuple(model_to_text(average_model(job)), job.curves().to_csv(),
                      out_of_fold_predictions(job, RowSet(data_)));
  };
  const auto expected = cross_validate("device=cpu");
  EXPECT_TRUE(cross_validate("device=opencl") == expected);
  EXPECT_TRUE(members_[0].is_seated());
  EXPECT_TRUE(cross_validate("device=opencl gpu_memory_limit_mb=9") == expected);
  EXPECT_FALSE(members_[0].is_seated());
}

TEST_F(ManyMembers, ASecondFitAndAScheduleUploadNothing) {
  make_data(RandomTable({}), RandomTable({.seed = 2}), "");
  const ocl::DeviceSession& session = session_of("device=opencl");
  train(data_, "device=opencl", valid_);
  const u64 uploaded = session.uploaded_bytes();
  const size_t free_bytes = session.free_bytes();
  EXPECT_GT(uploaded, data_->records.size());

  Member& member = members_.emplace_back(RowSet(data_), test_config("device=opencl seed=3"));
  member.watch(RowSet(valid_), "valid");
  for (const char* change : {"num_leaves=40", "lambda_l2=3", "bagging=0.5 bagging_freq=1",
                             "use_quantized_grad=true", "metric=l1"}) {
    member.train_round();
    Config config = member.config();
    config.apply(parse_parameter_string(change));
    member.reconfigure(member.rows(), config);
    EXPECT_TRUE(member.is_seated()) << change;
  }
  EXPECT_EQ(session.uploaded_bytes(), uploaded);
  members_.clear();
  EXPECT_EQ(session.free_bytes(), free_bytes);
}

}  // namespace
}  // namespace ramet
