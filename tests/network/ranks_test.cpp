// Threads stand in for ranks here, so that every option can be tried. test_ranks.py uses MPI.
#include <barrier>
#include <mutex>
#include <thread>

#include "common/call_scope.h"
#include "dataset/data_file.h"
#include "io/memory_table.h"
#include "model/model_file.h"
#include "support/options.h"
#include "training/training_loop.h"

namespace ramet {
namespace {

class SharedSums {
 public:
  explicit SharedSums(size_t ranks) : barrier_(static_cast<std::ptrdiff_t>(ranks)) {}

  void sum(size_t rank, std::span<i64> values) {
    if (rank == 0) totals_.assign(values.size(), 0);
    barrier_.arrive_and_wait();
    if (const std::scoped_lock lock(mutex_); values.size() == totals_.size()) {
      for (size_t i = 0; i < values.size(); ++i) totals_[i] += static_cast<u64>(values[i]);
    } else {
      std::abort();  // the other ranks could only hang
    }
    barrier_.arrive_and_wait();
    std::ranges::copy(totals_, values.begin());
    barrier_.arrive_and_wait();
  }

 private:
  std::barrier<> barrier_;
  std::mutex mutex_;
  std::vector<u64> totals_;
};

Table shard_of(const RandomTable& whole, size_t first, size_t end) {
  MatrixView view = whole.view();
  view.data = whole.cells.data() + first * whole.columns;
  view.rows = end - first;
  Table table = matrix_table(view);
  const auto cut = [&](auto field) {
    const auto& all = whole.targets.*field;
    for (auto list = all.begin(); list != all.end(); list += whole.rows)
      (table.targets.*field).insert((table.targets.*field).end(), list + first, list + end);
  };
  cut(&Targets::labels);
  if (end > first) table.targets.label_width = whole.targets.label_width;
  cut(&Targets::events);
  cut(&Targets::weights);
  cut(&Targets::positions);
  for (const u32 start : whole.targets.query_starts) {
    if (start >= first && start <= end) table.targets.query_starts.push_back(start - first);
  }
  return table;
}

// The model and its training metrics. Ranks take the two devices in turn.
std::string train_shards(const RandomTable& whole, const std::vector<size_t>& cuts,
                         const std::string& parameters, u64* bytes_sent = nullptr) {
  const size_t ranks = cuts.size() - 1;
  SharedSums sums(ranks);
  std::vector<std::string> results(ranks);
  const auto run_rank = [&](size_t rank) {
    Collective collective(rank, ranks,
                          {[&](std::span<i64> values) { sums.sum(rank, values); }, nullptr});
    const Config config =
        test_config(fmt::format("{} {} {} num_threads=1 device={}", parameters, whole.objective,
                                whole.categorical, rank % 2 == 0 ? "cpu" : "opencl"));
    const CallScope scope(config.num_threads, config.verbosity);
    collective.together([&] {
      const auto data = std::make_shared<Dataset>(bin_table(
          shard_of(whole, cuts[rank], cuts[rank + 1]), config, nullptr, nullptr, collective));
      Member member(RowSet(data), config, nullptr, collective);
      member.watch(RowSet(data), "training");
      const u64 bytes_before = collective.bytes_sent();
      results[rank] = model_to_text(train_alone(member).model.value());
      if (bytes_sent != nullptr && rank == 0) *bytes_sent = collective.bytes_sent() - bytes_before;
      for (const MetricValue& metric : member.evaluate()())
        results[rank] += fmt::format(" {}", metric.value);
    });
  };
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (size_t rank = 0; rank < ranks; ++rank)
    threads.emplace_back(
        [&, rank] { EXPECT_EQ(error_of([&] { run_rank(rank); }), "no error") << parameters; });
  threads.clear();
  for (const std::string& result : results) EXPECT_TRUE(result == results[0]) << parameters;
  return results[0];
}

void expect_same_on_any_ranks(const std::string& options, const RandomTable& table) {
  const std::string parameters =
      options + " num_trees=4 num_leaves=12 min_data_per_group=20 bin_construct_sample_cnt=700";
  const std::vector<u32>& starts = table.targets.query_starts;
  const std::string alone = train_shards(table, {0, table.rows}, parameters);
  EXPECT_TRUE(train_shards(table, {0, starts[9], table.rows}, parameters) == alone) << options;
  for (const char* mode : {" feature_screening=never", " feature_screening=always"}) {
    EXPECT_TRUE(train_shards(table, {0, 0, starts[1], starts[30], starts[30], table.rows},
                             parameters + mode) == alone)
        << options << mode;
  }
}

TEST(Ranks, TakeTurnsOnlyWithThoseThatSeeTheSameDevices) {
  const std::vector<std::string> visible{"0,1", "1,0", "0,1"};
  SharedSums sums(visible.size());
  std::vector<size_t> turns(visible.size());
  std::vector<std::jthread> threads(visible.size());
  for (size_t rank = 0; rank < visible.size(); ++rank) {
    threads[rank] = std::jthread([&, rank] {
      Collective collective(rank, visible.size(),
                            {[&](std::span<i64> values) { sums.sum(rank, values); }, nullptr});
      turns[rank] = collective.local_rank(visible[rank]);
    });
  }
  threads.clear();
  EXPECT_EQ(turns, (std::vector<size_t>{0, 0, 1}));
}

TEST(Ranks, EveryObjective) {
  for (const std::string& options : objective_cases())
    expect_same_on_any_ranks(options, table_for(options, 2));
}

TEST(Ranks, EveryOption) {
  for (const std::string& options : option_cases())
    expect_same_on_any_ranks(options, table_for(options, 1));
}

TEST(Ranks, SeveralOutputsAndEvents) {
  for (u64 seed = 0; const OutputCase& own : output_cases())
    expect_same_on_any_ranks(own.parameters, own.table(++seed));
}

TEST(Ranks, EveryMetricThatSorts) {
  for (const char* options :
       {"objective=binary metric=auc,average_precision",
        "objective=multiclass metric=auc_mu,multi_error", "objective=lambdarank metric=ndcg,map"})
    expect_same_on_any_ranks(options, table_for(options, 2));
}

TEST(Ranks, HistogramsOfSeveralPieces) {
  const RandomTable table({.smooth = 1800});
  EXPECT_TRUE(train_shards(table, {0, 900, table.rows},
                           "num_trees=1 num_leaves=6 feature_screening=never") ==
              train_shards(table, {0, table.rows}, "num_trees=1 num_leaves=6"));
}

TEST(Ranks, BundlesAndSparseFeatures) {
  const RandomTable table({.categories = {4, 600}, .one_hot = 30, .thin = 400});
  const std::string alone = train_shards(table, {0, table.rows}, "");
  for (const char* mode : {"feature_screening=never", "feature_screening=always"})
    EXPECT_TRUE(train_shards(table, {0, 40, 1500, table.rows}, mode) == alone) << mode;
}

// The bytes that two ranks send by default, over those that they send without screening.
double screened_share(const RandomTable& table, const std::string& parameters) {
  const std::vector<size_t> halves{0, table.rows / 2, table.rows};
  u64 usual = 0;
  u64 whole = 0;
  const std::string model = train_shards(table, halves, parameters, &usual);
  EXPECT_TRUE(train_shards(table, halves, parameters + " feature_screening=never", &whole) ==
              model);
  EXPECT_TRUE(train_shards(table, {0, table.rows}, parameters) == model);
  return static_cast<double>(usual) / static_cast<double>(whole);
}

TEST(Ranks, SendLittleOfWideTables) {
  const RandomTable table({.rows = 3000, .smooth = 300});
  for (const char* options :
       {"", "lambda_l1=2 lambda_l2=5", "feature_fraction=0.5 extra_trees=true"}) {
    const double share = screened_share(table, std::string("num_trees=3 num_leaves=8 ") + options);
    EXPECT_LT(share, options[0] == 'f' ? 1.0 : 0.3) << options;
  }
}

TEST(Ranks, StopScreeningIfTheirRowsAreUnlike) {
  RandomTable table({.smooth = 100});
  for (size_t row = 0; row < table.rows / 2; ++row) table.targets.labels[row] += 100;
  EXPECT_LT(screened_share(table, "num_trees=12 num_leaves=8 learning_rate=0.01"), 1.2);
}

}  // namespace
}  // namespace ramet
