#include "boosting/target_encoding.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "boosting/category_interactions.h"
#include "boosting/label_responses.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/text.h"
#include "dataset/bin_edges.h"
#include "dataset/dataset_copy.h"
#include "math/split_gain.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

constexpr size_t kFolds = 5;

// Each row's weight, and weight times response, as integers whose totals fit.
class RowTerms {
 public:
  RowTerms(const std::vector<WeightedValue>& responses, Collective& collective)
      : responses_(responses) {
    const auto total = [&](const auto& term) {
      return sum_over_rows(responses.size(), term).total(collective);
    };
    const double weight = total([&](size_t row) { return responses[row].weight; });
    const double size = total([&](size_t row) { return std::abs(product(row)); });
    unit = {1 / integer_scale(size), 1 / integer_scale(weight)};
    if (weight == 0) return;
    prior_weight = weight / total([&](size_t row) { return responses[row].weight > 0 ? 1 : 0; });
    prior = total([&](size_t row) { return product(row); }) / weight;
  }

  Sums of_row(size_t row) const {
    return {static_cast<i64>(product(row) / unit.gradient),
            static_cast<i64>(responses_[row].weight / unit.hessian),
            responses_[row].weight > 0 ? 1 : 0};
  }
  double mean(Sums sums) const {
    const Moments moments = moments_of(sums, unit);
    return (moments.gradient + prior_weight * prior) / (moments.hessian + prior_weight);
  }

 private:
  double product(size_t row) const { return responses_[row].weight * responses_[row].value; }

  const std::vector<WeightedValue>& responses_;
  FixedUnit unit{};
  double prior_weight = 1;
  double prior = 0;
};

struct EncodedFeature {
  std::vector<double> means;
  BinMapper mapper;
  std::vector<u16> bins;  // of each row
};

EncodedFeature encode(const Dataset& data, size_t feature, const RowTerms& terms,
                      const EncodingSettings& settings, Collective& collective) {
  const FeaturePlace& place = data.layout.places[feature];
  std::vector<u32> cells(data.rows);  // a category's bin, and a fold
  std::vector<Sums> sums(place.bins * kFolds);
  // Rows get their folds as if the weightless ones were not there.
  u64 draw = collective.total_before(data.rows - std::ranges::count(data.targets.weights, 0));
  for (size_t row = 0; row < data.rows; ++row) {
    cells[row] = read_bin(data.bin_rows(), place, row) * kFolds + mix(settings.key, draw) % kFolds;
    draw += data.targets.weight(row) > 0 ? 1 : 0;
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
  const i64 rows_per_copy = rows / settings.sample_rows + 1;
  std::vector<double> sample;
  for (size_t cell = 0; cell < sums.size(); ++cell) {
    sample.insert(sample.end(), ceil_div(sums[cell].count, rows_per_copy), held_out[cell]);
  }
  encoded.mapper = EdgeFinder().find(
      sample, sample.size(), {settings.most_bins, settings.fewest_bin_rows, false, false, {}});
  std::vector<u16> bin_of_cell(held_out.size());
  encoded.mapper.map(encoded.mapper.index(held_out.size()), held_out, bin_of_cell.data());
  for (const u32 cell : cells) encoded.bins.push_back(bin_of_cell[cell]);
  return encoded;
}

bool is_wanted(const BinnedFeature& feature) {
  return feature.encoding == Encoding::kMayUseTargetMeans;
}

}  // namespace

EncodingSettings::EncodingSettings(const Config& config)
    : objective(config),
      encodes_any_objective(config.cat_encoding != "auto"),
      key(config.random_key(RandomStream::kEncoding, config.data_random_seed)),
      most_bins(config.max_bin),
      fewest_bin_rows(config.min_data_in_bin),
      sample_rows(config.bin_construct_sample_cnt) {}

bool may_use_label_means(const Dataset& data) {
  return std::ranges::any_of(data.features(), is_wanted);
}

std::shared_ptr<const TargetEncoding> TargetEncoding::of(const Dataset& data,
                                                         const EncodingSettings& settings,
                                                         const Objective& objective,
                                                         Collective& collective) {
  const bool has_one_target =
      objective.outputs() == objective.link().quantiles && !objective.is_custom();
  if (!may_use_label_means(data) || !(has_one_target || settings.encodes_any_objective))
    return nullptr;
  using Kept = std::shared_ptr<const TargetEncoding>;
  const auto encode_anew = [&] {
    return std::make_shared<const TargetEncoding>(data, settings, objective, collective);
  };
  return data.derived.with<Kept>([&](Kept& kept) {
    if (collective.any(!kept || kept->settings() != settings)) kept = encode_anew();
    return kept;
  });
}

TargetEncoding::TargetEncoding(const Dataset& data, EncodingSettings settings,
                               const Objective& objective, Collective& collective)
    : settings_(std::move(settings)), binning_(data.binning) {
  const std::vector<WeightedValue> responses =
      responses_of(data, objective, outputs_by_frequency(objective)[0], collective);
  const RowTerms terms(responses, collective);
  const auto binning = std::make_shared<Binning>(*data.binning);
  binning->features.clear();
  std::vector<NewFeature> news;
  for (size_t number = 0; number < data.features().size(); ++number) {
    const BinnedFeature& feature = data.features()[number];
    const bool interacts =
        is_wanted(feature) && has_interactions(data, number, responses, ~settings_.key, collective);
    if (interacts || !is_wanted(feature)) binning->features.push_back(feature);
    if (!is_wanted(feature)) continue;
    const bool is_free_text =
        data.binning->schema.column(feature.index).content == ColumnContent::kFreeText;
    log(is_free_text ? LogLevel::kDebug : LogLevel::kInfo,
        "column {} is ordered by out-of-fold label means{}",
        in_quotes(data.binning->schema.feature_name(feature.index)),
        interacts ? ", and by gradients too, since it interacts with others" : "");
    EncodedFeature encoded = encode(data, number, terms, settings_, collective);
    means_[static_cast<i32>(feature.index)] = std::move(encoded.means);
    news.push_back({{feature.index, std::move(encoded.mapper), Encoding::kTargetMeans},
                    std::move(encoded.bins)});
    binning->features.push_back(news.back().feature);
  }
  encoded_ = std::make_shared<Dataset>(copy_with_binning(data, binning, news));
}

Tree TargetEncoding::decode(Tree tree) const {
  for (TreeNode& node : tree.nodes) {
    const auto found = means_.find(node.feature);
    if (found == means_.end() || node.is_categorical()) continue;
    const auto goes_left = [&](size_t bin) {
      return flush_tiny(found->second[bin]) <= node.threshold;
    };
    // What a split does not list goes right, so it lists the side without bin 0, which has the
    // unseen values.
    const auto categories =
        binning_->features[binning_->number_of(node.feature)].mapper.categories();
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
