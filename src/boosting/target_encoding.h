// Splits that sort thousands of categories by their gradients learn the noise in them. Instead,
// each training row's category is replaced by the mean label of its rows in the other folds, and is
// split like a number. In the model, such a split lists the categories whose mean over all rows
// lies on one side of the threshold. Where categories differ in more than their means, the trees
// get the categories as well.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "dataset/dataset.h"
#include "model/tree.h"
#include "objective/objective.h"

namespace ramet {

class TargetEncoding {
 public:
  TargetEncoding(std::shared_ptr<const Dataset> data, const Config& config,
                 const Objective& objective, Collective& collective);

  bool is_identity() const { return means_.empty(); }
  // What trees are grown on.
  const Dataset& encoded() const { return *encoded_; }
  // The same tree, over the categories themselves.
  Tree decode(Tree tree) const;

 private:
  std::shared_ptr<const Dataset> data_;
  std::shared_ptr<const Dataset> encoded_;
  std::map<i32, std::vector<double>> means_;  // for each encoded feature, of each of its bins
};

}  // namespace ramet
