#include "predict/binned_rows.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "common/fingerprint.h"
#include "common/text.h"
#include "dataset/binned_batch.h"
#include "predict/predictor.h"

namespace ramet {
namespace {

bool keeps_bins_whole(const Tree& tree, const TreeNode& node, const BinMapper& mapper) {
  if (node.is_categorical() != mapper.is_categorical()) return false;
  if (node.is_categorical())
    return std::ranges::all_of(tree.categories(node),
                               [&](u32 code) { return mapper.bin_of(code) != 0; });
  return node.decision >> 2 == static_cast<int>(mapper.missing_type()) &&
         (node.threshold >= kHighestThreshold ||
          std::ranges::binary_search(mapper.bounds(), node.threshold));
}

[[noreturn]] void refuse_bins(const InputSchema& schema, size_t feature) {
  fail(ErrorKind::kData,
       "the dataset's bins of the feature {} are not those that the model was trained on; predict "
       "from the raw values",
       in_quotes(schema.feature_name(feature)));
}

// Whether the dataset tells all that a derivation asks of one of its columns.
bool can_derive(const Derivation& derivation, size_t column, const Dataset& data) {
  if (reads_tokens(derivation.kind)) return data.sources.texts.contains(column);
  if (data.sources.dates.contains(column)) return true;
  const size_t number = data.binning->number_of(column);
  if (number == data.features().size() || data.features()[number].index != column) return false;
  const BinMapper& mapper = data.features()[number].mapper;
  if (!data.raw_values.empty()) return true;
  if (derivation.kind == kSteps) return std::ranges::includes(mapper.bounds(), derivation.keys);
  return derivation.kind == kLookup && mapper.is_categorical() &&
         std::ranges::all_of(derivation.keys,
                             [&](double code) { return mapper.bin_of(code) != 0; });
}

void check_bins(const CompiledModel& model, const Dataset& data) {
  const Request& request = model.request;
  const InputSchema& schema = request.model.schema;
  const Binning& binning = *data.binning;
  if (binning.schema.features != schema.features ||
      binning.schema.preparation != request.preparation || !schema.has_codes_of(binning.schema) ||
      (schema.has_names() && binning.schema.has_names() &&
       schema.feature_names != binning.schema.feature_names)) {
    fail(ErrorKind::kData,
         "the dataset differs from the model in its features, categories or hashing");
  }
  const std::vector<bool> is_binned = binning.needed_features();
  for (const u32 feature : model.plan.features) {
    if (!schema.is_derived(feature) && !is_binned[feature]) refuse_bins(schema, feature);
  }
  for (const Derivation& derivation : schema.derived) {
    for (const u32 operand : derivation.operands()) {
      if (!schema.is_derived(operand) && !can_derive(derivation, operand, data))
        refuse_bins(schema, operand);
    }
  }
  if (!data.raw_values.empty()) return;
  if (model.forest.terms.size() > 1)
    fail(ErrorKind::kData, "linear leaves need a dataset that was binned with linear_tree");
  for (const Tree& tree : request.trees) {
    for (const TreeNode& node : tree.nodes) {
      if (!schema.is_derived(node.feature) &&
          !keeps_bins_whole(tree, node, binning.features[binning.number_of(node.feature)].mapper))
        refuse_bins(schema, node.feature);
    }
  }
}

u64 hash_of(const Tree& tree) {
  Fingerprint hash;
  for (const TreeNode& node : tree.nodes) {
    hash.add(std::array<i32, 4>{node.feature, node.decision, node.left, node.right});
    hash.add_word(double_bits(node.threshold));
  }
  for (const NodeStats& leaf : tree.leaves) hash.add_word(double_bits(leaf.value));
  for (const LinearTerms& terms : tree.linear) {
    hash.add_word(double_bits(terms.constant));
    hash.add(terms.features);
    hash.add(terms.coefficients);
  }
  hash.add(tree.bitset_starts);
  hash.add(tree.bitset_words);
  return hash.value();
}

}  // namespace

HostRows binned_rows(const CompiledModel& model, const Dataset& data) {
  check_bins(model, data);
  const auto batch = std::make_shared<BinnedBatch>(data);
  return {model, {batch}, batch->columns(), nullptr};
}

void predict_bins(const Model& model, const Config& config, const Dataset& data,
                  const MatrixView& margins, double* results) {
  const Predictor predictor(model, config);
  HostRows rows = binned_rows(predictor.compiled(), data);
  rows.margins = margins;
  predictor.predict(rows, 0, data.rows, results);
}

size_t DatasetScores::predict(const Model& model, const Config& config, const Dataset& data,
                              double* results) {
  const Request request(model, config);
  request.report_missing_offsets("a binned dataset");
  if (request.output > Output::kRawScores || request.stop_rounds > 0 || request.trees.empty() ||
      !model.schema.derived.empty()) {
    predict_bins(model, config, data, {}, results);
    return request.trees.size();
  }
  std::vector<u64> hashes(request.trees.size());
  std::ranges::transform(request.trees, hashes.begin(), hash_of);
  const size_t outputs = model.outputs;
  const std::span scores(results, data.rows * outputs);

  const std::lock_guard lock(mutex_);
  const bool extends = scores_.size() == scores.size() &&
                       std::ranges::mismatch(tree_hashes_, hashes).in1 == tree_hashes_.end();
  const size_t known = extends ? tree_hashes_.size() : 0;
  // Sums go tree by tree, so carrying on from the last ones gives the same bits.
  Config rest = config;
  rest.predict_raw_score = true;
  rest.start_iteration_predict = static_cast<int>(
      known == hashes.size() ? model.rounds()
                             : (&request.trees[known] - model.trees.data()) / outputs);
  rest.num_iteration_predict = static_cast<int>((hashes.size() - known) / outputs);
  predict_bins(model, rest, data,
               {extends ? scores_.data() : nullptr, kFloat64, data.rows, outputs,
                static_cast<i64>(outputs * sizeof(double)), sizeof(double)},
               results);
  tree_hashes_.clear();
  scores_.assign(scores.begin(), scores.end());
  tree_hashes_ = std::move(hashes);
  request.finish_in_parallel(scores);
  return request.trees.size() - known;
}

}  // namespace ramet
