#include "treelearner/constraints/feature_choice.h"

#include <numeric>

#include "common/json.h"
#include "dataset/thin_features.h"

namespace ramet {
namespace {

std::vector<BitSet> parse_interactions(const std::string& text, const Binning& binning) {
  const InputSchema& schema = binning.schema;
  return read_json("[" + text + "]", "interaction_constraints", [&](const Json& lists) {
    const bool has_outer_brackets =
        lists.size() == 1 && lists[0].is_array() && !lists[0].empty() && lists[0][0].is_array();
    std::vector<BitSet> sets;
    for (const Json& list : has_outer_brackets ? lists[0] : lists) {
      BitSet& set = sets.emplace_back(binning.features.size());
      std::set<size_t> columns;
      for (const Json& index : list.get<std::vector<Json>>()) {
        if (!index.is_number_unsigned() || index.get<size_t>() >= schema.features) {
          fail(ErrorKind::kArgument, "interaction_constraints: {} is not an index below {}",
               index.dump(), schema.features);
        }
        columns.insert(index.get<size_t>());
      }
      for (size_t number = 0; number < binning.features.size(); ++number) {
        if (std::ranges::includes(columns, schema.sources_of(binning.features[number].index)))
          set.insert(number);
      }
    }
    return sets;
  });
}

}  // namespace

FeatureChoice::FeatureChoice(const Config& config, const Dataset& data)
    : features_(data.features().size()),
      tree_fraction_(config.feature_fraction),
      node_fraction_(config.feature_fraction_bynode),
      key_(config.random_key(RandomStream::kFeatures, config.feature_fraction_seed)),
      interactions_(parse_interactions(config.interaction_constraints, *data.binning)) {}

std::vector<u32> FeatureChoice::all_features() const {
  std::vector<u32> all(features_);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// The candidates with the lowest hashes.
BitSet FeatureChoice::draw(std::vector<u32> candidates, double fraction, u64 key) const {
  const size_t wanted =
      std::max(1L, std::lround(fraction * static_cast<double>(candidates.size())));
  if (wanted < candidates.size()) {
    std::ranges::nth_element(candidates, candidates.begin() + static_cast<std::ptrdiff_t>(wanted),
                             {}, [&](u32 feature) { return mix(key, feature); });
    candidates.resize(wanted);
  }
  BitSet drawn(features_);
  for (const u32 feature : candidates) drawn.insert(feature);
  return drawn;
}

BitSet FeatureChoice::for_tree(u64 tree_index) const {
  return tree_fraction_ < 1 ? draw(all_features(), tree_fraction_, mix(key_, tree_index))
                            : BitSet();
}

BitSet FeatureChoice::for_node(const BitSet& of_tree, u64 node_key,
                               std::span<const u32> path) const {
  std::vector<u32> candidates = of_tree.words.empty() ? all_features() : of_tree.items();
  if (!interactions_.empty()) {
    BitSet open(features_);
    for (const BitSet& set : interactions_) {
      if (!std::ranges::all_of(path, [&](u32 feature) { return set.contains(feature); })) continue;
      std::ranges::transform(open.words, set.words, open.words.begin(), std::bit_or());
    }
    std::erase_if(candidates, [&](u32 feature) { return !open.contains(feature); });
  }
  return draw(std::move(candidates), node_fraction_, mix(~key_, node_key));
}

}  // namespace ramet
