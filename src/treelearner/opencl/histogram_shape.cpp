#include "treelearner/opencl/histogram_shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace ramet {
namespace {

struct TableSize {
  u32 words;
  u32 bins;
};

TableSize fit_table(const ColumnGroup& group, u32 most_values, const ocl::DeviceInfo& device,
                    bool has_counts) {
  // Drivers keep a little for themselves.
  const size_t usable = std::min<size_t>(device.local_bytes, device.tuning.table_kb << 10) - 128;
  const u32 cells = usable / (has_counts ? 12 : 8);
  const u32 bits = group.bits;
  if (bits == 16) {
    u32 words = std::min<u32>(4, std::bit_ceil(ceil_div(group.columns, 2)));
    while (words > 1 && 2 * words * most_values > cells) words /= 2;
    return {words, cells / (2 * words)};
  }
  // 255 bins is a size of its own because 16 such columns just fit where 16 of 256 do not.
  TableSize size{4, bits == 4 ? 16 : most_values <= 64 ? 64 : std::max(most_values, 255U)};
  while (size_t{size.words} * (32 / bits) * size.bins > cells) size.words /= 2;
  return size;
}

}  // namespace

std::vector<Lane> HistogramShape::Part::lanes_for(const std::vector<bool>& columns) const {
  std::vector<Lane> chosen = lanes;
  std::erase_if(chosen, [&](const Lane& lane) { return !columns[lane.column]; });
  chosen.resize(round_up(chosen.size(), strip_lanes));
  return chosen;
}

HistogramShape::HistogramShape(const Layout& layout, const ocl::DeviceInfo& device,
                               GradientForm gradients)
    : form(gradients) {
  const bool is_quantized = form.levels > 0;
  // A 32-bit word holds a chunk's count, and above it the sum of that many gradients.
  const u32 count_bits = (31 - std::bit_width(static_cast<u32>(form.levels / 2))) / 2;
  // Otherwise the limit only keeps work-groups short enough for a display's watchdog.
  most_chunk_rows = is_quantized ? (size_t{1} << count_bits) - 1 : size_t{1} << 20;
  for (const ColumnGroup& group : layout.groups) {
    const TableSize table = fit_table(group, layout.column_values[group.first_column], device,
                                      !form.unit_hessians && !is_quantized);
    Part& part = parts.emplace_back();
    part.defines =
        fmt::format("-DBITS={} -DWORDS={} -DTABLE_BINS={} -DUNIT_HESSIANS={:d} -DCOUNT_BITS={} {}",
                    group.bits, table.words, table.bins, form.unit_hessians && !is_quantized,
                    count_bits, pair_defines(is_quantized));
    part.bits = group.bits;
    part.fits_table = layout.column_values[group.first_column] <= table.bins;
    part.strip_lanes = table.words * 32 / group.bits;
    part.first_word = group.first_byte / 4;
    part.first_entry = entries;
    for (u32 done = 0; done < group.columns; done += part.strip_lanes) {
      for (u32 lane = 0; lane < std::min(part.strip_lanes, group.columns - done); ++lane) {
        const u32 column = group.first_column + done + lane;
        part.lanes.push_back({entries + lane, layout.column_values[column],
                              group.first_byte * 8 + (done + lane) * group.bits, column});
        columns.push_back({entries + lane, part.strip_lanes});
      }
      // Columns are sorted, so a strip's first has the most values.
      entries += round_up(size_t{part.lanes[done].bins} * part.strip_lanes, 32);
    }
    part.entries = entries - part.first_entry;
  }
  columns.push_back({entries, 1});
  entries += round_up(layout.sparse_values, 32);
}

}  // namespace ramet
