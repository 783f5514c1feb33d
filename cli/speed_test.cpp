#include "speed_test.h"

#include <algorithm>
#include <cmath>

#include "boosting/member.h"
#include "common/parallel.h"
#include "common/phase_times.h"
#include "common/text.h"
#include "dataset/data_file.h"
#include "io/memory_table.h"

namespace ramet {
namespace {

// A binary task on random numbers, with enough rows to fill the device.
class TimedJob {
 public:
  TimedJob(const ocl::DeviceInfo& device, size_t columns, size_t cells_per_unit, int leaves)
      : leaves_(leaves) {
    const size_t cells =
        device.compute_units * cells_per_unit / (device.kind == ocl::DeviceKind::kCpu ? 4 : 1);
    const size_t rows = std::min(cells, device.memory_bytes / 16) / columns;
    std::vector<float> values(rows * columns);
    std::vector<double> labels(rows);
    parallel_ranges(rows, 1024, [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        float* const own = &values[row * columns];
        for (size_t i = 0; i < columns; ++i)
          own[i] = static_cast<float>(mix(row, i) >> 40) * 0x1p-23F - 1;
        double signal = 0;
        for (size_t i = 0; i < 24; i += 3) signal += own[i] * own[i + 1] + own[i + 2] / 4;
        labels[row] = signal > 2 * own[24] ? 1 : 0;
      }
    });
    Table table = matrix_table({values.data(), kFloat32, rows, columns,
                                static_cast<i64>(columns * sizeof(float)), sizeof(float)});
    table.targets.labels = std::move(labels);
    data_ = std::make_shared<Dataset>(bin_table(std::move(table), Config()));
  }

  std::string describe() const {
    return fmt::format("{} x {}, {} leaves", data_->rows, data_->features().size(), leaves_);
  }

  // The median of a few rounds, after those that compile the kernels.
  double seconds_per_round(Config config) const {
    constexpr size_t kMostRounds = 15;
    constexpr double kPatience = 0.3;
    config.apply(parse_parameter_string(fmt::format("objective=binary num_leaves={}", leaves_)));
    Member member(RowSet(data_), config);
    member.train_round();
    member.train_round();
    std::vector<double> times;
    const Stopwatch all;
    while (times.size() < kMostRounds && (times.empty() || all.seconds() < kPatience)) {
      const Stopwatch watch;
      member.train_round();
      times.push_back(watch.seconds());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

 private:
  int leaves_;
  std::shared_ptr<const Dataset> data_;
};

// One spends its time on the rows, and the other on the bins.
std::array<TimedJob, 2> timed_jobs(const ocl::DeviceInfo& device) {
  return {TimedJob(device, 28, size_t{1} << 19, 127), TimedJob(device, 400, size_t{1} << 18, 63)};
}

}  // namespace

void print_speed(const Config& config) {
  for (const TimedJob& job : timed_jobs(ocl::capped_device(ocl::DeviceSettings(config)))) {
    const double here = job.seconds_per_round(config);
    const double on_cpu = job.seconds_per_round(Config("device_type=cpu"));
    fmt::print(
        "  speed: {}: {:.2f} ms a round, and {:.2f} on {} CPU threads: {:.1f} times as fast\n",
        job.describe(), 1e3 * here, 1e3 * on_cpu, thread_count(), on_cpu / here);
    std::fflush(stdout);
  }
}

void tune_device(const Config& config) {
  constexpr double kLeastGain = 0.985;  // anything less is noise
  constexpr int kMostSweeps = 3;
  const ocl::DeviceInfo device = ocl::capped_device(ocl::DeviceSettings(config));
  const std::array<TimedJob, 2> jobs = timed_jobs(device);
  const auto seconds_with = [&](const ocl::Tuning& tuning) {
    Config trial = config;
    trial.apply({{"gpu_tuning", tuning.text(), {}}});
    return std::sqrt(jobs[0].seconds_per_round(trial) * jobs[1].seconds_per_round(trial));
  };
  ocl::Tuning best = device.tuning;
  double least = seconds_with(best);
  fmt::print("  tuning from {}: {:.2f} ms\n", best.text(), 1e3 * least);
  const auto consider = [&](const ocl::Tuning& trial) {
    if (trial == best || seconds_with(trial) > kLeastGain * least) return;
    // Timed again, so that one lucky run does not set a bar that no other can pass.
    if (const double seconds = seconds_with(trial); seconds < kLeastGain * least) {
      best = trial;
      least = seconds;
    }
  };
  // Sizes depend on each other, so a start far from the best can end where no single change helps.
  consider(ocl::tuning_of_vendor(device));
  // One size at a time, until none changes.
  ocl::Tuning before;
  int sweeps = 0;
  do {
    before = best;
    for (const ocl::TuningKnob& knob : ocl::tuning_knobs()) {
      for (const int value : knob.candidates) {
        ocl::Tuning trial = best;
        trial.*knob.field = value;
        consider(trial);
      }
    }
  } while (best != before && ++sweeps < kMostSweeps);
  ocl::remember_tuning(device, best);
  fmt::print("  keeping {}: {:.2f} ms\n", best.text(), 1e3 * least);
}

}  // namespace ramet
