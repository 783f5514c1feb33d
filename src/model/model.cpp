#include "model/model.h"

#include <map>
#include <numeric>
#include <utility>

#include "common/error.h"
#include "common/text.h"
#include "io/cells.h"
#include "io/target_reader.h"

namespace ramet {

namespace {

void keep_only(const std::set<u32>& codes, Dictionary& dictionary) {
  // Without its own entry, 2134 would be taken for a listed 02134.
  std::set<double> numerals;
  for (const u32 code : codes) {
    if (code >= dictionary.words.size()) continue;
    if (const auto number = exact_number(dictionary.words[code])) numerals.insert(*number);
  }
  size_t end = 0;
  for (u32 code = 0; code < dictionary.size(); ++code) {
    const bool has_twin =
        dictionary.is_text &&
        numerals.contains(exact_number(dictionary.words[code]).value_or(HUGE_VAL));
    if (codes.contains(code) || has_twin) {
      end = code + 1;
    } else if (dictionary.is_text) {
      dictionary.words[code].clear();
    } else {
      dictionary.numbers[code] = std::nan("");
    }
  }
  dictionary.is_text ? dictionary.words.resize(end) : dictionary.numbers.resize(end);
}

}  // namespace

// For each feature, derived ones too: whether a tree reads it, or one that it is an operand of.
static std::vector<bool> reached_features(const Model& model) {
  const InputSchema& schema = model.schema;
  std::vector<bool> used(schema.all_features());
  for (const Tree& tree : model.trees) {
    for (const TreeNode& node : tree.nodes) used[node.feature] = true;
    for (const LinearTerms& terms : tree.linear) {
      for (const i32 feature : terms.features) used[feature] = true;
    }
  }
  for (size_t feature = used.size(); feature-- > schema.features;) {
    for (const u32 operand : schema.derivation(feature).operands())
      used[operand] = used[operand] || used[feature];
  }
  return used;
}

static void drop_unused_derivations(Model& model) {
  InputSchema& schema = model.schema;
  if (schema.derived.empty()) return;
  const std::vector<bool> used = reached_features(model);
  std::vector<i32> numbers(used.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  for (size_t feature = schema.features;
       Derivation & derivation : std::exchange(schema.derived, {})) {
    numbers[feature] = static_cast<i32>(schema.all_features());
    derivation.first = numbers[derivation.first];
    derivation.second = numbers[derivation.second];
    if (used[feature++]) schema.derived.push_back(std::move(derivation));
  }
  for (Tree& tree : model.trees) {
    for (TreeNode& node : tree.nodes) node.feature = numbers[node.feature];
    for (LinearTerms& terms : tree.linear) {
      for (i32& feature : terms.features) feature = numbers[feature];
    }
  }
}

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
                                                     {"cox", kExpLink},
                                                     {"aft", kExpLink},
                                                     {"binary", kLogisticLink},
                                                     {"multiclassova", kLogisticLink},
                                                     {"cross_entropy", kLogisticLink},
                                                     {"cross_entropy_lambda", kSoftplusLink},
                                                     {"multiclass", kSoftmaxLink}};
  Link link = identity_link(outputs);
  if (averages_rounds && summed_trees > 0)
    link.scale = static_cast<double>(outputs) / static_cast<double>(summed_trees);
  const std::vector<std::string_view> words = split(objective, ' ');
  if (words.empty()) return link;
  const auto kind = kinds.find(words[0]);
  if (kind == kinds.end()) fail(ErrorKind::kData, "unknown objective {}", in_quotes(words[0]));
  link.kind = kind->second;
  constexpr std::string_view kSlope = "sigmoid:";
  constexpr std::string_view kQuantiles = "quantiles:";
  for (const std::string_view word : words) {
    if (word.starts_with(kQuantiles))
      link.quantiles = parse_number<u32>(word.substr(kQuantiles.size())).value_or(0);
    if (word.starts_with("interval:")) link.is_interval = 1;
    if (link.quantiles == 0 || outputs % link.quantiles != 0 ||
        (link.is_interval != 0 && outputs != 3))
      fail(ErrorKind::kData, "{} does not suit {} outputs", in_quotes(word), outputs);
    if (word == "sqrt" && link.kind == kIdentityLink) link.kind = kSquareLink;
    if (!word.starts_with(kSlope)) continue;
    link.slope = parse_number<double>(word.substr(kSlope.size())).value_or(0);
    if (!(link.slope > 0)) fail(ErrorKind::kData, "{} is no positive number", in_quotes(word));
  }
  return link;
}

std::vector<bool> Model::needed_features() const {
  std::vector<bool> needed = used_features();
  for (size_t feature = 0; feature < needed.size(); ++feature)
    needed[feature] = needed[feature] || feature_infos[feature] != kUnusedFeatureInfo;
  return needed;
}

std::vector<bool> Model::used_features() const {
  std::vector<bool> used = reached_features(*this);
  used.resize(schema.features);
  return used;
}

