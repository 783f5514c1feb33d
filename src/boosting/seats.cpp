#include "boosting/seats.h"

#include "common/log.h"
#include "common/parallel.h"
#include "common/phase_times.h"
#include "common/text.h"
#include "ocl/auto_choice.h"

namespace ramet {
namespace {

size_t least_of_ranks(size_t count, Collective& collective) {
  return std::ranges::min(collective.gather_items(std::vector{count}));
}

void log_start(const Member& member, size_t members) {
  const MemberSetup& setup = member.setup();
  if (setup.data().features().empty())
    log(LogLevel::kWarning, "every feature is constant, so the model will be too");
  if (const auto& classes = setup.data().binning->schema.classes; !classes.empty())
    log(LogLevel::kInfo, "classes, from 0: {}", join(classes, ", "));
  if (setup.config.tree_learner == "feature" || setup.config.tree_learner == "voting")
    log(LogLevel::kInfo, "tree_learner={} runs the exact data-parallel learner",
        setup.config.tree_learner);

  Collective& collective = member.collective();
  if (!collective.is_shared()) {
    return log(LogLevel::kInfo, "training {}on {}",
               members > 1 ? fmt::format("{} models together ", members) : "",
               member.device_name());
  }
  const std::vector<std::string> places =
      collective.gather(fmt::format("{} rows on {}", member.rows().size(), member.device_name()));
  for (size_t rank = 0; rank < places.size(); ++rank)
    log(LogLevel::kInfo, "rank {} trains {}", rank, places[rank]);
}

}  // namespace

SeatingPlan::SeatingPlan(std::span<Member* const> members) : members_(members) {
  const ocl::DeviceSettings& device = members[0]->setup().device;
  for (const Member* member : members) {
    if (member->setup().device != device) break;
    requests_.push_back(member->request_seat());
  }
  kind_ = &choose_learner(requests_, device);
  const Seating seating = plan(requests_.size());
  fitting_ = least_of_ranks(seating.size(), members[0]->collective());
  enough_ = least_of_ranks(seating.enough_members, members[0]->collective());
}

Seating SeatingPlan::plan(size_t count) const {
  return kind_->plan(std::span(requests_).first(count), members_[0]->setup().device,
                     members_[0]->collective());
}

Seating SeatingPlan::seat_on_learners(size_t count) const {
  Member& first = *members_[0];
  Seating seating = plan(count);
  for (const LearnerPlan& learner_plan : seating.learners) {
    std::vector<SeatRequest> seats;
    seats.reserve(learner_plan.requests.size());
    for (const size_t index : learner_plan.requests) seats.push_back(requests_[index]);
    const std::shared_ptr<SerialTreeLearner> learner = measure_phase("set up the learner", [&] {
      return kind_->make({seats, learner_plan, first.setup().device, first.collective()});
    });
    for (size_t seat = 0; seat < seats.size(); ++seat)
      members_[learner_plan.requests[seat]]->take_seat(learner, seat);
  }
  return seating;
}

bool SeatingPlan::seat(size_t count) {
  const Member& first = *members_[0];
  const bool is_new = first.device_name().empty();
  Seating seating;
  try {
    seating = seat_on_learners(count);
  } catch (const Error& error) {
    if (!ocl::pass_over_gpu(first.setup().device, error)) throw;
    for (Member* member : members_.first(count)) member->leave_seat(!member->is_seated());
    kind_ = &choose_learner(requests_, first.setup().device);
    seating = seat_on_learners(count);
  }
  if (is_new) log_start(first, count);
  return seating.side_by_side;
}

bool try_on_learner(std::span<Member* const> members, FunctionRef<void()> work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    // The other ranks would be in the middle of the work.
    const Member& first = *members[0];
    if (first.collective().is_shared() || !ocl::pass_over_gpu(first.setup().device, error)) throw;
  }
  for (Member* member : members) member->leave_seat(false);
  return false;
}

}  // namespace ramet
