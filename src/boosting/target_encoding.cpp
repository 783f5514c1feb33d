#include "boosting/target_encoding.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "common/log.h"
#include "common/parallel.h"
#include "common/text.h"
#include "dataset/bin_edges.h"
#include "dataset/dataset_copy.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

constexpr size_t kFolds = 5;

// Each row's weight, and weight times label, as integers whose totals fit.
class RowTerms {
 public:
  RowTerms(const Dataset& data, const Objective& objective, Collective& collective) : data_(data) {
    if (objective.outputs() > 1) {
      const std::vector<double> priors = objective.best_constants();
      only_class_ = static_cast<float>(std::ranges::max_element(priors) - priors.begin());
    }
    const double weight = total_weight(data, collective);
    const double size = sum_over_rows(data.rows, [&](size_t row) {
                          return std::abs(product(row));
                        }).total(collective);
    unit = {1 / integer_scale(size), 1 / integer_scale(weight)};
    prior_weight = weight / static_cast<double>(collective.total(data.rows));
    prior = sum_over_rows(data.rows, [&](size_t row) { return product(row); }).total(collective) /
            weight;
  }

  Sums of_row(size_t row) const {
    return {static_cast<i64>(product(row) / unit.gradient),
            static_cast<i64>(data_.targets.weight(row) / unit.hessian), 1};
  }
  double mean(Sums sums) const {
    const Moments moments = moments_of(sums, unit);
    return (moments.gradient + prior_weight * prior) / (moments.hessian + prior_weight);
  }

 private:
  // With several classes, the label is whether a row is of the commonest.
  double product(size_t row) const {
    const float label = data_.targets.labels[row];
    return data_.targets.weight(row) *
           (only_class_ ? static_cast<double>(label == *only_class_) : label);
  }

  const Dataset& data_;
  std::optional<float> only_class_;
  FixedUnit unit{};
  double prior_weight = 0;
  double prior = 0;
};

struct EncodedFeature {
  std::vector<double> means;
  BinMapper mapper;
  std::vector<u16> bins;  // of each row
};

EncodedFeature encode(const Dataset& data, size_t feature, const RowTerms& terms,
                      const Config& config, Collective& collective) {
  const FeaturePlace& place = data.layout.places[feature];
  const u64 key = config.random_key(RandomStream::kEncoding, config.data_random_seed);
  std::vector<u32> cells(data.rows);  // a category's bin, and a fold
  std::vector<Sums> sums(place.bins * kFolds);
  for (size_t row = 0; row < data.rows; ++row) {
    cells[row] =
        read_bin(data.bin_rows(), place, row) * kFolds + mix(key, data.first_row + row) % kFolds;
    sums[cells[row]] = add_sums(sums[cells[row]], terms.of_row(row));
  }
  collective.sum_records(std::span(sums));

  EncodedFeature encoded;
  std::vector<double> held_out;
  i64 rows = 0;
  for (auto folds = sums.begin(); folds != sums.end(); folds += kFolds) {
    const Sums all = std::accumulate(folds, folds + kFolds, no_sums(),
                                     [](Sums a, Sums b) { return add_sums(a, b); });
    encoded.means.push_back(terms.mean(all));
    for (size_t fold = 0; fold < kFolds; ++fold)
      held_out.push_back(terms.mean(subtract_sums(all, folds[fold])));
    rows += all.count;
  }
  // The counts stand in for a sample of the rows, and are the same on every rank.
  const i64 rows_per_copy = rows / config.bin_construct_sample_cnt + 1;
  std::vector<double> sample;
  for (size_t cell = 0; cell < sums.size(); ++cell) {
    sample.insert(sample.end(), ceil_div(sums[cell].count, rows_per_copy), held_out[cell]);
  }
  encoded.mapper = EdgeFinder().find(sample, sample.size(),
                                     {static_cast<size_t>(config.max_bin),
                                      static_cast<size_t>(config.min_data_in_bin),
                                      false,
                                      false,
                                      {}});
  std::vector<u16> bin_of_cell(held_out.size());
  encoded.mapper.map(encoded.mapper.index(held_out.size()), held_out, bin_of_cell.data());
  for (const u32 cell : cells) encoded.bins.push_back(bin_of_cell[cell]);
  return encoded;
}

}  // namespace

TargetEncoding::TargetEncoding(std::shared_ptr<const Dataset> data, const Config& config,
                               const Objective& objective, Collective& collective)
    : data_(std::move(data)), encoded_(data_) {
  const auto is_wanted = [](const BinnedFeature& feature) {
    return feature.encoding == Encoding::kMayUseTargetMeans;
  };
  const bool has_one_target = objective.outputs() == 1 && objective.rule().kind != kCustomObjective;
  if (std::ranges::none_of(data_->features(), is_wanted) ||
      (config.cat_encoding == "auto" && !has_one_target))
    return;

  const RowTerms terms(*data_, objective, collective);
  const auto binning = std::make_shared<Binning>(*data_->binning);
  ReplacedBins replaced;
  for (size_t number = 0; number < binning->features.size(); ++number) {
    BinnedFeature& feature = binning->features[number];
    if (!is_wanted(feature)) continue;
    log(LogLevel::kInfo, "column {} is ordered by out-of-fold label means",
        in_quotes(binning->schema.feature_name(feature.index)));
    EncodedFeature encoded = encode(*data_, number, terms, config, collective);
    feature.mapper = std::move(encoded.mapper);
    feature.encoding = Encoding::kTargetMeans;
    means_[static_cast<i32>(feature.index)] = std::move(encoded.means);
    replaced[number] = std::move(encoded.bins);
  }
  encoded_ = std::make_shared<Dataset>(copy_with_bins(*data_, binning, replaced));
}

Tree TargetEncoding::decode(Tree tree) const {
  for (TreeNode& node : tree.nodes) {
    const auto found = means_.find(node.feature);
    if (found == means_.end()) continue;
    const auto goes_left = [&](size_t bin) {
      return flush_tiny(found->second[bin]) <= node.threshold;
    };
    // What a split does not list goes right, so it lists the side without bin 0, which has the
    // unseen values.
    const auto categories =
        data_->features()[data_->binning->number_of(node.feature)].mapper.categories();
    std::vector<i32> listed;
    for (size_t i = 0; i < categories.size(); ++i) {
      if (goes_left(i + 1) != goes_left(0)) listed.push_back(categories[i]);
    }
    if (goes_left(0)) std::swap(node.left, node.right);
    node.decision = kCategoricalDecision | kNanMissingDecision;
    node.threshold = static_cast<double>(tree.add_bitset(listed));
  }
  return tree;
}

}  // namespace ramet
