#include "selftest.h"

#include <sys/utsname.h>

#include <array>
#include <cstdio>
#include <optional>

#include "boosting/member.h"
#include "common/call_scope.h"
#include "common/fingerprint.h"
#include "common/phase_times.h"
#include "common/text.h"
#include "dataset/data_file.h"
#include "io/memory_table.h"
#include "model/model_file.h"
#include "ocl/known_answers.h"
#include "predict/hashing.h"
#include "predict/predictor.h"
#include "predict/resident_rows.h"
#include "resident/device_tables.h"
#include "speed_test.h"
#include "two_ranks.h"

namespace ramet {
namespace {

struct Job {
  const char* name;
  const char* parameters;
  const char* hash;  // of its trees, metrics and predictions
  // If so, a device bins the rows, from numbers of this type in its memory.
  std::optional<u32> resident_type = std::nullopt;
  bool has_two_ranks = false;  // the second has no rows, and uses the CPU
};

// Together they launch every kernel.
constexpr Job kJobs[] = {
    {"255 bins", "objective=regression", "4deade1f9ada4eae"},
    {"63 bins, bagging",
     "objective=binary max_bin=63 metric=auc,binary_logloss bagging_fraction=0.7 bagging_freq=1",
     "2fa7b64ca8b9d541"},
    {"15 bins, classes", "objective=multiclass num_class=3 max_bin=15 feature_fraction=0.3",
     "aefc6b2d025ee2db"},
    {"categories, sparse",
     "objective=regression max_bin=600 min_data_in_bin=1 enable_bundle=false categorical_feature=1 "
     "hash_feature=2 hash_buckets=16 min_data_per_group=5 cat_smooth=2",
     "30a860147615c159"},
    {"lambdarank", "objective=lambdarank eval_at=3", "fbd699aa67fcf00f"},
    {"GOSS, quantised",
     "objective=rank_xendcg eval_at=3 boosting=goss learning_rate=1 use_quantized_grad=true",
     "4ae23198be75e4ab"},
    {"linear, smoothed", "objective=poisson linear_tree=true path_smooth=2 extra_trees=true",
     "9e47154085026429", kFloat64},
    {"percentiles, costs",
     "objective=mape categorical_feature=1 bin_construct_sample_cnt=300 cegb_penalty_feature_lazy="
     "1e-3,0,0,0,1e-3,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,"
     "0",
     "03750a5cd295bf34", kFloat32},
    {"vector leaves, ranks",
     "objective=multiclass num_class=3 multi_strategy=multi_output_tree max_channels=2",
     "2ea83e8dd27cd935", std::nullopt, true},
    {"quantiles, screened",
     "objective=quantile alpha=0.2,0.7 multi_strategy=multi_output_tree max_channels=1 "
     "feature_screening=always",
     "8e497fe1abeb0067", std::nullopt, true},
};

// Column 1 has categories, column 2 ids, and those from kDenseColumns on are nearly all zero.
struct Sample {
  static constexpr size_t kRows = 1100;
  static constexpr size_t kDenseColumns = 20;
  static constexpr size_t kColumns = 44;

  Sample() : cells(kRows * kColumns) {
    for (size_t row = 0; row < kRows; ++row) {
      double* const own = &cells[row * kColumns];
      const auto draw = [&](size_t column, u64 limit) {
        return static_cast<double>(mix(row, column) % limit);
      };
      for (size_t column = 0; column < kColumns; ++column)
        own[column] = column < kDenseColumns ? draw(column, 4096) / 512 - 4
                                             : static_cast<double>(draw(column, 60) == 0);
      own[1] = draw(1, 20);
      own[2] = draw(2, 100000);
      const double signal =
          own[0] + own[3] * own[4] / 4 + own[5] / 2 + std::fmod(own[1], 3) + 4 * own[kDenseColumns];
      if (row % 7 == 0) own[5] = std::nan("");
      targets.labels.push_back((signal > 0 ? 1 : 0) + (signal > 3 ? 1 : 0));
      targets.positions.push_back(static_cast<i32>(row % 3));
      if (row % 20 == 0) targets.query_starts.push_back(row);
    }
    targets.query_starts.push_back(kRows);
  }

  static MatrixView view(size_t rows, const void* data, u32 type = kFloat64) {
    const i64 size = size_of_type(type);
    return {data, type, rows, kColumns, static_cast<i64>(kColumns) * size, size};
  }

