#include "io/text/spilled_batch.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace ramet {
namespace {

struct Extent {
  u64 offset = 0;
  size_t count = 0;
};

class SpilledBatch final : public TextBatch {
 public:
  SpilledBatch(TextBatch& batch, std::span<const size_t> columns, std::shared_ptr<PagedFile> file)
      : file_(std::move(file)), is_sparse_(batch.is_sparse()) {
    std::vector<double> numbers(batch.rows());
    for (const size_t column : columns) {
      if (const TextColumn* words = batch.text(column)) {
        columns_.push_back({column, store(words->bytes), store(words->offsets)});
      } else {
        batch.read_numbers(column, 0, numbers);
        columns_.push_back({column, store(numbers), {}});
      }
    }
    SparseRows entries;
    batch.read_sparse(entries);
    entry_starts_ = store(entries.starts);
    entry_columns_ = store(entries.columns);
    entry_values_ = store(entries.values);
    lines = std::move(batch.lines);
    misfits = std::move(batch.misfits);
    width = batch.width;
  }

  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    if (const Column* stored = find(column))
      return file_->read(stored->values.offset + first * sizeof(double),
                         std::as_writable_bytes(values));
    thread_local Cached<SparseRows> cached;
    const SparseRows& entries =
        cached.get({serial_, 0}, [&](SparseRows& loaded) { read_sparse(loaded); });
    for (double& value : values) {
      const size_t at = find_entry(entries.starts, entries.columns, first++, column);
      value = at == kNoColumn ? 0 : entries.values[at];
    }
  }

  void gather_numbers(size_t column, std::span<const u32> chosen, double* values) const override {
    std::vector<double> all(rows());
    read_numbers(column, 0, all);
    for (const u32 row : chosen) *values++ = all[row];
  }

  const TextColumn* text(size_t column) const override {
    const Column* stored = find(column);
    if (stored == nullptr || stored->offsets.count == 0) return nullptr;
    thread_local Cached<TextColumn> cached;
    return &cached.get({serial_, column}, [&](TextColumn& words) {
      load(stored->values, words.bytes);
      load(stored->offsets, words.offsets);
    });
  }

  bool is_sparse() const override { return is_sparse_; }

  void read_sparse(SparseRows& entries) const override {
    load(entry_starts_, entries.starts);
    load(entry_columns_, entries.columns);
    load(entry_values_, entries.values);
  }

 private:
  struct Column {
    size_t index;
    Extent values;
    Extent offsets;  // of text
  };

  template <typename Value>
  struct Cached {
    using Key = std::pair<u64, size_t>;
    template <typename Load>
    const Value& get(Key wanted, const Load& load) {
      if (std::exchange(key, {}) != wanted) load(value);
      key = wanted;
      return value;
    }
    Key key;
    Value value;
  };

  const Column* find(size_t index) const {
    const auto found = std::ranges::lower_bound(columns_, index, {}, &Column::index);
    return found != columns_.end() && found->index == index ? &*found : nullptr;
  }

  template <typename Items>
  Extent store(const Items& items) {
    return {file_->append(std::as_bytes(std::span(items))), items.size()};
  }

  template <typename Items>
  void load(Extent extent, Items& items) const {
    items.resize(extent.count);
    file_->read(extent.offset, std::as_writable_bytes(std::span(items)));
  }

  static inline std::atomic<u64> last_serial = 0;

  u64 serial_ = ++last_serial;
  std::shared_ptr<PagedFile> file_;
  bool is_sparse_;
  std::vector<Column> columns_;
  Extent entry_starts_;
  Extent entry_columns_;
  Extent entry_values_;
};

}  // namespace

std::unique_ptr<TextBatch> spill(std::unique_ptr<TextBatch> batch, std::span<const size_t> columns,
                                 std::shared_ptr<PagedFile> file) {
  return std::make_unique<SpilledBatch>(*batch, columns, std::move(file));
}

}  // namespace ramet
