#include "resident/device_scanner.h"

#include <algorithm>

#include "common/host_buffer.h"
#include "common/parallel.h"
#include "common/phase_times.h"
#include "math/float_math.h"
#include "resident/device_records.h"
#include "resident/device_sort.h"

namespace ramet {

DeviceFeatures DeviceScanner::read_as(const Table& table, const Preparation& preparation,
                                      const CategoryCoder* coder,
                                      std::span<const u32> features) const {
  DeviceFeatures reading(launcher(), coder != nullptr ? coder->schema() : table.schema, preparation,
                         coder, features);
  std::vector<DeviceColumn> columns;
  for (const u32 feature : features) columns.push_back(resident_->columns[table.columns[feature]]);
  reading.set_columns(launcher(), std::move(columns));
  return reading;
}

const ocl::Buffer& DeviceScanner::weights_of(const Table& table) {
  if (!weights_) {
    weights_ = table.targets.has_weightless_rows() ? launcher().upload(table.targets.weights)
                                                   : ocl::Buffer();
  }
  return *weights_;
}

size_t DeviceScanner::rows_per_launch(size_t values) const {
  constexpr size_t kValuesPerUnit = size_t{1} << 22;
  return ceil_div(kValuesPerUnit * launcher().device().compute_units, values);
}

std::optional<TableScanner::IntegerCounts> DeviceScanner::count_integers(const Table& table,
                                                                         size_t feature,
                                                                         bool as_category) {
  constexpr u32 kRowsPerGroup = 16384;
  constexpr size_t kAlwaysRead = 4096;  // the kernel notes no highest slot below this
  const std::lock_guard lock(resident_->mutex);
  const DeviceFeatures reading =
      read_as(table, as_category ? table.schema.preparation : Preparation(), nullptr,
              std::array{static_cast<u32>(feature)});
  constexpr u32 kWords = kCountedSlots + 1;
  launcher().reserve(counts_, kWords * sizeof(u32));
  const ocl::Kernel clear = launcher().kernel("binning.cl", "clear_words");
  launcher().run(clear, ceil_div(kWords, clear.group_size), counts_, kWords);
  const ocl::Kernel count = launcher().kernel("binning.cl", "count_integers");
  const ocl::Buffer weights = as_category ? weights_of(table) : ocl::Buffer();
  for (size_t first = 0, step = rows_per_launch(1); first < resident_->rows; first += step) {
    const u32 rows = std::min(step, resident_->rows - first);
    reading.launch(launcher(), count, ceil_div(rows, kRowsPerGroup), {0, 1}, weights,
                   static_cast<u32>(first), rows, kRowsPerGroup, counts_);
  }
  reading.check_hashing(launcher());
  u32 highest = 0;
  launcher().read(counts_, kCountedSlots * sizeof(u32),
                  std::as_writable_bytes(std::span(&highest, 1)));
  std::vector<u32> slots(std::max<size_t>(kAlwaysRead, highest + 1));
  launcher().read(counts_, 0, std::as_writable_bytes(std::span(slots)));
  if (slots[kOtherSlot] != 0) return std::nullopt;
  return IntegerCounts{{slots.begin() + kMinusOneSlot, slots.end()}, slots[kMissingSlot]};
}

template <typename Key>
void DeviceScanner::visit_some_samples(const Table& table, std::span<const u32> features,
                                       std::span<const u32> rows, SampleUser use) {
  constexpr size_t kFeaturesTogether = 16;  // as in gather_keys
  if (features.empty()) return;
  const CategoryCoder coder(table.schema);  // for ordered categories
  const u32 count = rows.size();
  const size_t room = std::min({size_t{128} << 20, launcher().device().buffer_bytes,
                                launcher().free_bytes() / 8, rows_per_launch(1) * sizeof(Key)});
  const size_t step = std::clamp<size_t>(room / (count * sizeof(Key) + 1), 1, features.size());
  const ocl::Buffer sampled_rows = launcher().upload(rows);
  const ocl::Kernel gather = launcher().kernel("binning.cl", "gather_keys");
  DeviceSort sort(launcher(), step, count, sizeof(Key));
  // The device sorts the next features while the host finds the edges of these.
  std::optional<DeviceFeatures> reading;
  const auto start_sorting = [&](std::span<const u32> some) {
    reading.emplace(read_as(table, table.schema.preparation, &coder, some));
    for (const DeviceFeatures::Run run : reading->runs()) {
      reading->launch(
          launcher(), gather,
          ceil_div(count, gather.group_size) * ceil_div(run.end - run.begin, kFeaturesTogether),
          run, run.begin, run.end, sampled_rows, count, u32{sizeof(Key) == 4}, sort.keys());
    }
    sort.run(some.size());
    launcher().flush();
  };
  const auto features_from = [&](size_t first) {
    return features.subspan(first, std::min(step, features.size() - first));
  };
  HostBuffer<Key> keys(step * count);
  PerWorker<std::vector<double>> buffers;
  start_sorting(features_from(0));
  for (size_t first = 0; first < features.size(); first += step) {
    const std::span<const u32> some = features_from(first);
    measure_phase("bin: sort and fetch the sample", [&] {
      launcher().read(sort.keys(), 0,
                      std::as_writable_bytes(std::span(keys.data(), some.size() * count)));
    });
    if (first + step < features.size()) start_sorting(features_from(first + step));
    measure_phase("bin: find the edges", [&] {
      parallel_for(some.size(), [&](size_t i) {
        std::vector<double>& values = buffers.local();
        values.resize(count);
        std::transform(keys.data() + i * count, keys.data() + (i + 1) * count, values.begin(),
                       [](Key key) -> double {
                         return sizeof(Key) == 4 ? float_of_key(static_cast<u32>(key))
                                                 : value_of_key(key);
                       });
        use(some[i], values);
      });
    });
  }
}

void DeviceScanner::visit_sorted_samples(const Table& table, std::span<const size_t> features,
                                         std::span<const u32> rows, SampleUser use) {
  const std::lock_guard lock(resident_->mutex);
  // Keys of half the size take a quarter of the time to sort.
  std::vector<u32> narrow;
  std::vector<u32> wide;
  for (const size_t feature : features) {
    const u32 type = resident_->columns[table.columns[feature]].shape.type;
    const bool fits_float = type == kFloat32 || size_of_type(type) <= 2;
    (fits_float && !table.schema.column(feature).dictionary ? narrow : wide).push_back(feature);
  }
  visit_some_samples<u32>(table, narrow, rows, use);
  visit_some_samples<u64>(table, wide, rows, use);
}

void DeviceScanner::write_records(const Table& table, const CategoryCoder& coder,
                                  ValueRanges& ranges, Dataset& dataset) {
  if (dataset.features().empty()) return;
  const std::lock_guard lock(resident_->mutex);
  DeviceRecords records(launcher(), dataset, ranges);
  const DeviceFeatures reading =
      read_as(table, dataset.binning->schema.preparation, &coder, records.schema_features());
  records.write(reading, weights_of(table), rows_per_launch(dataset.features().size()));
  reading.check_hashing(launcher());
}

}  // namespace ramet
