#include "treelearner/opencl/histogram_shape.h"

#include <fmt/core.h>

#include <algorithm>

namespace ramet {
namespace {

struct TableSize {
  u32 words;
  u32 bins;
};

TableSize fit_table(u32 bits, u32 most_values, size_t local_bytes, bool unit_hessians) {
  // Drivers keep a little for themselves. More than 48 KB would leave too few work-groups resident.
  const size_t usable = std::min<size_t>(local_bytes, 48 << 10) - 128;
  const size_t cells = usable / (unit_hessians ? 8 : 12);
  if (bits == 16) return {1, static_cast<u32>(cells / 2)};
  // 255 bins is a size of its own because 16 such columns just fit where 16 of 256 do not.
  TableSize size{4, bits == 4 ? 16 : most_values <= 64 ? 64 : std::max(most_values, 255U)};
  while (size_t{size.words} * (32 / bits) * size.bins > cells) size.words /= 2;
  return size;
}

}  // namespace

HistogramShape::HistogramShape(const Layout& layout, const ocl::DeviceInfo& device,
                               bool unit_hessians) {
  for (const ColumnGroup& group : layout.groups) {
    const TableSize table = fit_table(group.bits, layout.column_values[group.first_column],
                                      device.local_bytes, unit_hessians);
    Part& part = parts.emplace_back();
    part.defines = fmt::format("-DBITS={} -DWORDS={} -DTABLE_BINS={} -DUNIT_HESSIANS={:d}",
                               group.bits, table.words, table.bins, unit_hessians);
    part.first_entry = entries;
    const u32 per_strip = table.words * 32 / group.bits;
    for (u32 done = 0; done < group.columns; done += per_strip) {
      // Columns are sorted, so a strip's first has the most values.
      const u32 bins = layout.column_values[group.first_column + done];
      part.strips.push_back({group.first_byte / 4 + done * group.bits / 32, entries, bins, 0});
      for (u32 lane = 0; lane < std::min(per_strip, group.columns - done); ++lane) {
        columns.push_back({entries + lane, per_strip});
      }
      entries += round_up(size_t{bins} * per_strip, 32);
    }
    part.entries = entries - part.first_entry;
  }
  columns.push_back({entries, 1});
  entries += round_up(layout.sparse_values, 32);
}

}  // namespace ramet
