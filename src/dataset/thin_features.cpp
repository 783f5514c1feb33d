#include "dataset/thin_features.h"

#include <algorithm>

#include "common/parallel.h"

namespace ramet {
namespace {

// Visits the cells of a batch that are not zero, with their bin, or kNoBin if it is the zero bin.
// Within a row they come in order of feature.
class CellReader {
 public:
  CellReader(const Table& table, const Binning& binning, const CategoryCoder& coder)
      : table_(table),
        schema_(binning.schema),
        features_(binning.features),
        coder_(coder),
        numbers_(binned_numbers(binning)) {
    for (const BinnedFeature& feature : features_) {
      zero_bins_.push_back(feature.mapper.bin_of(coder.encode(feature.index, 0)));
    }
  }

  // Storage implies the bin of the code 0, which a dictionary may give to another value.
  bool can_be_thin(size_t feature) const {
    return !schema_.is_text(features_[feature].index) &&
           schema_.column(features_[feature].index).type != ColumnType::kOrdered &&
           features_[feature].encoding == Encoding::kPlain &&
           zero_bins_[feature] == features_[feature].mapper.bin_of(0);
  }

  template <typename Wanted, typename Visit>
  void read(const RowBatch& batch, size_t rows, const Wanted& wanted, const Visit& visit) const {
    if (batch.is_sparse()) return read_sparse(batch, rows, wanted, visit);
    std::vector<double> values(rows);
    for (u32 feature = 0; feature < features_.size(); ++feature) {
      if (!wanted(feature)) continue;
      const u32 index = features_[feature].index;
      coder_.read(batch, index, table_.columns[index], 0, values);
      for (u32 row = 0; row < rows; ++row) {
        if (values[row] != 0) offer(row, feature, values[row], visit);
      }
    }
  }

 private:
  template <typename Wanted, typename Visit>
  void read_sparse(const RowBatch& batch, size_t rows, const Wanted& wanted,
                   const Visit& visit) const {
    SparseRows entries;
    coder_.read_sparse(batch, entries);
    for (u32 row = 0; row < rows; ++row) {
      for (u32 i = entries.starts[row]; i < entries.starts[row + 1]; ++i) {
        const u32 column = entries.columns[i];
        const u32 feature = column < numbers_.size() ? numbers_[column] : kNotBinned;
        if (feature != kNotBinned && wanted(feature)) offer(row, feature, entries.values[i], visit);
      }
    }
  }

  template <typename Visit>
  void offer(u32 row, u32 feature, double value, const Visit& visit) const {
    const u16 bin = features_[feature].mapper.bin_of(value);
    visit(row, feature, value, bin == zero_bins_[feature] ? i32{kNoBin} : i32{bin});
  }

  const Table& table_;
  const InputSchema& schema_;
  std::span<const BinnedFeature> features_;
  const CategoryCoder& coder_;
  std::vector<u32> numbers_;
  std::vector<u16> zero_bins_;
};

// Judged from a few rows of batches all over the table. A wrong guess costs only time or memory.
std::vector<u32> guess_thin_features(const Table& table, const CellReader& reader, size_t features,
                                     Collective& collective) {
  constexpr size_t kProbes = 32;
  constexpr size_t kProbeRows = 32;
  const size_t step = std::max<size_t>(1, ceil_div(table.batches.size(), kProbes));
  const size_t probes = ceil_div(table.batches.size(), step);
  std::vector<size_t> cells(features);
  size_t probed = 0;
  for (size_t batch = 0; batch < table.batches.size(); batch += step) {
    const size_t rows = std::min(table.batches[batch]->rows(), kProbeRows * kProbes / probes);
    // A feature that is already too full need not be read again.
    const auto in_doubt = [&](u32 feature) { return cells[feature] * 4 <= kProbes * kProbeRows; };
    reader.read(*table.batches[batch], rows, in_doubt, [&](u32, u32 feature, double, i32 bin) {
      cells[feature] += bin == kNoBin ? 0 : 1;
    });
    probed += rows;
  }
  collective.sum_records(std::span(cells));
  probed = collective.total(probed);
  std::vector<u32> thin;
  for (u32 feature = 0; feature < features; ++feature) {
    if (cells[feature] * size_t{4} <= probed && reader.can_be_thin(feature))
      thin.push_back(feature);
  }
  return thin;
}

}  // namespace

std::vector<u32> binned_numbers(const Binning& binning) {
  std::vector<u32> numbers(binning.schema.all_features(), kNotBinned);
  for (u32 i = binning.features.size(); i-- > 0;) numbers[binning.features[i].index] = i;
  return numbers;
}

ThinFeatures::ThinFeatures(const Table& table, const Binning& binning, const CategoryCoder& coder,
                           bool wanted, ValueRanges& ranges, Collective& collective)
    : first_code(binning.features.size(), kNotThin) {
  if (!wanted) return;
  const CellReader reader(table, binning, coder);
  features = guess_thin_features(table, reader, binning.features.size(), collective);
  if (features.empty()) return;
  for (const u32 feature : features) {
    first_code[feature] = feature_of_code.size();
    feature_of_code.insert(feature_of_code.end(), binning.features[feature].mapper.bins(), feature);
  }
  const std::vector<size_t> first_rows = table.first_rows();
  batches.resize(table.batches.size());
  parallel_for(batches.size(), [&](size_t index) {
    const RowBatch& batch = *table.batches[index];
    std::vector<std::pair<u32, u32>> found;
    BatchCells& cells = batches[index];
    cells.starts.assign(batch.rows() + 1, 0);
    reader.read(
        batch, batch.rows(), [&](u32 feature) { return contains(feature); },
        [&](u32 row, u32 feature, double value, i32 bin) {
          ranges.note(feature, first_rows[index] + row, {&value, 1});
          if (bin == kNoBin) return;
          found.emplace_back(row, first_code[feature] + bin);
          ++cells.starts[row + 1];
        });
    u32 total = 0;
    for (u32& start : cells.starts) total += std::exchange(start, total);
    cells.codes.resize(total);
    for (const auto& [row, code] : found) cells.codes[cells.starts[row + 1]++] = code;
  });
}

}  // namespace ramet
