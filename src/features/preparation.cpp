#include "features/preparation.h"

#include <map>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

double or_nan(Sentinel sentinel, double value) {
  return is_missing_value(sentinel, double_bits(value)) ? std::nan("") : value;
}

double number_of_bucket(i32 bucket) { return bucket == kMissingBucket ? std::nan("") : bucket; }

struct Recipe {
  Hashing hashing;
  Sentinel sentinel;
  std::map<size_t, std::string> hashed_names;  // by column
};

class PreparedBatch final : public RowBatch {
 public:
  PreparedBatch(std::shared_ptr<const RowBatch> raw, std::shared_ptr<const Recipe> recipe,
                size_t first_row)
      : raw_(std::move(raw)), recipe_(std::move(recipe)), first_row_(first_row) {}

  size_t rows() const override { return raw_->rows(); }

  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    const auto hashed = recipe_->hashed_names.find(column);
    if (hashed == recipe_->hashed_names.end()) {
      raw_->read_numbers(column, first, values);
      for (double& value : values) value = or_nan(recipe_->sentinel, value);
      return;
    }
    std::vector<i32> buckets(values.size());
    hash(column, first, values, buckets);
    for (size_t i = 0; i < values.size(); ++i) {
      if (buckets[i] == kRefusedBucket)
        refuse_to_hash(fmt::format("row {}, feature {}", first_row_ + first + i, hashed->second));
      values[i] = number_of_bucket(buckets[i]);
    }
  }

  const TextColumn* text(size_t column) const override {
    return recipe_->hashed_names.contains(column) ? nullptr : raw_->text(column);
  }

  // Only if its zeros stay zeros.
  bool is_sparse() const override {
    return raw_->is_sparse() && recipe_->hashed_names.empty() && or_nan(recipe_->sentinel, 0) == 0;
  }
  void read_sparse(SparseRows& rows) const override {
    raw_->read_sparse(rows);
    for (double& value : rows.values) value = or_nan(recipe_->sentinel, value);
  }

 private:
  i32 hash_word(std::string_view word) const {
    const auto number =
        soft_is_nan(recipe_->sentinel.bits) ? std::nullopt : parse_number<double>(word);
    if (word.empty() || (number && std::isnan(or_nan(recipe_->sentinel, *number))))
      return kMissingBucket;
    return bucket_of_text(recipe_->hashing, reinterpret_cast<const u8*>(word.data()), word.size());
  }

  void hash(size_t column, size_t first, std::span<double> scratch, std::span<i32> buckets) const {
    if (const TextColumn* words = raw_->text(column)) {
      for (i32& bucket : buckets) bucket = hash_word((*words)[first++]);
    } else if (!raw_->hash_numbers(column, first, recipe_->hashing, recipe_->sentinel, buckets)) {
      raw_->read_numbers(column, first, scratch);
      for (size_t i = 0; i < buckets.size(); ++i) {
        const bool may_be_rounded = fabs(scratch[i]) >= 0x1p53;
        buckets[i] = may_be_rounded ? kRefusedBucket
                                    : bucket_of_number(recipe_->hashing, recipe_->sentinel,
                                                       double_bits(scratch[i]), kFloat64);
      }
    }
  }

  std::shared_ptr<const RowBatch> raw_;
  std::shared_ptr<const Recipe> recipe_;
  size_t first_row_;
};

}  // namespace

void refuse_to_hash(std::string_view place) {
  fail(ErrorKind::kData,
       "{}: only text, integers and whole floats can be hashed; a float must be below 2^64 in "
       "size, and a number of a sparse row below 2^53",
       place);
}

double prepare_value(const InputSchema& schema, const Preparation& preparation, size_t feature,
                     double value) {
  if (!preparation.is_hashed(feature)) return or_nan(preparation.sentinel(), value);
  const i32 bucket =
      bucket_of_number(preparation.hashing(), preparation.sentinel(), double_bits(value), kFloat64);
  if (bucket == kRefusedBucket)
    refuse_to_hash("feature " + in_quotes(schema.feature_name(feature)));
  return number_of_bucket(bucket);
}

RowBatches prepare_batches(RowBatches batches, const InputSchema& schema,
                           const Preparation& preparation, std::span<const size_t> columns,
                           size_t first_row) {
  if (preparation.is_plain()) return batches;
  const auto recipe =
      std::make_shared<Recipe>(Recipe{preparation.hashing(), preparation.sentinel(), {}});
  for (const size_t feature : preparation.hashed) {
    if (columns[feature] != kNoColumn)
      recipe->hashed_names[columns[feature]] = in_quotes(schema.feature_name(feature));
  }
  for (auto& batch : batches) {
    batch = std::make_shared<PreparedBatch>(batch, recipe, first_row);
    first_row += batch->rows();
  }
  return batches;
}

}  // namespace ramet