  std::vector<double> cells;
  Targets targets;
};

void add_predictions(const Model& model, const Config& config, const Sample& sample,
                     Fingerprint& hash) {
  constexpr size_t kRows = 40;
  const Predictor predictor(model, config);
  std::vector<double> results(kRows * predictor.width());
  predictor.predict(matrix_table(Sample::view(kRows, sample.cells.data())), {}, results.data());
  hash.add(results);
  if (ocl::DeviceSettings(config).insists_on_opencl()) {
    const auto queue = ocl::open_queue(ocl::capped_device(ocl::DeviceSettings(config)));
    const ocl::Buffer cells = queue->upload(sample.cells);
    const ocl::Buffer target = queue->allocate(results.size() * sizeof(double));
    predictor.predict_in_place(
        *queue, {columns_of(Sample::view(kRows, cells.handle)), kRows, {}, {target.handle}});
    queue->read(target, 0, std::as_writable_bytes(std::span(results)));
  }
  hash.add(results);
}

Dataset bin_sample(const Job& job, const Config& config, const Sample& sample,
                   Collective& collective) {
  if (collective.rank() > 0)
    return bin_table(matrix_table(Sample::view(0, sample.cells.data())), config, nullptr, nullptr,
                     collective);
  Table table = matrix_table(Sample::view(Sample::kRows, sample.cells.data()));
  ocl::Buffer cells;
  if (job.resident_type && ocl::DeviceSettings(config).insists_on_opencl()) {
    auto queue = ocl::open_queue(ocl::capped_device(ocl::DeviceSettings(config)));
    cells = job.resident_type == kFloat64
                ? queue->upload(sample.cells)
                : queue->upload(std::vector<float>(sample.cells.begin(), sample.cells.end()));
    const MatrixView view = Sample::view(Sample::kRows, cells.handle, *job.resident_type);
    table =
        resident_table(empty_table(view.columns), columns_of(view), view.rows, std::move(queue));
  }
  table.targets = sample.targets;
  for (double& label : table.targets.labels)
    label = std::min(label, config.objective == "binary" ? 1.0 : 2.0);
  return bin_table(std::move(table), config, nullptr, nullptr, collective);
}

std::string run_job(const Job& job, Config config, const Sample& sample, Collective& collective) {
  if (collective.rank() > 0) config.device_type = "cpu";
  config.apply(
      parse_parameter_string(fmt::format("{} num_leaves=7 min_data_in_leaf=5", job.parameters)));
  const auto data = std::make_shared<Dataset>(bin_sample(job, config, sample, collective));

  Fingerprint hash;
  Member member(RowSet(data), config, nullptr, collective);
  member.watch(RowSet(data), "training");
  while (member.rounds() < 2 && member.train_round()) {
    for (const MetricValue& metric : member.evaluate()()) hash.add_word(double_bits(metric.value));
  }
  const Model model = member.model();
  hash.add(hash_of_trees(model));
  add_predictions(model, config, sample, hash);
  // Few rows go through other kernels, unless their margins are checked on the way.
  config.pred_early_stop = true;
  add_predictions(model, config, sample, hash);
  config.pred_early_stop = false;
  config.predict_contrib = !config.linear_tree;
  add_predictions(model, config, sample, hash);
  if (config.multi_strategy == "multi_output_tree") {
    config.predict_contrib = false;
    config.predict_interactions = true;
    add_predictions(model, config, sample, hash);
  }
  std::vector<i32> buckets(Sample::kRows);
  hash_column(Sample::view(Sample::kRows, sample.cells.data()).column(2), {1000, 1, 0}, config,
              buckets);
  hash.add(buckets);
  return hash.text();
}

std::string hash_of_job(const Job& job, const Config& config, const Sample& sample) {
  if (!job.has_two_ranks) return run_job(job, config, sample, single_process());
  std::array<std::string, 2> hashes;
  run_as_two_ranks([&](Collective& collective) {
    const CallScope scope(config.num_threads, -1);
    hashes[collective.rank()] = run_job(job, config, sample, collective);
  });
  return hashes[0];
}

// `work` returns what went wrong, if anything.
bool report(std::string_view name, FunctionRef<std::string()> work) {
  const Stopwatch watch;
  std::string problem;
  try {
    problem = work();
  } catch (const Error& error) {
    problem = error.what();
  }
  fmt::print("  {:<22}{:>8.2f} s  {}\n", name, watch.seconds(),
             problem.empty() ? "ok" : "FAILED: " + problem);
  std::fflush(stdout);
  return problem.empty();
}

bool test_device(const Config& config, const Sample& sample) {
  bool passes = true;
  if (ocl::DeviceSettings(config).insists_on_opencl()) {
    fmt::print("\n{}", ocl::capped_device(ocl::DeviceSettings(config)).details());
    passes = report("known answers", [&] {
      ocl::check_known_answers(*ocl::open_queue(ocl::capped_device(ocl::DeviceSettings(config))));
      return std::string();
    });
    if (!passes) return false;
  } else {
    fmt::print("\nthe CPU, {} threads\n", thread_count());
  }
  for (const Job& job : kJobs) {
    passes &= report(job.name, [&] {
      const std::string hash = hash_of_job(job, config, sample);
      return hash == job.hash ? std::string()
                              : fmt::format("the hash is {}, not {}", hash, job.hash);
    });
  }
  if (passes && ocl::DeviceSettings(config).insists_on_opencl())
    config.tune ? tune_device(config) : print_speed(config);
  return passes;
}

}  // namespace

int run_selftest(const Config& config) {
  const CallScope scope(config.num_threads, -1);
  utsname system{};
  uname(&system);
  fmt::print("ramet {}, compiler {}, {} {} {}\nTimes include compiling the kernels.\n",
             RAMET_VERSION, __VERSION__, system.sysname, system.release, system.machine);
  const Sample sample;
  bool passes = test_device(config, sample);
  if (config.device_type == "auto" && !ocl::DeviceSettings(config).insists_on_opencl()) {
    for (const ocl::DeviceInfo& device : ocl::list_devices().devices) {
      Config own = config;
      own.gpu_platform_id = device.platform_id;
      own.gpu_device_id = device.device_id;
      if (device.is_usable) passes &= test_device(own, sample);
    }
    if (!ocl::list_devices().advice.empty()) fmt::print("\n{}\n", ocl::list_devices().advice);
  }
  fmt::print("\n{}\n", passes ? "All passed." : "Some FAILED. Please report this output.");
  return passes ? 0 : 1;
}

}  // namespace ramet
