#include "resident/device_tables.h"

#include <algorithm>
#include <map>

#include "common/error.h"
#include "common/log.h"
#include "common/phase_times.h"
#include "common/text.h"
#include "ocl/auto_choice.h"
#include "resident/device_scanner.h"

namespace ramet {
namespace {

bool is_plain_numbers(const SourceColumn& column) {
  return !column.dictionary && !is_text_type(column.view.type) &&
         column.kind != ColumnKind::kUnreadable;
}

// The stretches of host memory that some columns lie in, and a place for each in one buffer. The
// columns of a matrix share theirs.
class Stretches {
 public:
  void add(const u8* begin, const u8* end) {
    const u8*& known_end = ends_[begin];
    known_end = std::max(known_end, end, std::less());
  }

  // Returns the size of the buffer.
  size_t lay_out() {
    size_t bytes = 0;
    for (const auto& [begin, end] : ends_) {
      if (merged_.empty() || std::less()(merged_.back().end, begin)) {
        // Values stay as aligned as they were.
        merged_.push_back(
            {begin, end, round_up(bytes, 8) + reinterpret_cast<std::uintptr_t>(begin) % 8});
      }
      Stretch& last = merged_.back();
      last.end = std::max(last.end, end, std::less());
      bytes = last.offset + (last.end - last.begin);
    }
    return bytes;
  }

  void copy(ocl::Launcher& launcher, const ocl::Buffer& buffer) const {
    for (const Stretch& stretch : merged_)
      launcher.write(buffer, stretch.offset, std::as_bytes(std::span(stretch.begin, stretch.end)));
  }

  i64 offset_of(const u8* byte) const {
    const auto stretch = std::ranges::upper_bound(merged_, byte, {}, &Stretch::begin) - 1;
    return static_cast<i64>(stretch->offset) + (byte - stretch->begin);
  }

 private:
  struct Stretch {
    const u8* begin;
    const u8* end;
    size_t offset;
  };

  std::map<const u8*, const u8*> ends_;
  std::vector<Stretch> merged_;
};

const u8* first_validity_byte(const ColumnView& view) {
  return view.validity.on_host() + view.first_bit / 8;
}

std::shared_ptr<TableScanner> upload(std::span<const SourceColumn> columns, size_t rows,
                                     const ocl::DeviceInfo& device) {
  Stretches stretches;
  size_t useful_bytes = 0;
  for (const SourceColumn& column : columns) {
    const ColumnView& view = column.view;
    const u8* first = view.values.on_host();
    const i64 size = size_of_type(view.type);
    if (reinterpret_cast<std::uintptr_t>(first) % size != 0 || view.stride % size != 0)
      return nullptr;
    const i64 reach = view.stride * static_cast<i64>(rows - 1);
    stretches.add(first + std::min<i64>(reach, 0), first + std::max<i64>(reach, 0) + size);
    useful_bytes += rows * size;
    if (view.validity.memory == nullptr) continue;
    stretches.add(first_validity_byte(view),
                  first_validity_byte(view) + ceil_div(view.first_bit % 8 + rows, 8));
  }
  const size_t bytes = stretches.lay_out();
  if (bytes > std::min({2 * useful_bytes, device.buffer_bytes, device.memory_bytes / 2})) {
    log(LogLevel::kDebug, "the host bins the table: it is too scattered, or too large for {}",
        device.name);
    return nullptr;
  }
  const auto resident = std::make_shared<ResidentColumns>();
  resident->launcher = ocl::open_queue(device);
  resident->rows = rows;
  ocl::Launcher& launcher = *resident->launcher;
  if (bytes > launcher.free_bytes() / 2) return nullptr;
  const ocl::Buffer& buffer = resident->copies.emplace_back(launcher.allocate(bytes));
  measure_phase("bin: upload the rows", [&] { stretches.copy(launcher, buffer); });
  for (const SourceColumn& column : columns) {
    ColumnView view = column.view;
    view.values = {buffer.handle, stretches.offset_of(view.values.on_host())};
    if (view.validity.memory != nullptr) {
      view.validity = {buffer.handle, stretches.offset_of(first_validity_byte(view))};
      view.first_bit %= 8;
    }
    resident->columns.emplace_back(launcher, view, rows, "the table");
  }
  return std::make_shared<DeviceScanner>(resident);
}

}  // namespace

Table resident_table(Table names, std::span<const SourceColumn> columns, size_t rows,
                     std::unique_ptr<ocl::Launcher> launcher) {
  if (rows == 0) return names;
  const auto resident = std::make_shared<ResidentColumns>();
  for (const SourceColumn& column : columns) {
    const std::string name =
        "the feature " + in_quotes(names.schema.feature_name(resident->columns.size()));
    if (!is_plain_numbers(column))
      fail(ErrorKind::kData,
           "{}: for training, or for derived features, a table on a device must have plain numbers",
           name);
    resident->columns.emplace_back(*launcher, column.view, rows, name);
  }
  resident->launcher = std::move(launcher);
  resident->rows = rows;
  names.batches = fetched_batches(resident);
  names.scanner = std::make_shared<DeviceScanner>(resident);
  return names;
}

std::shared_ptr<TableScanner> upload_to_scan(std::span<const SourceColumn> columns, size_t rows,
                                             const ocl::DeviceSettings& settings) {
  constexpr size_t kFewestCellsPerUnit = 32768;
  const size_t cells = rows * columns.size();
  if (cells < kFewestCellsPerUnit || !std::ranges::all_of(columns, is_plain_numbers))
    return nullptr;
  // Binning alone would not repay the start of a GPU.
  const bool is_wanted =
      settings.insists_on_opencl() ||
      (settings.type == "auto" && ocl::is_any_device_open() && ocl::has_gpu_for_auto(settings));
  if (!is_wanted || ocl::is_inherited() || !ocl::has_device(settings)) return nullptr;
  const ocl::DeviceInfo device = ocl::capped_device(settings);
  return cells < kFewestCellsPerUnit * device.compute_units ? nullptr
                                                            : upload(columns, rows, device);
}

}  // namespace ramet
