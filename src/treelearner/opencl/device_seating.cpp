#include "treelearner/opencl/device_seating.h"

#include <algorithm>
#include <set>

#include "common/parallel.h"
#include "ocl/device_session.h"
#include "treelearner/opencl/device_ranking.h"
#include "treelearner/opencl/device_row_order.h"
#include "treelearner/opencl/output_gradients.h"

namespace ramet {
namespace {

// Beyond these, more members in a round no longer make its trees cheaper.
constexpr size_t kMostTreesInRound = 64;
constexpr size_t kMostRowsInRound = size_t{4} << 20;
// Each learner has a queue and a host thread, so that one plans while another's kernels run.
constexpr size_t kMostLearners = 4;
constexpr size_t kMostMembers = 1024;

class Planner {
 public:
  Planner(std::span<const SeatRequest> requests, const ocl::DeviceSettings& settings,
          const Collective& collective)
      : requests_(requests),
        device_(ocl::capped_device(settings)),
        free_bytes_(ocl::DeviceSession::of(device_).free_bytes()),
        side_by_side_(!collective.is_shared()) {}

  Seating plan() {
    admit_with_resident_bins();
    if (seating_.learners.empty()) admit_with_paged_bins();
    if (seating_.learners.size() < kMostLearners && side_by_side_) add_learners();
    add_workspaces();
    if (seating_.learners.size() > 1) share_out_memory();
    seating_.side_by_side = side_by_side_;
    if (!side_by_side_) seating_.enough_members = 1;
    return seating_;
  }

 private:
  const TreeGrower& grower_of(const LearnerPlan& learner) const {
    return *requests_[learner.requests[0]].grower;
  }
  size_t left_bytes() const { return free_bytes_ - std::min(free_bytes_, used_bytes_); }

  // Ranks must take the same steps in the same order, whatever their devices.
  bool may_join(const LearnerPlan& learner, const SeatRequest& request) const {
    return side_by_side_ && &grower_of(learner).data() == &request.grower->data() &&
           grower_of(learner).outputs() == request.grower->outputs() &&
           grower_of(learner).channels() == request.grower->channels() &&
           grower_of(learner).has_vector_leaves() == request.grower->has_vector_leaves();
  }

  size_t histogram_bytes(const TreeGrower& grower) const {
    return HistogramShape(grower.data().layout, device_, gradient_form(grower)).bytes();
  }
  // With one workspace, and a few histograms.
  size_t learner_bytes(const TreeGrower& grower) const {
    return kLearnerBytes + workspace_bytes(grower) + 8 * histogram_bytes(grower);
  }
  size_t member_bytes(const SeatRequest& request) const {
    size_t bytes = seat_bytes(request);
    for (const auto& other : request.other_data)
      bytes += other->rows * request.grower->outputs() * sizeof(double);
    return bytes;
  }

  void admit_with_resident_bins() {
    std::set<const Dataset*> uploaded;
    for (size_t index = 0; index < std::min(requests_.size(), kMostMembers); ++index) {
      const SeatRequest& request = requests_[index];
      auto learner = std::ranges::find_if(
          seating_.learners, [&](const LearnerPlan& other) { return may_join(other, request); });
      size_t bytes = member_bytes(request) +
                     (learner == seating_.learners.end() ? learner_bytes(*request.grower) : 0);
      const auto upload = [&](const Dataset& data) {
        bytes += uploaded.insert(&data).second ? unpaged_bytes(data) : 0;
      };
      upload(request.grower->data());
      for (const auto& other : request.other_data) upload(*other);
      // The rest is for more histograms, and for sorting.
      if (used_bytes_ + bytes > free_bytes_ / 8 * 7) return;
      used_bytes_ += bytes;
      if (learner == seating_.learners.end()) learner = seating_.learners.emplace(learner);
      learner->requests.push_back(index);
    }
  }

  // One learner, which has the bins stream through whatever memory its members leave.
  void admit_with_paged_bins() {
    LearnerPlan& learner = seating_.learners.emplace_back(LearnerPlan{{0}});
    size_t bytes = learner_bytes(grower_of(learner)) + member_bytes(requests_[0]);
    for (size_t index = 1; index < requests_.size() && may_join(learner, requests_[index]);
         ++index) {
      bytes += member_bytes(requests_[index]);
      if (bytes > free_bytes_ / 2) break;
      learner.requests.push_back(index);
    }
    used_bytes_ = free_bytes_;
  }

