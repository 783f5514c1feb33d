#include "resident/fetched_rows.h"

#include <map>

#include "io/memory_table.h"

namespace ramet {
namespace {

// Fills `packed` with the values from row `first` on. Returns a validity bitmap, if they have one.
std::vector<u8> fetch_column(ocl::Launcher& launcher, const DeviceColumn& column, size_t first,
                             std::span<u8> packed) {
  const size_t size = size_of_type(column.shape.type);
  const size_t rows = packed.size() / size;
  const size_t step = std::min(rows, launcher.device().largest_buffer() / size);
  const bool has_gaps = column.validity.handle != nullptr;
  const ocl::Kernel kernel = launcher.kernel("arrays.cl", "pack_column");
  const ocl::Buffer values = launcher.allocate(step * size);
  const ocl::Buffer presence = launcher.allocate(has_gaps ? step : 0);
  std::vector<u8> flags(has_gaps ? rows : 0);
  for (size_t done = 0; done < rows; done += step) {
    const u32 count = std::min(step, rows - done);
    launcher.run(kernel, ceil_div(count, kernel.group_size), column.values, column.validity,
                 column.shape_from(first + done), count, values, presence);
    launcher.read(values, 0, std::as_writable_bytes(packed.subspan(done * size, count * size)));
    if (has_gaps)
      launcher.read(presence, 0, std::as_writable_bytes(std::span(flags).subspan(done, count)));
  }
  std::vector<u8> bitmap(ceil_div(flags.size(), 8));
  for (size_t row = 0; row < flags.size(); ++row) bitmap[row / 8] |= flags[row] << row % 8;
  return bitmap;
}

class FetchedBatch final : public RowBatch {
 public:
  FetchedBatch(std::shared_ptr<ResidentColumns> resident, size_t first, size_t rows)
      : resident_(std::move(resident)), first_(first), rows_(rows) {}

  size_t rows() const override { return rows_; }
  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    on_host(column).read_numbers(0, first, values);
  }
  void gather_numbers(size_t column, std::span<const u32> rows, double* values) const override {
    on_host(column).gather_numbers(0, rows, values);
  }
  bool hash_numbers(size_t column, size_t first, Hashing hashing, Sentinel sentinel,
                    std::span<i32> buckets) const override {
    return on_host(column).hash_numbers(0, first, hashing, sentinel, buckets);
  }
  TextColumn spell_numbers(size_t column) const override {
    return on_host(column).spell_numbers(0);
  }

 private:
  const RowBatch& on_host(size_t index) const {
    const std::lock_guard lock(resident_->mutex);
    std::shared_ptr<const RowBatch>& batch = fetched_[index];
    if (batch) return *batch;
    const DeviceColumn& column = resident_->columns[index];
    const u32 size = size_of_type(column.shape.type);
    const auto copy = std::make_shared<std::array<std::vector<u8>, 2>>();
    auto& [values, bitmap] = *copy;
    values.resize(rows_ * size);
    bitmap = fetch_column(*resident_->launcher, column, first_, values);
    const Address validity{bitmap.empty() ? nullptr : bitmap.data()};
    batch = column_batch({{values.data()}, column.shape.type, size, {}, validity}, rows_, copy);
    return *batch;
  }

  std::shared_ptr<ResidentColumns> resident_;
  size_t first_;
  size_t rows_;
  mutable std::map<size_t, std::shared_ptr<const RowBatch>> fetched_;
};

}  // namespace

RowBatches fetched_batches(const std::shared_ptr<ResidentColumns>& resident) {
  constexpr size_t kBatchRows = 65536;
  RowBatches batches;
  for (size_t first = 0; first < resident->rows; first += kBatchRows) {
    batches.push_back(std::make_shared<FetchedBatch>(resident, first,
                                                     std::min(kBatchRows, resident->rows - first)));
  }
  return batches;
}

FetchedMatrix::FetchedMatrix(ocl::Launcher& launcher, const MatrixView& on_device,
                             std::string_view name) {
  const size_t size = size_of_type(on_device.type);
  const size_t column_bytes = on_device.rows * size;
  bytes = HostBuffer<u8>(on_device.columns * column_bytes);
  view = {bytes.data(),      on_device.type,         on_device.rows,
          on_device.columns, static_cast<i64>(size), static_cast<i64>(column_bytes)};
  for (size_t index = 0; index < on_device.columns; ++index) {
    fetch_column(launcher, {launcher, on_device.column(index), on_device.rows, name}, 0,
                 std::span(bytes).subspan(index * column_bytes, column_bytes));
  }
}

}  // namespace ramet
