#include "predict/hashing.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "features/preparation.h"
#include "resident/device_columns.h"

namespace ramet {
namespace {

size_t rows_per_launch(const ocl::DeviceInfo& device) { return device.compute_units << 20; }

// Copies some rows of a column to a device, each of its arrays in one piece.
class ColumnUpload {
 public:
  ColumnUpload(ocl::Launcher& launcher, const ColumnView& column)
      : launcher_(launcher), column_(column) {}

  // As many of them as one buffer can take.
  size_t fitting_rows(size_t first, size_t rows) const {
    const size_t room = launcher_.device().buffer_bytes;
    rows = std::min(rows, std::max<size_t>(room / (std::abs(column_.stride) + 8), 2) - 1);
    while (rows > 1 && is_text() && column_.raw(first + rows) - column_.raw(first) > room)
      rows /= 2;
    return rows;
  }

  ColumnView upload(size_t first, size_t rows) {
    ColumnView view = column_;
    const i64 start = static_cast<i64>(first) * view.stride;
    const i64 reach = static_cast<i64>(is_text() ? rows : rows - 1) * view.stride;
    const i64 before = std::min<i64>(reach, 0);
    view.values = {copy(values_, column_.values.on_host() + start + before,
                        std::abs(reach) + size_of_type(view.type)),
                   -before};
    if (view.validity.memory != nullptr) {
      view.first_bit = (column_.first_bit + first) % 8;
      view.validity = {copy(validity_, column_.validity.on_host() + (column_.first_bit + first) / 8,
                            ceil_div(view.first_bit + rows, 8))};
    }
    if (is_text()) {
      const u64 begin = column_.raw(first);
      const u64 end = column_.raw(first + rows);
      if (begin > end) fail(ErrorKind::kData, "row {}: the text's offsets are out of order", first);
      view.bytes = {copy(bytes_, column_.bytes.on_host() + begin, end - begin),
                    -static_cast<i64>(begin)};
    }
    return view;
  }

 private:
  bool is_text() const { return is_text_type(column_.type); }

  const void* copy(ocl::Buffer& buffer, const u8* from, size_t bytes) {
    launcher_.write(launcher_.reserve(buffer, bytes + 1), 0, std::as_bytes(std::span(from, bytes)));
    return buffer.handle;
  }

  ocl::Launcher& launcher_;
  const ColumnView& column_;
  ocl::Buffer values_;
  ocl::Buffer validity_;
  ocl::Buffer bytes_;
};

void run_hashing(ocl::Launcher& launcher, const DeviceColumn& column, size_t rows, Hashing hashing,
                 const DeviceArray& buckets, size_t first_row) {
  const ocl::Kernel kernel = launcher.kernel("columns.cl", "hash_column");
  const Refusals refusals(launcher);
  const size_t step = std::min<size_t>(rows_per_launch(launcher.device()), size_t{1} << 31);
  for (size_t first = 0; first < rows; first += step) {
    const u32 count = std::min(step, rows - first);
    launcher.run(kernel, ceil_div(count, kernel.group_size), column.values, column.bytes,
                 column.validity, column.shape_from(first), hashing, count, buckets.buffer,
                 buckets.first + first, refusals.buffer());
    refusals.check_hashing(launcher, first_row + first);
  }
}

void hash_through_device(ocl::Launcher& launcher, const ColumnView& column, Hashing hashing,
                         std::span<i32> buckets) {
  constexpr size_t kRowsAtOnce = size_t{1} << 24;
  ColumnUpload copies(launcher, column);
  ocl::Buffer results;
  for (size_t first = 0, rows = 0; first < buckets.size(); first += rows) {
    rows = copies.fitting_rows(first, std::min(kRowsAtOnce, buckets.size() - first));
    ColumnView view = copies.upload(first, rows);
    // The copy of the text lacks the earlier rows, which its offsets still count.
    const i64 shift = std::exchange(view.bytes.offset, 0);
    DeviceColumn placed(launcher, view, rows, "the column");
    placed.shape.bytes_offset = shift;
    placed.shape.least_bytes = -shift;
    placed.shape.most_bytes -= shift;
    launcher.reserve(results, rows * sizeof(i32));
    run_hashing(launcher, placed, rows, hashing, {launcher, {results.handle}, rows, sizeof(i32)},
                first);
    launcher.read(results, 0, std::as_writable_bytes(buckets.subspan(first, rows)));
  }
}

}  // namespace

void hash_column(const ColumnView& column, Hashing hashing, const Config& config,
                 std::span<i32> buckets) {
  if (ocl::DeviceSettings(config).insists_on_opencl())
    return hash_through_device(*ocl::open_queue(ocl::capped_device(ocl::DeviceSettings(config))),
                               column, hashing, buckets);
  parallel_ranges(buckets.size(), 16384, [&](size_t begin, size_t end) {
    const std::span<i32> own = buckets.subspan(begin, end - begin);
    column.hash(hashing, kNoSentinel, begin, own);
    if (const auto refused = std::ranges::find(own, kRefusedBucket); refused != own.end())
      refuse_to_hash(fmt::format("row {}", begin + (refused - own.begin())));
  });
}

void hash_in_place(ocl::Launcher& launcher, const ColumnView& column, size_t rows, Hashing hashing,
                   Address buckets) {
  run_hashing(launcher, {launcher, column, rows, "the column"}, rows, hashing,
              {launcher, buckets, rows, sizeof(i32)}, 0);
}

}  // namespace ramet
