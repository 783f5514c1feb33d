#include "model/model_code.h"

#include <algorithm>
#include <map>

#include "common/embedded_source.h"
#include "common/error.h"
#include "features/category_coder.h"

namespace ramet {
namespace {

std::string bits_text(double value) { return fmt::format("0x{:x}u", double_bits(value)); }

// All but plain characters go in octal, so that no text can end the literal.
std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const u8 c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    quoted += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return quoted + '"';
}

struct Array {
  template <typename... Fields>
  void add(const Fields&... fields) {
    items += "  {";
    ((items += fmt::format("{},", fields)), ...);
    items.back() = '}';
    items += ",\n";
    ++size;
  }

  // It gets one item more, since C has no empty arrays.
  std::string text(std::string_view declaration, std::string_view last) const {
    return fmt::format("static const {}[] = {{\n{}  {{{}}}}};\n", declaration, items, last);
  }

  std::string items;
  size_t size = 0;
};

std::string tree_tables(const Model& model) {
  Array trees;
  Array nodes;
  Array leaves;
  Array terms;
  std::string words;
  size_t word_count = 0;
  for (const Tree& tree : model.trees) {
    trees.add(tree.root(), nodes.size, leaves.size);
    for (const TreeNode& node : tree.nodes) {
      const std::span<const u32> bitset =
          node.is_categorical() ? tree.bitset(node) : std::span<const u32>();
      nodes.add(bits_text(node.threshold), node.feature, node.decision, node.left, node.right,
                word_count, bitset.size());
      for (const u32 word : bitset)
        words += fmt::format("{}u,{}", word, ++word_count % 8 == 0 ? "\n" : "");
    }
    for (size_t leaf = 0; leaf < tree.leaves.size(); ++leaf) {
      const double value = tree.leaves[leaf].value;
      const LinearTerms linear =
          tree.linear.empty() ? LinearTerms{value, {}, {}} : tree.linear[leaf];
      leaves.add(bits_text(value), bits_text(linear.constant), terms.size, linear.features.size());
      for (size_t i = 0; i < linear.features.size(); ++i)
        terms.add(bits_text(linear.coefficients[i]), linear.features[i]);
    }
  }
  return trees.text("TreeStart kTrees", "0,0,0") + nodes.text("Node kNodes", "0,0,0,0,0,0,0") +
         leaves.text("Leaf kLeaves", "0,0,0,0") + terms.text("Term kTerms", "0,0") +
         "static const u32 kBitsets[] = {\n" + words + "0};\n";
}

std::string feature_tables(const InputSchema& schema) {
  const CategoryCoder coder(schema);
  Array features;
  Array categories;
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const size_t first_word = categories.size;
    std::map<std::string_view, u32> words;
    if (schema.is_text(feature)) {
      for (u32 code = 0; const std::string& word : schema.column(feature).dictionary->words)
        words.emplace(word, code++);
    }
    words.erase("");
    for (const auto& [word, code] : words) categories.add(literal(word), word.size(), code);

    const size_t first_number = categories.size;
    const CategoryIndex* index = coder.index_for_numbers(feature);
    if (index != nullptr) {
      for (const auto& [number, code] : std::map(index->numbers().begin(), index->numbers().end()))
        categories.add("\"\"", bits_text(number), code);
    }
    const std::string_view kind = schema.preparation.is_hashed(feature) ? "kHashed"
                                  : index != nullptr                    ? "kListedNumbers"
                                                                        : "kPlain";
    features.add(literal(schema.feature_name(feature)), kind, first_word, first_number,
                 categories.size);
  }
  return features.text("Feature kFeatures", "0,0,0,0,0") +
         categories.text("Category kCategories", "0,0,0");
}

std::string derivation_tables(const InputSchema& schema) {
  Array derivations;
  std::string numbers;
  size_t count = 0;
  // Hexadecimal literals are exact.
  const auto add_numbers = [&](std::span<const double> table) {
    for (const double number : table)
      numbers += fmt::format("{:a},{}", number, ++count % 8 == 0 ? "\n" : "");
  };
  for (const Derivation& derivation : schema.derived) {
    derivations.add(bits_text(derivation.rule().fallback), derivation.kind,
                    fmt::format("{}u", derivation.option), derivation.first, derivation.second,
                    count, derivation.keys.size(), derivation.values.size());
    add_numbers(derivation.keys);
    add_numbers(derivation.values);
  }
  return fmt::format("#define MODEL_DERIVES {}\n#define MODEL_READS_TEXT {:d}\n",
                     schema.derived.size(), schema.reads_free_text()) +
         "#if MODEL_DERIVES\n" + derivations.text("Derived kDerived", "0,0,0,0,0,0,0,0") +
         "static const double kTables[] = {\n" + numbers + "0};\n#endif\n";
}

}  // namespace

std::string model_to_code(const Model& model) {
  constexpr std::string_view kPlace = "// MODEL\n";
  const Link link = model.link(model.trees.size());
  const Preparation& preparation = model.schema.preparation;
  const std::string constants = fmt::format(
      "static const size_t kFeatureCount = {}, kTreeCount = {}, kOffsetFeature = {};\n"
      "static const Link kLink = {{{:.17g}, {:.17g}, {}, {}, {}, {}}};\n"
      "static const Hashing kHashing = {{{}u, {}u, {}u}};\n"
      "static const Sentinel kSentinel = {{0x{:x}u, 0x{:x}u}};\n",
      model.schema.features, model.trees.size(),
      model.schema.feature_with(ColumnRole::kOffset).value_or(model.schema.features), link.slope,
      link.scale, link.kind, link.outputs, link.quantiles, link.is_interval,
      std::max(preparation.buckets, 1U), preparation.seed, preparation.hashing().cleans_words,
      preparation.sentinel().bits, preparation.sentinel().narrowed_bits);
  std::string code = standalone_source("model/standalone.c");
  return code.replace(code.find(kPlace), kPlace.size(),
                      constants + tree_tables(model) + feature_tables(model.schema) +
                          derivation_tables(model.schema));
}

}  // namespace ramet
