#include "data_handle.h"

#include "calls.h"
#include "dataset/data_file.h"
#include "dataset/dataset_copy.h"
#include "tables.h"

namespace ramet::compat {

Dataset bin_in_memory(Table table, Config config, const std::shared_ptr<const Binning>& binning) {
  config.apply(parse_parameter_string(fmt::format(
      "label_column= weight_column= group_column= ignore_column= verbosity={}", config.verbosity)));
  config.follows_lightgbm = true;
  return bin_table(std::move(table), config, binning);
}

DataHandle::DataHandle(Dataset data) : data_(std::make_shared<Dataset>(std::move(data))) {
  data_->targets.labels.resize(data_->rows);
  config_.linear_tree = !data_->raw_values.empty();
}

DataHandle::DataHandle(size_t rows, Config config, std::shared_ptr<const Binning> bins,
                       Table sample)
    : rows_(rows), config_(std::move(config)), bins_(std::move(bins)), sample_(std::move(sample)) {
  if (rows > kMostRows) fail(ErrorKind::kArgument, "{} rows pass the limit of {}", rows, kMostRows);
  targets_.labels.resize(rows);
}

const InputSchema& DataHandle::schema() const {
  return data_ ? data_->binning->schema : bins_ ? bins_->schema : sample_.schema;
}

std::shared_ptr<const Binning> DataHandle::binning() {
  if (data_) return data_->binning;
  const std::scoped_lock lock(mutex_);
  if (!bins_) bins_ = bin_in_memory(sample_, config_, nullptr).binning;
  return bins_;
}

const std::vector<float>& DataHandle::float_labels() const {
  const std::scoped_lock lock(mutex_);
  const std::vector<double>& labels = targets().labels;
  const auto narrowed = [](double label) { return static_cast<float>(label); };
  if (!std::ranges::equal(labels, float_labels_, {}, narrowed))
    float_labels_.assign(labels.begin(), labels.end());
  return float_labels_;
}

void DataHandle::rename(std::vector<std::string> names) {
  if (!data_ && !bins_) {
    sample_.schema.feature_names = std::move(names);
    return;
  }
  auto renamed = std::make_shared<Binning>(*binning());
  renamed->schema.feature_names = std::move(names);
  (data_ ? data_to_change().binning : bins_) = std::move(renamed);
}

std::shared_ptr<const Dataset> DataHandle::data() const {
  if (!data_)
    fail(ErrorKind::kArgument, "the dataset is not finished; it has {} of {} rows", pushed_rows_,
         rows_);
  return data_;
}

Dataset& DataHandle::data_to_change() {
  if (data_.use_count() != 1) data_ = std::make_shared<Dataset>(copy_row_range(*data(), 0, rows()));
  data_->derived.clear();
  return *data_;
}

void DataHandle::push(int64_t first_row, const Table& batch, const RowFields& fields) {
  const size_t first = count_of(first_row, "start_row");
  const size_t rows = batch.rows();
  Table copy = empty_table(batch.schema.features);
  append_rows(copy, batch);

  const std::scoped_lock lock(mutex_);
  if (data_ || first + rows > rows_ || batch.schema.features != schema().features)
    fail(ErrorKind::kArgument, "the dataset has no room for {} rows of {} columns at row {}", rows,
         batch.schema.features, first);
  if (rows == 0) return;
  if (!batches_.emplace(first, std::move(copy)).second)
    fail(ErrorKind::kArgument, "row {} is pushed twice", first);
  const auto store = [&](const auto* values, auto& all, size_t lists) {
    if (values != nullptr) all.resize(rows_ * lists);
    for (size_t list = 0; values != nullptr && list < lists; ++list)
      std::copy_n(values + list * rows, rows, &all[list * rows_ + first]);
  };
  store(fields.labels, targets_.labels, 1);
  store(fields.weights, targets_.weights, 1);
  store(fields.scores, targets_.initial_scores, classes);
  store(fields.queries, queries_, 1);
  pushed_rows_ += rows;
  if (pushed_rows_ == rows_ && !waits_to_finish) finish();
}

void DataHandle::finish() {
  if (data_) return;
  std::vector<Table> parts;
  size_t next = 0;
  for (const auto& [first, batch] : batches_) {
    if (first != next) break;
    next += parts.emplace_back(batch).rows();
  }
  if (next != rows_) fail(ErrorKind::kArgument, "row {} was not pushed, or was pushed twice", next);
  Table table = stacked(std::move(parts));
  table.schema.feature_names = schema().feature_names;
  table.targets = targets_;
  for (u32 row = 0; !queries_.empty() && row <= rows_; ++row) {
    if (row == 0 || row == rows_ || queries_[row] != queries_[row - 1])
      table.targets.query_starts.push_back(row);
  }
  check_targets(table.targets, rows_);
  run_with(config_, [&] {
    data_ = std::make_shared<Dataset>(bin_in_memory(std::move(table), config_, bins_));
  });
  batches_.clear();
  sample_ = {};
  targets_ = {};
}

}  // namespace ramet::compat
