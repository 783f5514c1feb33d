#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "common/files.h"
#include "common/fingerprint.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/schema_json.h"
#include "model/model_file.h"
#include "model/pandas_lists.h"

namespace ramet {
namespace {

template <typename Items, typename Field = std::identity>
void append_list(std::string& text, std::string_view key, const Items& items, Field field = {}) {
  text += key;
  text += '=';
  for (const auto& item : items) {
    append_number(text, std::invoke(field, item));
    text += ' ';
  }
  if (!items.empty()) text.pop_back();
  text += '\n';
}

void append_linear_terms(std::string& text, const std::vector<LinearTerms>& linear) {
  std::vector<i32> features;
  std::vector<double> coefficients;
  for (const LinearTerms& terms : linear) {
    features.insert(features.end(), terms.features.begin(), terms.features.end());
    coefficients.insert(coefficients.end(), terms.coefficients.begin(), terms.coefficients.end());
  }
  append_list(text, "leaf_const", linear, &LinearTerms::constant);
  append_list(text, "num_features", linear,
              [](const LinearTerms& terms) { return terms.features.size(); });
  append_list(text, "leaf_features", features);
  append_list(text, "leaf_coeff", coefficients);
}

std::string tree_text(const Tree& tree, size_t index) {
  const size_t bitsets = tree.bitset_starts.size() - 1;
  std::string text =
      fmt::format("Tree={}\nnum_leaves={}\nnum_cat={}\n", index, tree.leaves.size(), bitsets);
  const auto& nodes = tree.nodes;
  append_list(text, "split_feature", nodes, &TreeNode::feature);
  append_list(text, "split_gain", nodes, &TreeNode::gain);
  append_list(text, "threshold", nodes, &TreeNode::threshold);
  append_list(text, "decision_type", nodes, &TreeNode::decision);
  append_list(text, "left_child", nodes, &TreeNode::left);
  append_list(text, "right_child", nodes, &TreeNode::right);
  append_list(text, "leaf_value", tree.leaves, &NodeStats::value);
  append_list(text, "leaf_weight", tree.leaves, &NodeStats::weight);
  append_list(text, "leaf_count", tree.leaves, &NodeStats::count);
  append_list(text, "internal_value", nodes, [](const TreeNode& node) { return node.stats.value; });
  append_list(text, "internal_weight", nodes,
              [](const TreeNode& node) { return node.stats.weight; });
  append_list(text, "internal_count", nodes, [](const TreeNode& node) { return node.stats.count; });
  if (bitsets > 0) {
    append_list(text, "cat_boundaries", tree.bitset_starts);
    append_list(text, "cat_threshold", tree.bitset_words);
  }
  text += fmt::format("is_linear={}\n", tree.linear.empty() ? 0 : 1);
  if (!tree.linear.empty()) append_linear_terms(text, tree.linear);
  return text + fmt::format("shrinkage={}\n\n\n", tree.shrinkage);
}

std::vector<std::string> tree_texts(const Model& model) {
  std::vector<std::string> texts(model.trees.size());
  parallel_for(texts.size(), [&](size_t i) { texts[i] = tree_text(model.trees[i], i); });
  return texts;
}

bool is_multi_label(const Model& model) {
  return model.objective_name() == "binary" && model.outputs > 1;
}

// LightGBM has no derived features, sorts no quantiles, and links only the first of several
// targets.
bool suits_lightgbm(const Model& model) {
  const Link link = model.link();
  const bool is_linked_alike = model.outputs == 1 || link.kind == kIdentityLink ||
                               model.has_classes() || is_multi_label(model);
  return model.schema.derived.empty() && is_linked_alike && link.quantiles == 1 &&
         link.is_interval == 0;
}

std::string objective_text(const Model& model) {
  if (!is_multi_label(model)) return model.objective;
  return fmt::format("multiclassova num_class:{}{}{}", model.outputs, kMultiLabelMark,
                     model.objective.substr(model.objective_name().size()));
}

std::string header_text(const Model& model, std::span<const std::string> names) {
  const InputSchema& schema = model.schema;
  // LightGBM needs the first line of a file, and `num_class` in any model.
  std::string text = suits_lightgbm(model)
                         ? fmt::format("tree\nversion=v4\nramet_format={}\nnum_class={}\n",
                                       kPlainModelFormat, model.outputs)
                         : fmt::format("ramet\nramet_format={}\n", kModelFormat);
  if (!model.version.empty()) text += "ramet_version=" + model.version + '\n';
  if (!model.data_fingerprint.empty()) text += "ramet_data=" + model.data_fingerprint + '\n';
  if (!schema.derived.empty()) text += fmt::format("num_derived={}\n", schema.derived.size());
  text +=
      fmt::format("num_tree_per_iteration={}\nlabel_index={}\nmax_feature_idx={}\n", model.outputs,
                  std::min(schema.labels[0].index, schema.features), schema.features - 1);
  if (!model.objective.empty()) text += "objective=" + objective_text(model) + '\n';
  if (model.averages_rounds) text += "average_output\n";
  text += "feature_names=" + join(names, " ") + '\n';
  if (!model.monotone_constraints.empty()) {
    append_list(text, "monotone_constraints", model.monotone_constraints);
  }
  return text + "feature_infos=" + join(model.feature_infos, " ") + '\n';
}

std::string importance_text(const Model& model, std::span<const std::string> names) {
  const std::vector<double> importance = model.importance(model.listed_importance);
  std::vector<size_t> order(importance.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t feature) { return importance[feature] == 0; });
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t feature) { return importance[feature]; });
  std::string text = "feature_importances:\n";
  for (const size_t feature : order)
    text += fmt::format("{}={}\n", names[feature], importance[feature]);
  return text;
}

}  // namespace

std::vector<std::string> safe_feature_names(const InputSchema& schema) {
  constexpr std::string_view kUnsafe = " \"'\\,:[]{}=";
  std::vector<std::string> names;
  std::unordered_set<std::string> taken;
  for (size_t feature = 0; feature < schema.features; ++feature) {
    std::string name = schema.feature_name(feature);
    const auto is_unsafe = [&](char c) {
      return static_cast<u8>(c) < ' ' || kUnsafe.find(c) != std::string_view::npos;
    };
    std::ranges::replace_if(name, is_unsafe, '_');
    if (name.empty()) name = InputSchema().feature_name(feature);
    while (schema.has_names() && !taken.insert(name).second) name += fmt::format("_{}", feature);
    names.push_back(std::move(name));
  }
  return names;
}

std::string model_to_text(const Model& model) {
  const std::vector<std::string> names = safe_feature_names(model.schema);
  const std::vector<std::string> trees = tree_texts(model);
  std::string text = header_text(model, names);
  append_list(text, "tree_sizes", trees, [](const std::string& tree) { return tree.size(); });
  text += '\n' + join(trees, "") + "end of trees\n\n" + importance_text(model, names) +
          "\nparameters:\n";
  for (const Setting& setting : model.parameters) {
    text += fmt::format("[{}: {}]\n", setting.key, setting.value);
  }
  // ASCII, since LightGBM's Python package reads the last line in pieces.
  return text + "\nend of parameters\n\nramet:" + schema_to_json(model.schema).dump(-1, ' ', true) +
         "\n\npandas_categorical:" + write_pandas_lists(model) + '\n';
}

void save_model(const Model& model, const std::string& path) {
  write_file(path, model_to_text(model));
}

std::string hash_of_trees(const Model& model) {
  Fingerprint fingerprint;
  for (const std::string& tree : tree_texts(model)) fingerprint.add(tree);
  return fingerprint.text();
}

}  // namespace ramet
