#include "model/model_json.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/text.h"
#include "config/typed_parameters.h"
#include "io/derivation_json.h"
#include "io/schema_json.h"
#include "model/model_file.h"

namespace ramet {
namespace {

using Object = nlohmann::ordered_json;

// JSON has no infinity.
double finite(double value) { return std::clamp(value, -1e300, 1e300); }

std::string text_of(const Object& object) {
  return object.dump(-1, ' ', true, Object::error_handler_t::replace);
}

// Without its closing brace.
std::string opened(const Object& object) {
  std::string text = text_of(object);
  text.pop_back();
  return text;
}

Object leaf_object(const Tree& tree, size_t leaf) {
  const NodeStats& stats = tree.leaves[leaf];
  Object object;
  if (!tree.nodes.empty()) object["leaf_index"] = leaf;
  object["leaf_value"] = finite(stats.value);
  if (!tree.nodes.empty()) object["leaf_weight"] = finite(stats.weight);
  object["leaf_count"] = stats.count;
  if (tree.linear.empty()) return object;
  object["leaf_const"] = tree.linear[leaf].constant;
  object["leaf_features"] = tree.linear[leaf].features;
  object["leaf_coeff"] = tree.linear[leaf].coefficients;
  return object;
}

Object node_object(const Tree& tree, size_t index, const std::map<size_t, Json>& names) {
  constexpr const char* kMissingTypes[] = {"None", "Zero", "NaN", "NaN"};
  const TreeNode& node = tree.nodes[index];
  Object object;
  object["split_index"] = index;
  object["split_feature"] = node.feature;
  object["split_gain"] = finite(node.gain);
  object["threshold"] = finite(node.threshold);
  if (node.is_categorical()) {
    const auto known = names.find(node.feature);
    std::vector<std::string> codes;
    for (const u32 code : tree.categories(node)) {
      codes.push_back(std::to_string(code));
      if (known != names.end() && code < known->second.size())
        object["categories"].push_back(Object(known->second[code]));
    }
    object["threshold"] = join(codes, "||");
  }
  object["decision_type"] = node.is_categorical() ? "==" : "<=";
  object["default_left"] = (node.decision & kDefaultLeftDecision) != 0;
  object["missing_type"] = kMissingTypes[node.decision >> 2 & 3];
  object["internal_value"] = finite(node.stats.value);
  object["internal_weight"] = finite(node.stats.weight);
  object["internal_count"] = node.stats.count;
  return object;
}

// Written without recursion, since a tree may be as deep as it has leaves.
std::string tree_json(const Tree& tree, size_t index, const std::map<size_t, Json>& names) {
  std::string text = fmt::format(
      R"({{"tree_index":{},"num_leaves":{},"num_cat":{},"shrinkage":{},"tree_structure":)", index,
      tree.leaves.size(), tree.bitset_starts.size() - 1, text_of(tree.shrinkage));
  struct Pending {
    std::string_view before;
    i32 at;
    size_t closings;
  };
  for (std::vector<Pending> pending{{"", tree.root(), 1}}; !pending.empty();) {
    const auto [before, at, closings] = pending.back();
    pending.pop_back();
    text += before;
    if (at < 0) {
      text += text_of(leaf_object(tree, ~at)) + std::string(closings, '}');
      continue;
    }
    text += opened(node_object(tree, at, names));
    pending.push_back({R"(,"right_child":)", tree.nodes[at].right, closings + 1});
    pending.push_back({R"(,"left_child":)", tree.nodes[at].left, 0});
  }
  return text;
}

Object feature_info(std::string_view info) {
  const bool is_range = info.starts_with('[');
  if (is_range) info = info.substr(1, info.size() - 2);
  std::vector<double> numbers;
  for (const std::string_view part : split(info, ':'))
    numbers.push_back(finite(parse_number<double>(part).value_or(0)));
  if (numbers.empty()) numbers.push_back(0);
  Object object;
  object["min_value"] = std::ranges::min(numbers);
  object["max_value"] = std::ranges::max(numbers);
  object["values"] = Object::array();
  for (size_t i = 0; !is_range && i < numbers.size(); ++i)
    object["values"].push_back(static_cast<i64>(std::clamp(numbers[i], -1.0, 0x1p31)));
  return object;
}

// By text, since an ordered object searches all its keys for each new one.
std::string named_values(const Model& model, FunctionRef<Object(size_t feature)> value_of) {
  const std::vector<std::string> names = safe_feature_names(model.schema);
  std::vector<std::string> members;
  for (size_t feature = 0; feature < names.size(); ++feature) {
    if (const Object value = value_of(feature); !value.is_null())
      members.push_back(text_of(names[feature]) + ':' + text_of(value));
  }
  return '{' + join(members, ",") + '}';
}

}  // namespace

std::string model_to_json(const Model& model) {
  std::map<size_t, Json> names;
  for (const auto& [feature, column] : model.schema.columns) {
    if (column.dictionary) names[feature] = dictionary_to_json(*column.dictionary);
  }
  std::vector<std::string> trees(model.trees.size());
  parallel_for(trees.size(), [&](size_t i) { trees[i] = tree_json(model.trees[i], i, names); });

  Object header;
  header["name"] = "tree";
  header["version"] = "v4";
  header["num_class"] = model.outputs;
  header["num_tree_per_iteration"] = model.outputs;
  header["label_index"] = model.schema.labels[0].index;
  header["max_feature_idx"] = model.schema.features - 1;
  if (!model.objective.empty()) header["objective"] = model.objective;
  header["average_output"] = model.averages_rounds;
  header["feature_names"] = safe_feature_names(model.schema);
  if (model.schema.has_names()) header["column_names"] = model.schema.feature_names;
  if (!model.schema.derived.empty())
    header["derived_features"] = Object(derivations_to_json(model.schema.derived));
  header["monotone_constraints"] = model.monotone_constraints;
  const std::vector<double> importance = model.importance(model.listed_importance);
  const auto info_of = [&](size_t feature) {
    const std::string& info = model.feature_infos[feature];
    return info == kUnusedFeatureInfo ? Object() : feature_info(info);
  };
  const auto importance_of = [&](size_t feature) {
    return importance[feature] > 0 ? Object(finite(importance[feature])) : Object();
  };
  return fmt::format(
      "{},\n\"feature_infos\":{},\n\"tree_info\":[\n{}],\n\"feature_importances\":{}}}\n",
      opened(header), named_values(model, info_of), join(trees, ",\n"),
      named_values(model, importance_of));
}

std::string model_summary(const Model& model) {
  Object summary(schema_summary(model.schema));
  summary["objective"] = model.objective;
  summary["outputs"] = model.outputs;
  summary["output_names"] = model.output_names();
  summary["class_names"] = model.class_names();
  summary["version"] = model.version;
  summary["has_pandas_lists"] = !model.pandas_lists.empty() && model.pandas_lists != "[]";
  summary["data_fingerprint"] = model.data_fingerprint;
  constexpr const char* kLinks[] = {"identity", "logistic", "softmax", "exp", "softplus", "square"};
  const Link link = model.link(model.trees.size());
  summary["link"] = {{"kind", kLinks[link.kind]},
                     {"slope", link.slope},
                     {"scale", link.scale},
                     {"quantiles", link.quantiles},
                     {"is_interval", link.is_interval != 0}};
  for (size_t feature = model.schema.features; feature < model.schema.all_features(); ++feature)
    summary["derived_names"].push_back(model.schema.feature_name(feature));
  summary["rounds"] = model.rounds();
  summary["typed_parameters"] = Object(typed_parameters(model.parameters));
  Object& parameters = summary["parameters"] = Object::object();
  for (const Setting& setting : model.parameters) parameters[setting.key] = setting.value;
  return text_of(summary);
}

}  // namespace ramet
