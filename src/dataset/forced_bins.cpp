#include "dataset/forced_bins.h"

#include "common/files.h"
#include "common/json.h"

namespace ramet {

ForcedBins read_forced_bins(const std::string& path, size_t features) {
  if (path.empty()) return {};
  return read_json(read_file(path, kLargestJsonFile), path, [&](const Json& entries) {
    if (!entries.is_array()) fail(ErrorKind::kData, "{}: expected a list of features", path);
    ForcedBins forced;
    for (const Json& entry : entries) {
      const Json& feature = entry.at("feature");
      if (!feature.is_number_unsigned() || feature.get<size_t>() >= features) {
        fail(ErrorKind::kData, "{}: feature {} is not an index below {}", path, feature.dump(),
             features);
      }
      for (const double bound : entry.at("bin_upper_bound").get<std::vector<double>>()) {
        forced[feature.get<size_t>()].push_back(bound);
      }
    }
    return forced;
  });
}

}  // namespace ramet
