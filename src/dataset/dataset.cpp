#include "dataset/dataset.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/error.h"
#include "common/parallel.h"
#include "common/transpose.h"
#include "dataset/bundling.h"
#include "features/free_text.h"
#include "features/preparation.h"
#include "features/unseen_values.h"

namespace ramet {
namespace {

// Writes the bins of a table's batches into a dataset.
class RecordWriter {
 public:
  RecordWriter(const Table& table, const CategoryCoder& coder, const ThinFeatures& thin,
               ValueRanges& ranges, Dataset& dataset)
      : table_(table),
        coder_(coder),
        thin_(thin),
        ranges_(ranges),
        dataset_(dataset),
        layout_(dataset.layout),
        numbers_(binned_numbers(*dataset.binning)),
        zero_record_(layout_.record_bytes),
        is_scanned_(table.scanner && thin.features.empty()),
        indexes_(table.is_sparse() || is_scanned_ ? 0 : layout_.places.size()) {
    parallel_ranges(indexes_.size(), 16, [&](size_t begin, size_t end) {
      for (size_t feature = begin; feature < end; ++feature) {
        if (!thin.contains(feature))
          indexes_[feature] = dataset.features()[feature].mapper.index(dataset.rows);
      }
    });
    for (size_t feature = 0; feature < layout_.places.size(); ++feature) {
      const BinnedFeature& binned = dataset.features()[feature];
      if (layout_.places[feature].implied_bin != kNoBin) continue;
      store_value(zero_record_.data(), layout_.places[feature],
                  binned.mapper.bin_of(coder.encode(binned.index, 0)));
    }
  }

  size_t count_sparse_values(size_t batch) const {
    if (layout_.sparse_values == 0) return 0;
    return std::ranges::count_if(thin_.batches[batch].codes, [&](u32 code) {
      return layout_.column_of[thin_.feature_of_code[code]] == Layout::kSparse;
    });
  }

  // Then write() leaves them alone.
  void write_records_if_scanned() {
    if (is_scanned_) table_.scanner->write_records(table_, coder_, ranges_, dataset_);
  }

  void write(size_t index, size_t first_row, size_t first_sparse_value) {
    const RowBatch& batch = *table_.batches[index];
    if (batch.is_sparse()) {
      for (size_t row = 0; row < batch.rows(); ++row)
        std::ranges::copy(zero_record_, record(first_row + row));
      if (thin_.features.size() < layout_.places.size()) write_entries(batch, first_row);
    } else if (layout_.record_bytes > 0 && !is_scanned_) {
      const size_t step = std::clamp<size_t>(kBlockBytes / layout_.record_bytes, 16, kBlockRows);
      for (size_t first = 0; first < batch.rows(); first += step)
        write_columns(batch, first, std::min(step, batch.rows() - first), first_row + first);
    }
    for (size_t feature = 0; !dataset_.raw_values.empty() && feature < layout_.places.size();
         ++feature) {
      const u32 binned = dataset_.features()[feature].index;
      const std::span values(&dataset_.raw_values[feature * dataset_.rows + first_row],
                             batch.rows());
      coder_.read(batch, binned, table_.columns[binned], 0, values);
      for (double& value : values) value = flush_tiny(value);
    }
    if (!thin_.features.empty()) write_thin(thin_.batches[index], first_row, first_sparse_value);
  }

 private:
  u8* record(size_t row) const { return dataset_.records.data() + row * layout_.record_bytes; }

  // Enough rows to repay fetching each feature's index.
  static constexpr size_t kBlockRows = 1024;
  static constexpr size_t kBlockBytes = size_t{2} << 20;

  // The values of a few features lie this far apart, an odd number of cache lines.
  static constexpr size_t kTileStride = kBlockRows + 8;

  void read_tile(const RowBatch& batch, size_t first_row, size_t rows, size_t first_feature,
                 double* tile) const {
    const size_t end = std::min(first_feature + kColumnsTogether, layout_.places.size());
    for (size_t row = 0; row < rows; row += kRowsTogether) {
      for (size_t feature = first_feature; feature < end; ++feature) {
        if (thin_.contains(feature)) continue;
        const u32 index = dataset_.features()[feature].index;
        coder_.read(batch, index, table_.columns[index], first_row + row,
                    {tile + (feature - first_feature) * kTileStride + row,
                     std::min(kRowsTogether, rows - row)});
      }
    }
  }

  // Fills the records' transpose, column by column, and then turns it round.
  void write_columns(const RowBatch& batch, size_t first, size_t rows, size_t first_row) {
    std::vector<double>& tile = tiles_.local();
    tile.resize(kColumnsTogether * kTileStride);
    std::array<u16, kBlockRows> bins;
    const size_t step = round_up(rows, 64) | 64;  // odd in cache lines, to spread over the sets
    std::vector<u8>& block = blocks_.local();
    block.resize(step * layout_.record_bytes);
    for (size_t byte = 0; byte < zero_record_.size(); ++byte)
      std::fill_n(&block[byte * step], rows, zero_record_[byte]);
    u8* const columns = block.data();
    for (size_t feature = 0; feature < layout_.places.size(); ++feature) {
      if (feature % kColumnsTogether == 0) read_tile(batch, first, rows, feature, tile.data());
      if (thin_.contains(feature)) continue;
      const FeaturePlace place = layout_.places[feature];
      indexes_[feature].prefetch();
      const std::span values(&tile[feature % kColumnsTogether * kTileStride], rows);
      ranges_.note(feature, first_row, values);
      dataset_.features()[feature].mapper.map(indexes_[feature], values, bins.data());
      for (size_t row = 0; row < rows; ++row) store_value(columns + row, place, bins[row], step);
    }
    transpose_bytes(columns, step, record(first_row), layout_.record_bytes, layout_.record_bytes,
                    rows);
  }

