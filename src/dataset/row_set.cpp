#include "dataset/row_set.h"

#include <algorithm>

#include "dataset/dataset_copy.h"

namespace ramet {

RowSet::RowSet(std::shared_ptr<const Dataset> data, std::vector<u32> rows, Collective& collective)
    : data_(std::move(data)), part_(std::make_shared<Part>()) {
  part_->first_rank = collective.total_before(rows.size());
  part_->has_repeats = std::ranges::adjacent_find(rows) != rows.end();
  part_->rows = std::move(rows);
  part_->targets = pick_targets(data_->targets, data_->rows, part_->rows);
  part_->targets.locate_label = [locate = data_->targets.locate_label, own = part_.get()](
                                    size_t rank, size_t target) {
    return locate(own->rows[rank], target);
  };
}

std::shared_ptr<const Dataset> RowSet::as_dataset() const {
  if (!part_) return data_;
  std::call_once(part_->is_copied, [&] {
    auto copy = std::make_shared<Dataset>(copy_rows(*data_, part_->rows));
    copy->first_row = part_->first_rank;
    part_->copy = std::move(copy);
  });
  return part_->copy;
}

}  // namespace ramet
