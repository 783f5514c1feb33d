#pragma once

#include <set>
#include <string>
#include <vector>

#include "config/settings.h"
#include "io/input_schema.h"
#include "math/link.h"
#include "model/tree.h"

namespace ramet {

inline constexpr std::string_view kUnusedFeatureInfo = "none";

enum class Importance { kSplitCount = 0, kGain = 1 };

// A forest, and all else that its file holds.
struct Model {
  size_t rounds() const { return trees.size() / outputs; }
  // Of `count` rounds, or with 0 or less of all, from round `first` on.
  std::span<const Tree> trees_of(i64 first, i64 count) const;
  // With only those trees.
  Model slice(i64 first, i64 count) const;
  // Without its options.
  std::string objective_name() const { return objective.substr(0, objective.find(' ')); }
  // Whether there is an output for each class.
  bool has_classes() const { return objective.starts_with("multiclass"); }
  // Whether rows can start from that many scores each: one for each output, or one for all targets
  // and quantiles. Classes and the bounds of an interval would gain nothing from a common one.
  bool takes_offsets(size_t columns) const {
    return columns == outputs || (columns == 1 && !has_classes() && link().is_interval == 0);
  }
  // For the sum of that many trees, which matters to a random forest. Throws if the objective is
  // unknown.
  Link link(size_t summed_trees = 0) const;
  // Whether a table must have each feature. Ignored and constant ones are not needed.
  std::vector<bool> needed_features() const;
  // The columns that some tree reads, by themselves or through a derived feature.
  std::vector<bool> used_features() const;
  // For each feature with categorical splits, the codes that they list.
  std::map<size_t, std::set<u32>> listed_categories() const;
  // Of each column. A split on a feature of two columns counts for both, and they share its gain.
  std::vector<double> importance(Importance kind) const;
  // Empty unless it predicts one class for each row.
  std::vector<std::string> class_names() const;
  // Of classes, targets, quantiles or bounds. That of a lone output is empty.
  std::vector<std::string> output_names() const;
  // Empty if the model does not list it.
  std::string parameter(std::string_view name) const;

  // Categories are people's names as often as not. Those that no split lists go right, as unseen
  // ones do, so the model need not hold them. Nor does it hold derived features that no tree reads.
  void forget_unused_values();

  // Makes a model of one output predict intervals. `bounds` has rounds of two trees, which give the
  // distances from the point to the lower and the upper bound.
  void add_bounds(std::span<const Tree> bounds, double coverage);

  InputSchema schema;
  std::string objective;  // with its options, such as "binary sigmoid:1"; empty if custom
  size_t outputs = 1;     // a round has one tree for each
  bool averages_rounds = false;
  std::vector<std::string> feature_infos;
  std::vector<int> monotone_constraints;
  std::vector<Tree> trees;
  Settings parameters;
  // What made it, if Ramet did: its version, and the fingerprint of the training rows.
  std::string version;
  std::string data_fingerprint;
  Importance listed_importance = Importance::kSplitCount;
  std::string pandas_lists;  // as JSON, if LightGBM has written them; see pandas_lists.h
};

std::string importance_as_csv(const Model& model);

}  // namespace ramet
