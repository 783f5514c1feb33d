#include "treelearner/constraints/forced_splits.h"

#include "common/files.h"
#include "common/json.h"
#include "dataset/thin_features.h"

namespace ramet {

std::vector<ForcedSplit> read_forced_splits(const std::string& path, const Binning& binning) {
  if (path.empty()) return {};
  const std::vector<u32> numbers = binned_numbers(binning);
  return read_json(read_file(path, kLargestJsonFile), path, [&](const Json& root) {
    std::vector<ForcedSplit> splits;
    for (std::vector<const Json*> pending{&root}; splits.size() < pending.size();) {
      const Json& node = *pending[splits.size()];
      const Json& index = node.at("feature");
      if (!index.is_number_unsigned())
        fail(ErrorKind::kData, "{}: feature {} must be an index from 0, in digits alone", path,
             index.dump());
      const bool is_index = index.get<size_t>() < numbers.size();
      const u32 feature = is_index ? numbers[index.get<size_t>()] : kNotBinned;
      if (feature == kNotBinned || binning.features[feature].encoding == Encoding::kTargetMeans) {
        fail(ErrorKind::kData, "{}: feature {} is absent, constant, ignored or under cat_encoding",
             path, index.dump());
      }
      ForcedSplit split{feature,
                        binning.features[feature].mapper.bin_of(node.at("threshold").get<double>()),
                        {-1, -1}};
      for (const int side : {0, 1}) {
        const auto child = node.find(side == 0 ? "left" : "right");
        if (child == node.end() || child->empty()) continue;
        split.children[side] = static_cast<i32>(pending.size());
        pending.push_back(&*child);
      }
      splits.push_back(split);
    }
    return splits;
  });
}

}  // namespace ramet