  void write_entries(const RowBatch& batch, size_t first_row) const {
    SparseRows entries;
    coder_.read_sparse(batch, entries);
    for (size_t row = 0; row < batch.rows(); ++row) {
      for (u32 i = entries.starts[row]; i < entries.starts[row + 1]; ++i) {
        const u32 column = entries.columns[i];
        const u32 feature = column < numbers_.size() ? numbers_[column] : kNotBinned;
        if (feature == kNotBinned || thin_.contains(feature)) continue;
        ranges_.note(feature, first_row + row, {&entries.values[i], 1});
        store_value(record(first_row + row), layout_.places[feature],
                    dataset_.features()[feature].mapper.bin_of(entries.values[i]));
      }
    }
  }

  void write_thin(const ThinFeatures::BatchCells& cells, size_t first_row,
                  size_t next_value) const {
    for (size_t row = 0; row + 1 < cells.starts.size(); ++row) {
      if (layout_.sparse_values > 0) dataset_.sparse_starts[first_row + row] = next_value;
      for (const u32 code : cells.of_row(row)) {
        const auto [feature, bin] = thin_.cell_of(code);
        const FeaturePlace& place = layout_.places[feature];
        if (place.bits == kSparseBits) {
          dataset_.sparse_values[next_value++] = stored_value(place, bin);
        } else {
          store_value(record(first_row + row), place, stored_value(place, bin));
        }
      }
    }
  }

  const Table& table_;
  const CategoryCoder& coder_;
  const ThinFeatures& thin_;
  ValueRanges& ranges_;
  Dataset& dataset_;
  const Layout& layout_;
  std::vector<u32> numbers_;
  std::vector<u8> zero_record_;  // a row of zeros
  bool is_scanned_;
  std::vector<BoundIndex> indexes_;
  PerWorker<std::vector<u8>> blocks_;
  PerWorker<std::vector<double>> tiles_;
};

void check_shape(const Table& table, size_t rows, const Binning* binning, Collective& collective) {
  if (!collective.any(rows > 0)) fail(ErrorKind::kData, "{} has no rows", table.source);
  if (rows > kMostRows) {
    fail(ErrorKind::kData, "{} has {} rows; the limit is {}", table.source, rows, kMostRows);
  }
  if (table.schema.features == 0) fail(ErrorKind::kData, "{} has no features", table.source);
  if (binning != nullptr && binning->schema.features != table.schema.features) {
    fail(ErrorKind::kData, "{} has {} features, but the training data has {}", table.source,
         table.schema.features, binning->schema.features);
  }
}

}  // namespace

Dataset build_dataset(Table table, const Config& config, std::shared_ptr<const Binning> binning,
                      Collective& collective) {
  const size_t rows = table.rows();
  check_shape(table, rows, binning.get(), collective);
  const InputSchema& schema = binning ? binning->schema : table.schema;
  if (!binning && !config.follows_lightgbm) find_free_text(table, config, collective);
  table.batches =
      prepare_batches(std::move(table.batches), schema, schema.preparation, table.columns);
  const auto own_binning =
      binning ? nullptr : std::make_shared<Binning>(find_binning(table, config, collective));
  if (own_binning) binning = own_binning;
  const CategoryCoder coder(binning->schema);
  std::set<size_t> reported;
  if (!own_binning && !config.follows_lightgbm)
    report_unseen_values(table, binning->schema, coder, reported);
  const bool is_sampled =
      collective.total(rows) > static_cast<size_t>(config.bin_construct_sample_cnt);
  ValueRanges ranges(binning->features.size(), table.targets, own_binning && is_sampled);
  // Lists of cells are held in memory, which only a sparse table is worth.
  const bool may_list = (!config.two_round || collective.any(table.is_sparse())) &&
                        !collective.any(table.scanner && table.scanner->has_only_copy());
  const ThinFeatures thin(table, *binning, coder,
                          may_list && (config.is_enable_sparse || config.enable_bundle), ranges,
                          collective);
  Dataset dataset(binning,
                  Layout(binning->features, plan_columns(*binning, thin, rows, config, collective)),
                  rows);
  dataset.first_row = collective.total_before(rows);

  RecordWriter writer(table, coder, thin, ranges, dataset);
  const size_t batches = table.batches.size();
  const std::vector<size_t> first_rows = table.first_rows();
  std::vector<size_t> first_values(batches + 1);
  parallel_for(batches, [&](size_t i) { first_values[i + 1] = writer.count_sparse_values(i); });
  std::partial_sum(first_values.begin(), first_values.end(), first_values.begin());
  dataset.records = HostBuffer<u8>(rows * dataset.layout.record_bytes, config.two_round);
  if (config.linear_tree)
    dataset.raw_values = HostBuffer<double>(rows * binning->features.size(), config.two_round);
  if (dataset.layout.sparse_values > 0) {
    dataset.sparse_values = HostBuffer<u32>(first_values.back(), config.two_round);
    dataset.sparse_starts = HostBuffer<u64>(rows + 1);
    dataset.sparse_starts[rows] = first_values.back();
  }
  dataset.sources = SourceColumns::of(table, binning->schema, config.two_round);
  writer.write_records_if_scanned();
  parallel_for(batches, [&](size_t i) {
    writer.write(i, first_rows[i], first_values[i]);
    table.batches[i].reset();
  });
  if (own_binning) ranges.widen(*own_binning, collective);
  dataset.targets = std::move(table.targets);
  return dataset;
}

}  // namespace ramet
