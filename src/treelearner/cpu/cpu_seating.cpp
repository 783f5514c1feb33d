#include "treelearner/cpu/cpu_seating.h"

#include <cmath>

#include "common/parallel.h"
#include "treelearner/cpu/cpu_tree_learner.h"

namespace ramet {

double count_cells(const RowSet& rows) {
  const Dataset& data = *rows.data();
  const double sparse_per_row = static_cast<double>(data.sparse_values.size()) /
                                static_cast<double>(std::max<size_t>(data.rows, 1));
  return static_cast<double>(rows.size()) *
         (static_cast<double>(data.layout.bundles.size()) + sparse_per_row);
}

Seating plan_cpu_seating(std::span<const SeatRequest> requests,
                         const ocl::DeviceSettings& /*device*/, const Collective& collective) {
  // One member with four times the cells keeps about twice the threads busy.
  constexpr double kCellsForOneThread = 1e5;
  Seating seating;
  size_t bytes = 0;
  for (size_t index = 0; index < requests.size(); ++index) {
    bytes += CpuTreeLearner::needed_bytes(requests[index]);
    if (index > 0 && bytes > usable_memory_bytes() / 2) break;
    seating.learners.push_back({{index}});
  }
  const size_t members = seating.learners.size();
  const double by_members =
      static_cast<double>(members) / static_cast<double>(ceil_div(members, thread_count()));
  const double within_member =
      std::min(0.75 * static_cast<double>(thread_count()),
               std::sqrt(count_cells(requests[0].grower->rows()) / kCellsForOneThread));
  seating.side_by_side = !collective.is_shared() && by_members > within_member;
  // More members than keep the threads busy would only push each other out of the caches.
  seating.enough_members = seating.side_by_side ? 4 * thread_count() : 1;
  return seating;
}

}  // namespace ramet
