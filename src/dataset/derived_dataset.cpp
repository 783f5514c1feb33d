#include "dataset/derived_dataset.h"

#include "common/parallel.h"
#include "dataset/bin_edges.h"
#include "dataset/binned_batch.h"
#include "features/feature_reader.h"

namespace ramet {
namespace {

class ValueSource {
 public:
  ValueSource(const Dataset& base, const InputSchema& schema)
      : batch_(base), reader_(schema, batch_, batch_.columns(), nullptr) {}

  std::vector<double> values_of(size_t feature) const {
    std::vector<double> values(batch_.rows());
    parallel_ranges(values.size(), 4096, [&](size_t begin, size_t end) {
      reader_.read(feature, begin, std::span(values).subspan(begin, end - begin));
    });
    return values;
  }

 private:
  BinnedBatch batch_;
  FeatureReader reader_;
};

NewFeature bin_values(BinnedFeature feature, std::vector<double> values, const Dataset& base) {
  NewFeature made{std::move(feature), std::vector<u16>(values.size())};
  const BinMapper& mapper = made.feature.mapper;
  mapper.map(mapper.index(values.size()), values, made.bins.data());
  if (!base.raw_values.empty()) {
    for (double& value : values) value = flush_tiny(value);
    made.raw_values = std::move(values);
  }
  return made;
}

std::vector<u32> sampled_rows(const Dataset& base, const Config& config, Collective& collective) {
  const u64 odds =
      odds_of(config.bin_construct_sample_cnt / static_cast<double>(collective.total(base.rows)));
  const u64 key = mix(static_cast<u64>(RandomStream::kBinSample), config.data_random_seed);
  std::vector<u32> rows;
  for (u32 row = 0; row < base.rows; ++row) {
    if (base.targets.weight(row) > 0 && is_drawn(key, base.first_row + row, odds))
      rows.push_back(row);
  }
  return rows;
}

}  // namespace

u32 FeaturePlan::add(Derivation derivation, bool is_split_on) {
  const auto feature = static_cast<u32>(schema.all_features());
  schema.derived.push_back(std::move(derivation));
  if (is_split_on) split_on.push_back(feature);
  return feature;
}

std::vector<double> derived_values(const Dataset& base, const InputSchema& schema, size_t feature) {
  return ValueSource(base, schema).values_of(feature);
}

Dataset derive_dataset(const Dataset& base, const FeaturePlan& plan, const Config& config,
                       Collective& collective) {
  const ValueSource source(base, plan.schema);
  const std::vector<u32> rows = sampled_rows(base, config, collective);
  const EdgeRules rules{static_cast<size_t>(config.max_bin),
                        static_cast<size_t>(config.min_data_in_bin),
                        true,
                        false,
                        {}};
  std::vector<NewFeature> added(plan.split_on.size());
  const auto bin_feature = [&](size_t i) {
    const u32 feature = plan.split_on[i];
    const auto own = plan.own_values.find(feature);
    std::vector<double> values = own == plan.own_values.end()
                                     ? source.values_of(feature)
                                     : std::vector<double>(own->second.begin(), own->second.end());
    std::vector<double> sample;
    sample.reserve(rows.size());
    for (const u32 row : rows) sample.push_back(values[row]);
    sample = collective.gather_items(std::move(sample));
    added[i] = bin_values({feature, EdgeFinder().find(sample, sample.size(), rules)},
                          std::move(values), base);
    // Most rows lack any given word.
    const bool is_word = plan.schema.derivation(feature).kind == kTokenCount;
    added[i].is_sparse = is_word && config.is_enable_sparse &&
                         8 * static_cast<size_t>(std::ranges::count(sample, 0)) > 7 * sample.size();
  };
  // Ranks must gather in one order, and many rows leave room for only one feature's values.
  constexpr size_t kFewRows = 1 << 20;
  if (collective.is_shared() || base.rows > kFewRows) {
    for (size_t i = 0; i < added.size(); ++i) bin_feature(i);
  } else {
    parallel_for(added.size(), bin_feature);
  }
  std::erase_if(added, [](const NewFeature& made) { return made.feature.mapper.bins() < 2; });

  const auto binning =
      std::make_shared<Binning>(Binning{plan.schema, {}, base.binning->settings, base.binning});
  for (const BinnedFeature& feature : base.features()) {
    if (!plan.dropped.contains(feature.index)) binning->features.push_back(feature);
  }
  for (const NewFeature& made : added) binning->features.push_back(made.feature);
  return copy_with_binning(base, binning, added);
}

Dataset derive_like(const Dataset& base, const std::shared_ptr<const Binning>& binning) {
  const ValueSource source(base, binning->schema);
  const std::span derived =
      std::span(binning->features).subspan(binning->number_of(binning->schema.features));
  std::vector<NewFeature> added(derived.size());
  parallel_for(added.size(), [&](size_t i) {
    added[i] = bin_values(derived[i], source.values_of(derived[i].index), base);
  });
  return copy_with_binning(base, binning, added);
}

}  // namespace ramet
