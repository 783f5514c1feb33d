#include "resident/device_columns.h"

#include <array>

#include "common/error.h"
#include "features/preparation.h"

namespace ramet {
namespace {

void require_aligned(i64 offset, i64 stride, i64 size, std::string_view name) {
  if (offset % size != 0 || stride % size != 0)
    fail(ErrorKind::kArgument, "{} on a device must be aligned to its {} bytes", name, size);
}

}  // namespace

DeviceColumn::DeviceColumn(ocl::Launcher& launcher, const ColumnView& view, size_t rows,
                           std::string_view name) {
  const i64 size = size_of_type(view.type);
  const i64 offset = view.values.offset;
  const i64 reach = view.stride * static_cast<i64>(is_text_type(view.type) ? rows : rows - 1);
  require_aligned(offset, view.stride, size, name);
  values = launcher.borrow(view.values.memory, offset + std::min<i64>(reach, 0),
                           offset + std::max<i64>(reach, 0) + size, name);
  shape = {offset,
           view.stride,
           view.first_bit + 8 * view.validity.offset,
           view.bytes.offset,
           0,
           0,
           view.type,
           0};
  if (view.validity.memory != nullptr) {
    validity = launcher.borrow(view.validity.memory, static_cast<i64>(shape.first_bit / 8),
                               static_cast<i64>(ceil_div(shape.first_bit + rows, 8)), name);
  }
  if (view.bytes.memory != nullptr) {
    bytes = launcher.borrow(view.bytes.memory, view.bytes.offset, view.bytes.offset, name);
    shape.most_bytes = bytes.bytes - view.bytes.offset;
  }
}

ColumnShape DeviceColumn::shape_from(size_t row) const {
  ColumnShape moved = shape;
  moved.offset += static_cast<i64>(row) * shape.stride;
  moved.first_bit += row;
  return moved;
}

DeviceColumn first_column_of(ocl::Launcher& launcher, const MatrixView& matrix,
                             std::string_view name) {
  for (size_t column = 1; column < matrix.columns; ++column)
    static_cast<void>(DeviceColumn(launcher, matrix.column(column), matrix.rows, name));
  return {launcher, matrix.column(0), matrix.rows, name};
}

DeviceArray::DeviceArray(ocl::Launcher& launcher, Address address, size_t count, size_t item_bytes)
    : buffer(launcher.borrow(address.memory, address.offset,
                             address.offset + static_cast<i64>(count * item_bytes), "results")),
      first(address.offset / item_bytes) {
  require_aligned(address.offset, 0, static_cast<i64>(item_bytes), "results");
}

Refusals::Refusals(ocl::Launcher& launcher) : buffer_(launcher.upload(std::array{RAMET_NO_ROW})) {}

std::optional<size_t> Refusals::take(ocl::Launcher& launcher) const {
  u32 row = 0;
  launcher.read(buffer_, 0, std::as_writable_bytes(std::span(&row, 1)));
  if (row == RAMET_NO_ROW) return std::nullopt;
  constexpr std::array kNone{RAMET_NO_ROW};
  launcher.write(buffer_, 0, std::as_bytes(std::span(kNone)));
  return row;
}

void Refusals::check_hashing(ocl::Launcher& launcher, size_t first_row) const {
  if (const auto row = take(launcher)) refuse_to_hash(fmt::format("row {}", first_row + *row));
}

}  // namespace ramet
