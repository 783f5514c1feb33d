#include "training/batch_scheduler.h"

#include <algorithm>

#include "boosting/round.h"
#include "boosting/seats.h"
#include "common/parallel.h"
#include "common/phase_times.h"

namespace ramet {
namespace {

using Step = BatchScheduler::Step;

// For the members of one learner.
void run_steps(std::span<Step* const> steps) {
  std::vector<Member*> members;
  members.reserve(steps.size());
  for (const Step* step : steps) members.push_back(step->member);
  const std::vector<bool> goes_on = train_round_together(members);
  const auto evaluate = [&] {
    std::vector<Later<std::vector<MetricValue>>> metrics(steps.size());
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i]->evaluates) metrics[i] = members[i]->evaluate();
    }
    for (size_t i = 0; i < steps.size(); ++i) {
      steps[i]->goes_on = goes_on[i];
      if (metrics[i]) steps[i]->metrics = metrics[i]();
    }
  };
  measure_phase("evaluate metrics", [&] {
    if (!try_on_learner(members, evaluate)) evaluate();
  });
}

void run_learners(std::span<Step> steps, bool side_by_side) {
  std::vector<const SerialTreeLearner*> learners;
  std::vector<std::vector<Step*>> groups;
  for (Step& step : steps) {
    const SerialTreeLearner* learner = &step.member->scores().learner();
    const size_t index = std::ranges::find(learners, learner) - learners.begin();
    if (index == learners.size()) {
      learners.push_back(learner);
      groups.emplace_back();
    }
    groups[index].push_back(&step);
  }
  if (side_by_side)
    return run_side_by_side(groups.size(), [&](size_t index) { run_steps(groups[index]); });
  for (const std::vector<Step*>& group : groups) run_steps(group);
}

// Seats as many members as fit, calls work(first, count, side_by_side), moves their scores to the
// host, and goes on with the next.
void in_turns(std::span<Member* const> members, FunctionRef<void(size_t, size_t, bool)> work) {
  for (Member* member : members) member->leave_seat(true);
  for (size_t first = 0; first < members.size();) {
    SeatingPlan plan(members.subspan(first));
    work(first, plan.fitting(), plan.seat(plan.fitting()));
    for (Member* member : members.subspan(first, plan.fitting())) member->leave_seat(true);
    first += plan.fitting();
  }
}

}  // namespace

size_t BatchScheduler::admit(std::span<const std::vector<Member*>> waiting_jobs) {
  const std::vector<Member*>& first_job = waiting_jobs[0];
  side_by_side_ = takes_turns_ = false;
  if (std::ranges::all_of(first_job, &Member::is_seated)) return 1;

  std::vector<Member*> members;
  for (const std::vector<Member*>& job : waiting_jobs)
    members.insert(members.end(), job.begin(), job.end());
  for (Member* member : members) member->leave_seat(true);
  SeatingPlan plan(members);
  if (plan.fitting() < first_job.size()) {
    takes_turns_ = true;
    // So that they have scores for observers to read.
    in_turns(first_job, [](size_t, size_t, bool) {});
    return 1;
  }
  size_t jobs = 0;
  size_t seats = 0;
  while (jobs < waiting_jobs.size() && seats < plan.enough() &&
         seats + waiting_jobs[jobs].size() <= plan.fitting())
    seats += waiting_jobs[jobs++].size();
  side_by_side_ = plan.seat(seats);
  return jobs;
}

void BatchScheduler::train_round(std::span<Step> steps) const {
  if (!takes_turns_) return run_learners(steps, side_by_side_);
  std::vector<Member*> members;
  for (const Step& step : steps) members.push_back(step.member);
  in_turns(members, [&](size_t first, size_t count, bool side_by_side) {
    run_learners(steps.subspan(first, count), side_by_side);
  });
}

std::vector<MetricValue> BatchScheduler::evaluate(Member& member) const {
  std::vector<MetricValue> metrics = member.evaluate()();
  if (takes_turns_) member.leave_seat(true);
  return metrics;
}

}  // namespace ramet
