#include "model/model.h"

#include <map>

#include "common/error.h"
#include "common/text.h"

namespace ramet {

std::span<const Tree> Model::trees_of(i64 first, i64 count) const {
  const size_t skipped = std::min<size_t>(std::max<i64>(first, 0), rounds());
  const size_t kept = std::min<size_t>(rounds() - skipped, count > 0 ? count : rounds());
  return std::span(trees).subspan(skipped * outputs, kept * outputs);
}

Model Model::slice(i64 first, i64 count) const {
  Model part = *this;
  const std::span<const Tree> kept = trees_of(first, count);
  part.trees.assign(kept.begin(), kept.end());
  return part;
}

Link Model::link(size_t summed_trees) const {
  static const std::map<std::string_view, u32> kinds{{"custom", kIdentityLink},
                                                     {"regression", kIdentityLink},
                                                     {"regression_l1", kIdentityLink},
                                                     {"huber", kIdentityLink},
                                                     {"fair", kIdentityLink},
                                                     {"quantile", kIdentityLink},
                                                     {"mape", kIdentityLink},
                                                     {"lambdarank", kIdentityLink},
                                                     {"rank_xendcg", kIdentityLink},
                                                     {"poisson", kExpLink},
                                                     {"gamma", kExpLink},
                                                     {"tweedie", kExpLink},
                                                     {"binary", kLogisticLink},
                                                     {"multiclassova", kLogisticLink},
                                                     {"cross_entropy", kLogisticLink},
                                                     {"cross_entropy_lambda", kSoftplusLink},
                                                     {"multiclass", kSoftmaxLink}};
  Link link{1, 1, kIdentityLink, static_cast<u32>(outputs)};
  if (averages_rounds && summed_trees > 0)
    link.scale = static_cast<double>(outputs) / static_cast<double>(summed_trees);
  const std::vector<std::string_view> words = split(objective, ' ');
  if (words.empty()) return link;
  const auto kind = kinds.find(words[0]);
  if (kind == kinds.end()) fail(ErrorKind::kData, "unknown objective {}", in_quotes(words[0]));
  link.kind = kind->second;
  constexpr std::string_view kSlope = "sigmoid:";
  for (const std::string_view word : words) {
    if (word == "sqrt" && link.kind == kIdentityLink) link.kind = kSquareLink;
    if (!word.starts_with(kSlope)) continue;
    link.slope = parse_number<double>(word.substr(kSlope.size())).value_or(0);
    if (!(link.slope > 0)) fail(ErrorKind::kData, "{} is no positive number", in_quotes(word));
  }
  return link;
}

std::vector<bool> Model::needed_features() const {
  std::vector<bool> needed;
  needed.reserve(feature_infos.size());
  for (const std::string& info : feature_infos) needed.push_back(info != kUnusedFeatureInfo);
  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree.nodes) needed[node.feature] = true;
    for (const LinearTerms& terms : tree.linear) {
      for (const i32 feature : terms.features) needed[feature] = true;
    }
  }
  return needed;
}

std::string importance_as_csv(const Model& model) {
  const std::vector<double> splits = model.importance(Importance::kSplitCount);
  const std::vector<double> gains = model.importance(Importance::kGain);
  std::string text = "feature,splits,gain\n";
  for (size_t feature = 0; feature < splits.size(); ++feature) {
    const std::string name = model.schema.feature_name(feature);
    // An apostrophe keeps a spreadsheet from running the name as a formula.
    text += name.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char c : name) text.append(c == '"' ? 2 : 1, c);
    text += fmt::format("\",{},{}\n", splits[feature], gains[feature]);
  }
  return text;
}

std::vector<double> Model::importance(Importance kind) const {
  std::vector<double> totals(schema.features);
  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree.nodes) {
      if (node.gain > 0) totals[node.feature] += kind == Importance::kGain ? node.gain : 1;
    }
  }
  return totals;
}

}  // namespace ramet
