#pragma once

#include <algorithm>
#include <vector>

#include "config/config.h"
#include "dataset/bin_mapper.h"
#include "io/table.h"
#include "network/collective.h"

namespace ramet {

enum class Encoding {
  kPlain,
  kMayUseTargetMeans,  // categories that `cat_encoding` applies to
  kTargetMeans,        // their means, in the dataset that trees are grown on
};

// A feature that has more than one bin. Learners number features by their place among these.
struct BinnedFeature {
  bool operator==(const BinnedFeature&) const = default;

  u32 index = 0;  // in the schema
  BinMapper mapper;
  Encoding encoding = Encoding::kPlain;
};

// How a training table's values become bins. Its validation sets share it.
struct Binning {
  bool gives_same_bins(const Binning& other) const {
    return this == &other ||
           (features == other.features && schema.classes == other.schema.classes &&
            schema.has_codes_of(other.schema) && other.schema.has_codes_of(schema) &&
            schema.preparation == other.schema.preparation &&
            schema.derived == other.schema.derived);
  }
  // Of a feature of the schema that is among `features`. One that is there twice, as its categories
  // and then as their label means, gives the first.
  size_t number_of(size_t index) const {
    return std::ranges::lower_bound(features, index, {}, &BinnedFeature::index) - features.begin();
  }

  // For each feature of the schema, whether it is among `features`.
  std::vector<bool> needed_features() const {
    std::vector<bool> needed(schema.features);
    for (const BinnedFeature& feature : features) {
      for (const size_t source : schema.sources_of(feature.index)) needed[source] = true;
    }
    return needed;
  }

  InputSchema schema;
  std::vector<BinnedFeature> features;
  Settings settings;  // the parameters of Role::kBins that made it
  // If it has derived features: the bins that those are computed from.
  std::shared_ptr<const Binning> base{};
};

Binning find_binning(const Table& table, const Config& config, Collective& collective);

}  // namespace ramet
