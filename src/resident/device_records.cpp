#include "resident/device_records.h"

#include <algorithm>

#include "common/phase_times.h"

namespace ramet {
namespace {

constexpr u32 kTileBits = 8 * kTileBytes;
// A sample of one row in n leaves about 2 n values of each feature outside its range.
constexpr u32 kMostOutliers = 1 << 16;

BinTask task_of(const BinMapper& mapper, bool widens_range, std::vector<u64>& keys) {
  BinTask task{};
  task.first_key = keys.size();
  for (const double bound : mapper.bounds()) keys.push_back(ordered_key(bound));
  for (u64 bin = 0; const i32 category : mapper.categories())
    keys.push_back(static_cast<u64>(category) << 16 | ++bin);
  task.keys = keys.size() - task.first_key;
  std::ranges::sort(std::span(keys).last(task.keys));
  task.is_categorical = mapper.is_categorical() ? 1 : 0;
  task.nan_bin = mapper.bin_of(std::nan(""));
  task.highest = ~u64{0};
  if (widens_range && !mapper.is_categorical()) {
    task.lowest = ordered_key(mapper.lowest());
    task.highest = ordered_key(mapper.highest());
  }
  return task;
}

}  // namespace

DeviceRecords::DeviceRecords(ocl::Launcher& launcher, Dataset& dataset, ValueRanges& ranges)
    : launcher_(launcher),
      dataset_(dataset),
      ranges_(ranges),
      task_of_feature_(dataset.layout.column_of),
      outliers_(launcher.allocate(kMostOutliers * sizeof(Outlier))),
      outlier_count_(launcher.allocate(sizeof(u32))) {
  std::vector<u64> keys;
  for (const Bundle& column : dataset.layout.bundles) {
    const u32 feature = column[0];
    const BinnedFeature& binned = dataset.features()[feature];
    BinTask& task = tasks_.emplace_back(task_of(binned.mapper, ranges.is_wanted(), keys));
    task.bit_in_tile = dataset.layout.places[feature].bit_offset % kTileBits;
    task.feature = feature;
    schema_features_.push_back(binned.index);
  }
  keys_ = launcher.upload(keys);
}

std::vector<u32> DeviceRecords::plan_tiles(const DeviceFeatures& reading) {
  std::vector<TileTask> tiles;
  std::vector<u32> starts;
  for (const DeviceFeatures::Run run : reading.runs()) {
    starts.push_back(tiles.size());
    for (u32 task = run.begin; task < run.end; ++task) {
      const u32 tile = dataset_.layout.places[tasks_[task].feature].bit_offset / kTileBits;
      const bool is_begun = !tiles.empty() && tiles.back().tile == tile;
      if (task == run.begin || !is_begun) tiles.push_back({task, task, tile, is_begun ? 1U : 0U});
      ++tiles.back().end_task;
    }
  }
  // The padding at the end of a record.
  while ((tiles.back().tile + 1) * kTileBytes < dataset_.layout.record_bytes)
    tiles.push_back({0, 0, tiles.back().tile + 1, 0});
  starts.push_back(tiles.size());
  tiles_ = launcher_.upload(tiles);
  return starts;
}

bool DeviceRecords::take_outliers() {
  u32 count = 0;
  launcher_.read(outlier_count_, 0, std::as_writable_bytes(std::span(&count, 1)));
  std::vector<Outlier> outliers(std::min(count, kMostOutliers));
  launcher_.read(outliers_, 0, std::as_writable_bytes(std::span(outliers)));
  for (const Outlier& outlier : outliers) {
    BinTask& task = tasks_[task_of_feature_[outlier.feature]];
    task.lowest = std::min(task.lowest, outlier.key);
    task.highest = std::max(task.highest, outlier.key);
    ranges_.note(outlier.feature, outlier.row, std::array{value_of_key(outlier.key)});
  }
  return count <= kMostOutliers;
}

void DeviceRecords::write(const DeviceFeatures& reading, const ocl::Buffer& weights,
                          size_t rows_per_launch) {
  const std::vector<u32> first_tiles = plan_tiles(reading);
  const size_t record_bytes = dataset_.layout.record_bytes;
  const size_t room =
      std::min({size_t{256} << 20, launcher_.device().buffer_bytes, launcher_.free_bytes() / 2});
  const size_t step =
      std::clamp<size_t>(room / record_bytes, 1, std::min(rows_per_launch, dataset_.rows));
  const ocl::Buffer records = launcher_.allocate(step * record_bytes);
  const ocl::Buffer tasks = launcher_.allocate(tasks_.size() * sizeof(BinTask));
  const ocl::Kernel kernel = launcher_.kernel("binning.cl", "write_records");
  const auto bin_rows = [&](u32 first, u32 rows) {
    launcher_.write(tasks, 0, std::as_bytes(std::span(tasks_)));
    launcher_.write(outlier_count_, 0, std::array<std::byte, sizeof(u32)>{});
    for (size_t run = 0; run < reading.runs().size(); ++run) {
      const u32 tiles = first_tiles[run + 1] - first_tiles[run];
      reading.launch(launcher_, kernel, ceil_div(rows, kernel.group_size) * tiles,
                     reading.runs()[run], tiles_, first_tiles[run], tiles, tasks, keys_, weights,
                     first, rows, records, static_cast<u32>(record_bytes / kTileBytes), outliers_,
                     kMostOutliers, outlier_count_);
    }
    return take_outliers();
  };
  for (size_t first = 0; first < dataset_.rows; first += step) {
    const size_t rows = std::min(step, dataset_.rows - first);
    const auto part =
        std::span(dataset_.records).subspan(first * record_bytes, rows * record_bytes);
    measure_phase("bin: touch the records", [&] { touch_pages(part.data(), part.size()); });
    // Each try widens the ranges, and so leaves fewer values outside them.
    measure_phase("bin: make the records", [&] {
      while (!bin_rows(first, rows)) {
      }
    });
    measure_phase("bin: fetch the records",
                  [&] { launcher_.read(records, 0, std::as_writable_bytes(part)); });
  }
}

}  // namespace ramet