std::map<size_t, std::set<u32>> Model::listed_categories() const {
  // Splits by label means list thousands each, so the bitsets are merged first.
  std::map<size_t, std::vector<u32>> bitsets;
  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree.nodes) {
      if (!node.is_categorical()) continue;
      std::vector<u32>& all = bitsets[node.feature];
      const std::span<const u32> own = tree.bitset(node);
      all.resize(std::max(all.size(), own.size()));
      std::ranges::transform(own, all, all.begin(), std::bit_or());
    }
  }
  std::map<size_t, std::set<u32>> listed;
  for (const auto& [feature, bitset] : bitsets) {
    const std::vector<u32> codes = codes_in(bitset);
    listed[feature].insert(codes.begin(), codes.end());
  }
  return listed;
}

std::vector<std::string> Model::class_names() const {
  if (objective_name() == "binary" && outputs == 1) return binary_classes(schema);
  if (!has_classes()) return {};
  std::vector<std::string> names = schema.classes;
  names.resize(std::min(names.size(), outputs));
  while (names.size() < outputs) names.push_back(std::to_string(names.size()));
  return names;
}

std::vector<std::string> Model::output_names() const {
  if (has_classes()) return class_names();
  if (link().is_interval != 0) return {"lower", "point", "upper"};
  const size_t quantiles = link().quantiles;
  const std::string listed = parameter("alpha");
  const std::vector<std::string_view> alphas = split(listed, ',');
  std::vector<std::string> names(outputs);
  for (size_t output = 0; output < outputs; ++output) {
    const size_t place = output % quantiles;
    const std::string alpha =
        alphas.size() == quantiles ? std::string(alphas[place]) : std::to_string(place);
    names[output] =
        schema.output_name(outputs / quantiles, output / quantiles, quantiles > 1 ? alpha : "");
  }
  return names;
}

std::string Model::parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Setting::key);
  return found == parameters.end() ? std::string() : found->value;
}

void Model::forget_unused_values() {
  drop_unused_derivations(*this);
  std::map<size_t, std::set<u32>> listed = listed_categories();
  for (const Derivation& derivation : schema.derived) {
    if (derivation.kind == kLookup && !schema.is_derived(derivation.first))
      listed[derivation.first].insert(derivation.keys.begin(), derivation.keys.end());
  }
  const std::vector<bool> used = used_features();
  for (auto& [feature, column] : schema.columns) {
    const std::set<u32>& codes = listed[feature];
    if (column.type == ColumnType::kCategory && feature_infos[feature] != kUnusedFeatureInfo)
      feature_infos[feature] = codes.empty() ? "-1" : "-1:" + join_numbers(codes, ':');
    // A threshold depends on the place of every ordered category.
    if (column.dictionary && (column.type == ColumnType::kCategory || !used[feature]))
      keep_only(codes, *column.dictionary);
  }
}

void Model::add_bounds(std::span<const Tree> bounds, double coverage) {
  const std::vector<Tree> points = std::exchange(trees, {});
  const size_t all_rounds = std::max(points.size(), bounds.size() / 2);
  const auto add = [&](std::span<const Tree> from, size_t index, double factor) {
    trees.push_back(index < from.size() ? from[index] : Tree::constant(0, 0));
    if (factor != 1) trees.back().scale(factor);
  };
  // The bounds are sums, even beside a forest that is averaged.
  const double factor = averages_rounds ? static_cast<double>(all_rounds) : 1;
  for (size_t round = 0; round < all_rounds; ++round) {
    add(bounds, 2 * round, factor);
    add(points, round, 1);
    add(bounds, 2 * round + 1, factor);
  }
  outputs = 3;
  objective += fmt::format(" interval:{}", coverage);
}

std::string importance_as_csv(const Model& model) {
  const std::vector<double> splits = model.importance(Importance::kSplitCount);
  const std::vector<double> gains = model.importance(Importance::kGain);
  std::string text = "feature,splits,gain\n";
  for (size_t feature = 0; feature < splits.size(); ++feature) {
    text += fmt::format("{},{},{}\n", quoted_csv_cell(model.schema.feature_name(feature)),
                        splits[feature], gains[feature]);
  }
  return text;
}

std::vector<double> Model::importance(Importance kind) const {
  std::vector<double> totals(schema.all_features());
  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree.nodes) {
      if (node.gain > 0) totals[node.feature] += kind == Importance::kGain ? node.gain : 1;
    }
  }
  for (size_t feature = schema.features; feature < totals.size(); ++feature) {
    const std::vector<size_t> sources = schema.sources_of(feature);
    const auto shares = static_cast<double>(kind == Importance::kGain ? sources.size() : 1);
    for (const size_t source : sources) totals[source] += totals[feature] / shares;
  }
  totals.resize(schema.features);
  return totals;
}

}  // namespace ramet