  // Deals the members of each learner out to several.
  void add_learners() {
    std::vector<LearnerPlan> learners;
    for (LearnerPlan& whole : seating_.learners) {
      const TreeGrower& grower = grower_of(whole);
      const size_t trees = whole.requests.size() * grower.channels();
      // Few small trees gain more from sharing launches. Large ones take much memory each.
      const bool is_large = grower.data().rows * grower.outputs() > kMostRowsInRound / 2;
      const size_t most =
          std::min(is_large ? 2 : std::clamp<size_t>(trees / 16, 1, kMostLearners), thread_count());
      const size_t parts =
          std::min({whole.requests.size(), ceil_div(most, seating_.learners.size()),
                    1 + left_bytes() / 4 / learner_bytes(grower)});
      used_bytes_ += (parts - 1) * learner_bytes(grower);
      // By kernel variant, so that those who can share launches mostly stay together; and then in
      // turn, so that the learners get equal work.
      std::ranges::stable_sort(whole.requests, {}, [&](size_t index) {
        return requests_[index].grower->kernel_variant();
      });
      learners.resize(learners.size() + parts);
      for (size_t i = 0; i < whole.requests.size(); ++i)
        learners[learners.size() - 1 - i % parts].requests.push_back(whole.requests[i]);
    }
    seating_.learners = std::move(learners);
  }

  void add_workspaces() {
    const size_t room = left_bytes() / seating_.learners.size();
    for (LearnerPlan& learner : seating_.learners) {
      const TreeGrower& grower = grower_of(learner);
      size_t leaves = 0;
      for (const size_t index : learner.requests) leaves += requests_[index].grower->most_leaves();
      // A learner gives a quarter of its spare memory to histograms.
      const size_t bytes =
          workspace_bytes(grower) + 1 +
          4 * histogram_bytes(grower) * grower.channels() * leaves / learner.requests.size();
      const size_t most = std::max<size_t>(
          1,
          std::min({kMostTreesInRound / grower.channels(),
                    kMostRowsInRound / (grower.data().rows * grower.outputs() + 1), room / bytes}));
      // Turns of equal size.
      learner.workspaces =
          ceil_div(learner.requests.size(), ceil_div(learner.requests.size(), most));
    }
  }

  void share_out_memory() {
    for (LearnerPlan& learner : seating_.learners) {
      learner.memory_bytes =
          left_bytes() / seating_.learners.size() + learner_bytes(grower_of(learner));
      for (const size_t index : learner.requests)
        learner.memory_bytes += member_bytes(requests_[index]);
    }
  }

  std::span<const SeatRequest> requests_;
  ocl::DeviceInfo device_;
  size_t free_bytes_;
  bool side_by_side_;
  size_t used_bytes_ = 0;
  Seating seating_;
};

}  // namespace

GradientForm gradient_form(const TreeGrower& grower) {
  return {grower.has_unit_hessians(), grower.settings().gradient_levels};
}

size_t seat_bytes(const SeatRequest& request) {
  const TreeGrower& grower = *request.grower;
  size_t bytes = grower.rows().list().size_bytes();
  if (const Payments* payments = grower.policy().lazy_payments())
    bytes += grower.data().rows * payments->words() * sizeof(u32);
  for (const RowSet& rows : request.held_out) bytes += rows.list().size_bytes();
  const size_t for_ranking =
      grower.objective()->ranking() != nullptr ? DeviceRanking::kBytesPerRow : 0;
  return bytes + grower.data().rows * (grower.outputs() * sizeof(double) + for_ranking);
}

size_t workspace_bytes(const TreeGrower& grower) {
  const size_t levels = grower.settings().gradient_levels > 0 ? 2 : 0;
  const size_t residual = grower.objective()->percentile() != nullptr ? sizeof(Residual) : 0;
  const size_t rows = grower.data().rows;
  size_t output_pairs =
      grower.has_vector_leaves() ? rows * grower.outputs() * sizeof(GradientPair) : 0;
  if (holds_one_block_of_pairs(grower)) output_pairs = std::min(output_pairs, kMostHeldPairBytes);
  return output_pairs + rows * (DeviceRowOrder::workspace_bytes_per_row(grower.trees()) +
                                grower.channels() * (sizeof(GradientPair) + levels + sizeof(u16)) +
                                grower.outputs() * residual);
}

Seating plan_device_seating(std::span<const SeatRequest> requests,
                            const ocl::DeviceSettings& settings, const Collective& collective) {
  return Planner(requests, settings, collective).plan();
}

}  // namespace ramet
