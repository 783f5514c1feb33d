// Byte columns go through a table of packed sums, where adding a row to a bin is one 16-byte add.
// Two half-byte columns share a table of 256 bins, which is folded both ways at the end. Rows are
// gathered a block at a time and then added a few columns at a time, so the bins being updated stay
// in the first-level cache.
#include "treelearner/cpu/histogram_builder.h"

#include <algorithm>
#include <cstring>

namespace ramet {
namespace {

constexpr size_t kPanelBytes = 64;
constexpr size_t kBlockRows = 2048;
constexpr size_t kCountBits = 16;
constexpr size_t kMostTableRows = (size_t{1} << kCountBits) - 1;
// Below this, clearing and emptying a table costs more than it saves.
constexpr size_t kFewestTableRows = 300;
constexpr size_t kFewestWideRows = 8192;
constexpr size_t kPrefetchRows = 24;
// An odd number of cache lines apart, so that equal bins of different columns share no cache set.
constexpr size_t kTableStride = 256 + 4;

template <size_t kColumns, typename Packed>
void add_block(const u8* bytes, size_t width, const u8* chosen, const Packed* rows, size_t count,
               Packed* table) {
  std::array<const u8*, kColumns> cells;
  std::array<Packed*, kColumns> bins;
  for (size_t i = 0; i < kColumns; ++i) {
    cells[i] = bytes + chosen[i];
    bins[i] = table + chosen[i] * kTableStride;
  }
  for (size_t at = 0; at < count * width; at += width) {
    const Packed row = *rows++;
#pragma GCC unroll 8
    for (size_t i = 0; i < kColumns; ++i) bins[i][cells[i][at]] += row;
  }
}

template <typename Packed>
Sums unpack(Packed packed) {
  return {packed[0], packed[1] >> kCountBits, packed[1] & static_cast<i64>(kMostTableRows)};
}

}  // namespace

HistogramBuilder::HistogramBuilder(const Dataset& data, const HostHistograms& histograms)
    : data_(data),
      histograms_(histograms),
      wide_panels_(cut_panels(kPanelBytes)),
      narrow_panels_(cut_panels(kTileBytes)) {}

std::vector<HistogramBuilder::Panel> HistogramBuilder::cut_panels(size_t bytes) const {
  const Layout& layout = data_.layout;
  std::vector<Panel> panels;
  for (const ColumnGroup& group : layout.groups) {
    const u32 per_panel = group.bits == 16 ? group.columns_per_tile() : bytes * 8 / group.bits;
    for (u32 done = 0; done < group.columns; done += per_panel) {
      const u32 first = group.first_column + done;
      const u32 columns = std::min(per_panel, group.columns - done);
      panels.push_back({group.bits, group.first_byte + done * group.bits / 8, first, columns,
                        histograms_.first_entry(first),
                        histograms_.first_entry(first + columns) - histograms_.first_entry(first)});
    }
  }
  if (layout.sparse_values > 0) {
    panels.push_back({kSparseBits, 0, static_cast<u32>(layout.bundles.size()), 1,
                      histograms_.first_entry(layout.bundles.size()), layout.sparse_values});
  }
  return panels;
}

void HistogramBuilder::add_directly(const Panel& panel, const HistogramRequest& request,
                                    RowSpan rows, Sums* entries) const {
  const BinRows bins = data_.bin_rows();
  std::array<Sums*, 2 * kPanelBytes> columns;
  for (u32 i = 0; i < panel.columns; ++i) {
    columns[i] = entries + (histograms_.first_entry(panel.first_column + i) - panel.first_entry);
  }
  const auto add_rows = [&](const auto& add_row) {
    for (size_t i = 0; i < rows.size; ++i) {
      const u32 ahead = rows[std::min<size_t>(i + kPrefetchRows / 4, rows.size - 1)];
      __builtin_prefetch(
          panel.bits == kSparseBits
              ? static_cast<const void*>(bins.sparse_values + bins.sparse_starts[ahead])
              : bins.dense + ahead * bins.row_step + panel.first_byte);
      add_row(rows[i], quantize(request.pairs[rows[i]], request.scale));
    }
  };
  const auto add_dense = [&](auto bits) {
    add_rows([&](u32 row, Sums sums) {
      for (u32 i = 0; i < panel.columns; ++i) {
        const FeaturePlace place{bits, panel.first_byte * 8 + i * bits, 0, 0, kNoBin};
        Sums& entry = columns[i][read_dense_value({bins.dense, bins.row_step, 1, nullptr, nullptr},
                                                  place, row)];
        entry = add_sums(entry, sums);
      }
    });
  };
  if (panel.bits == 4) return add_dense(std::integral_constant<u32, 4>());
  if (panel.bits == 8) return add_dense(std::integral_constant<u32, 8>());
  if (panel.bits == 16) return add_dense(std::integral_constant<u32, 16>());
  add_rows([&](u32 row, Sums sums) {
    for (const u32 value : std::span(bins.sparse_values + bins.sparse_starts[row],
                                     bins.sparse_values + bins.sparse_starts[row + 1])) {
      entries[value] = add_sums(entries[value], sums);
    }
  });
}

bool HistogramBuilder::wants_byte(const Panel& panel, const HistogramRequest& request,
                                  size_t byte) {
  const size_t first = byte * 8 / panel.bits;
  const size_t last = std::min<size_t>((byte * 8 + 7) / panel.bits, panel.columns - 1);
  return (*request.columns)[panel.first_column + first] ||
         (*request.columns)[panel.first_column + last];
}

void HistogramBuilder::fill_table(const Panel& panel, const HistogramRequest& request, RowSpan rows,
                                  Scratch& scratch) const {
  if (scratch.table.empty()) {
    scratch.table = HostBuffer<Packed>(kPanelBytes * kTableStride);
    std::ranges::fill(scratch.table, Packed{});
    scratch.rows = HostBuffer<Packed>(kBlockRows);
    scratch.bytes = HostBuffer<u8>(kBlockRows * kPanelBytes);
  }
  const size_t used = ceil_div(size_t{panel.columns} * panel.bits, 8);
  const size_t width = round_up(used, kTileBytes);
  std::vector<u8> chosen;
  for (size_t byte = 0; byte < used; ++byte) {
    if (wants_byte(panel, request, byte)) chosen.push_back(byte);
  }
  const size_t step = data_.layout.record_bytes;
  const u8* records = data_.records.data() + panel.first_byte;
  const GradientPair* pairs = request.pairs;
  const FixedScale scale = request.scale;
  Packed* packed = scratch.rows.data();
  for (size_t first = 0; first < rows.size; first += kBlockRows) {
    const size_t count = std::min(kBlockRows, rows.size - first);
    u8* bytes = scratch.bytes.data();
    for (size_t i = 0; i < count; ++i, bytes += width) {
      const u32 ahead = rows[std::min<size_t>(first + i + kPrefetchRows, rows.size - 1)];
      __builtin_prefetch(records + ahead * step);
      __builtin_prefetch(pairs + ahead);
      const u32 row = rows[first + i];
      for (size_t at = 0; at < width; at += kTileBytes)
        std::memcpy(bytes + at, records + row * step + at, kTileBytes);
      const Sums sums = quantize(pairs[row], scale);
      if (sums.hessian == static_cast<i32>(sums.hessian)) [[likely]] {
        packed[i] = Packed{sums.gradient, sums.hessian * (1 << kCountBits) + 1};
      } else {
        packed[i] = Packed{};
        scratch.oversized.push_back(row);
      }
    }
    size_t done = 0;
    for (; done + 4 <= chosen.size(); done += 4)
      add_block<4>(scratch.bytes.data(), width, &chosen[done], packed, count, scratch.table.data());
    for (; done < chosen.size(); ++done)
      add_block<1>(scratch.bytes.data(), width, &chosen[done], packed, count, scratch.table.data());
  }
}

void HistogramBuilder::empty_table(const Panel& panel, const HistogramRequest& request,
                                   Packed* table, Sums* entries) const {
  const auto move_bins = [&](size_t column, Packed* bins) {
    if (column >= panel.columns) return;
    const size_t values = data_.layout.column_values[panel.first_column + column];
    Sums* target =
        entries + (histograms_.first_entry(panel.first_column + column) - panel.first_entry);
    for (size_t bin = 0; bin < values; ++bin) {
      target[bin] = add_sums(target[bin], unpack(bins[bin]));
      bins[bin] = Packed{};
    }
  };
  for (size_t column = 0; column < panel.columns; column += 8 / panel.bits, table += kTableStride) {
    if (!wants_byte(panel, request, column * panel.bits / 8)) continue;
    if (panel.bits == 8) {
      move_bins(column, table);
      continue;
    }
    Packed low[16] = {};
    Packed high[16] = {};
    for (size_t byte = 0; byte < 256; ++byte) {
      low[byte % 16] += table[byte];
      high[byte / 16] += table[byte];
      table[byte] = Packed{};
    }
    move_bins(column, low);
    move_bins(column + 1, high);
  }
}

void HistogramBuilder::run_task(const Panel& panel, const HistogramRequest& request, RowSpan rows,
                                Target& target) {
  Scratch& scratch = scratch_.local();
  Sums* entries = request.histogram + panel.first_entry;
  const auto lock_target = [&] {
    std::unique_lock lock(target.mutex);
    if (!std::exchange(target.is_cleared, true))
      std::memset(entries, 0, panel.entries * sizeof(Sums));
    return lock;
  };
  if ((panel.bits == 8 || panel.bits == 4) && rows.size >= kFewestTableRows) {
    scratch.oversized.clear();
    fill_table(panel, request, rows, scratch);
    const auto lock = lock_target();
    empty_table(panel, request, scratch.table.data(), entries);
    add_directly(panel, request,
                 {scratch.oversized.data(), 0, static_cast<u32>(scratch.oversized.size())},
                 entries);
  } else if (rows.size == request.rows.size) {
    const auto lock = lock_target();
    add_directly(panel, request, rows, entries);
  } else {
    scratch.sums.assign(panel.entries, no_sums());
    add_directly(panel, request, rows, scratch.sums.data());
    const auto lock = lock_target();
    for (size_t i = 0; i < panel.entries; ++i) entries[i] = add_sums(entries[i], scratch.sums[i]);
  }
}

// Enough pieces to keep all threads busy, but each with far more cells than the bins that it
// merges.
size_t HistogramBuilder::count_pieces(const Panel& panel, size_t rows, size_t fair_rows) const {
  const size_t cells_per_row =
      panel.bits == kSparseBits ? data_.sparse_values.size() / (data_.rows + 1) + 1 : panel.columns;
  const size_t fewest_rows = std::max<size_t>(8 * panel.entries / cells_per_row, 1024);

  size_t pieces = thread_count() == 1 ? 1 : ceil_div(rows, std::max(fewest_rows, fair_rows));
  if (panel.bits == 8 || panel.bits == 4) pieces = std::max(pieces, ceil_div(rows, kMostTableRows));
  return std::max<size_t>(pieces, 1);
}

void HistogramBuilder::build(std::span<const HistogramRequest> requests) {
  struct Task {
    size_t request;
    size_t panel;
    RowSpan rows;
  };
  size_t batch_rows = 0;
  for (const HistogramRequest& request : requests) batch_rows += request.rows.size;
  const auto share_of = [&](const std::vector<Panel>& panels) {
    return batch_rows * panels.size() / (2 * thread_count());
  };
  // Many threads that share few rows would mostly queue to merge their tables, so they share out
  // the columns instead, at the price of gathering each row several times.
  const bool is_light = thread_count() > 2 && share_of(wide_panels_) < kFewestWideRows;
  const std::vector<Panel>& panels = is_light ? narrow_panels_ : wide_panels_;
  std::vector<Task> tasks;
  for (size_t request = 0; request < requests.size(); ++request) {
    const RowSpan rows = requests[request].rows;
    for (size_t panel = 0; panel < panels.size(); ++panel) {
      const auto columns = requests[request].columns->begin() + panels[panel].first_column;
      if (std::count(columns, columns + panels[panel].columns, true) == 0) continue;
      const size_t pieces = count_pieces(panels[panel], rows.size, share_of(panels));
      for (size_t i = 0; i < pieces; ++i) {
        tasks.push_back(
            {request, panel, rows.part(rows.size * i / pieces, rows.size * (i + 1) / pieces)});
      }
    }
  }
  std::ranges::stable_sort(tasks, std::greater(),
                           [](const Task& task) { return std::bit_width(task.rows.size); });
  std::vector<Target> targets(requests.size() * panels.size());
  scratch_.fit_thread_count();
  parallel_for(tasks.size(), [&](size_t i) {
    const Task& task = tasks[i];
    run_task(panels[task.panel], requests[task.request], task.rows,
             targets[task.request * panels.size() + task.panel]);
  });
}

}  // namespace ramet
