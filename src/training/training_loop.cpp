#include "training/training_loop.h"

#include <algorithm>
#include <future>

#include "common/files.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/thread_governor.h"
#include "training/inner_runs.h"
#include "training/interval.h"

namespace ramet {
namespace {

// Hashing a large dataset takes as long as many rounds on a GPU, so other threads do it meanwhile.
class FingerprintLine {
 public:
  explicit FingerprintLine(const Member& member) : of_parameters_(parameter_fingerprint(member)) {
    constexpr size_t kFewestBytes = size_t{16} << 20;
    const size_t bytes = member.rows().size() * member.rows().data()->layout.record_bytes;
    const bool is_aside =
        bytes >= kFewestBytes && thread_count() > 2 && !member.collective().is_shared();
    const auto threads = static_cast<int>(is_aside ? thread_count() - 2 : thread_count());
    of_data_ = std::async(is_aside ? std::launch::async : std::launch::deferred,
                          [threads, compute = deferred_data_fingerprint(member)] {
                            const ThreadCountScope scope(threads);
                            return compute();
                          });
    if (!is_aside) log_once();
  }

  void log_if_ready() {
    if (of_data_.valid() && of_data_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      log_once();
  }

  void log_once() {
    if (of_data_.valid())
      log(LogLevel::kInfo, "fingerprints: data {:016x}, parameters {:016x}", of_data_.get(),
          of_parameters_);
  }

 private:
  u64 of_parameters_;
  std::future<u64> of_data_;
};

}  // namespace

bool TrainingLoop::run() {
  std::vector<std::vector<Member*>> members;
  for (const Job& job : jobs_) {
    members.push_back(job.members());
    if (job.members()[0]->bounds().empty()) check_interval(*job.members()[0]);
  }
  for (size_t first = 0; first < jobs_.size();) {
    const size_t count = scheduler_.admit(std::span(members).subspan(first));
    const std::span<Job> admitted = jobs_.subspan(first, count);
    const auto break_off = [&](bool has_failed) {
      // Those that are finished need one too, since their models are not handed over.
      for (Job& job : jobs_.first(first + count)) job.break_off(has_failed);
    };
    bool is_done = false;
    try {
      is_done = run_together(admitted) && fit_all_bounds(admitted);
    } catch (const std::exception&) {
      break_off(true);
      throw;
    }
    if (!is_done) {
      break_off(false);
      return false;
    }
    first += count;
    if (first == jobs_.size()) break;
    for (const Job& job : admitted) {
      for (Member* member : job.members()) member->leave_seat(false);
    }
  }
  return true;
}

bool TrainingLoop::fit_all_bounds(std::span<Job> jobs) const {
  try {
    for (const Job& job : jobs) {
      for (Member* member : job.members()) {
        if (member->config().interval == 0 || !member->bounds().empty()) continue;
        member->leave_seat(false);
        member->set_bounds(fit_bounds(
            member->rows(), member->config(), job.kept_rounds_of(*member), member->collective(),
            [&](size_t) { return !progress_ || progress_(job.rounds()); }));
      }
    }
  } catch (const BrokenOff&) {
    return false;
  }
  return true;
}

bool TrainingLoop::run_together(std::span<Job> jobs) {
  Member& first = *jobs[0].members()[0];
  std::optional<FingerprintLine> fingerprints;
  if (jobs_.size() == 1 && jobs[0].members().size() == 1 &&
      first.collective().any(is_logged(LogLevel::kInfo)))
    fingerprints.emplace(first);
  std::vector<Job*> active;
  for (Job& job : jobs) {
    job.start(scheduler_);
    if (!job.is_finished()) active.push_back(&job);
  }
  ThreadGovernor governor;
  while (!active.empty()) {
    std::vector<BatchScheduler::Step> steps;
    for (Job* job : active) job->begin_round(steps);
    governor.run([&] { scheduler_.train_round(steps); });
    size_t most_rounds = 0;
    bool has_new_round = false;
    for (std::span rest(steps); Job * job : active) {
      const size_t rounds_before = job->rounds();
      job->end_round(rest.first(job->members().size()), scheduler_);
      rest = rest.subspan(job->members().size());
      has_new_round |= job->rounds() > rounds_before;
      most_rounds = std::max(most_rounds, job->rounds());
    }
    if (fingerprints) fingerprints->log_if_ready();
    if (has_new_round && first.collective().any(progress_ && !progress_(most_rounds))) return false;
    std::erase_if(active, std::mem_fn(&Job::is_finished));
  }
  if (fingerprints) fingerprints->log_once();
  return true;
}

TrainingResult train_alone(Member& member, const Progress& progress) {
  Job job({&member});
  const bool is_done = TrainingLoop({&job, 1}, progress).run();
  return {is_done ? std::optional(member.model(job.kept_rounds_of(member))) : std::nullopt,
          job.curves()};
}

void write_reports(const LearningCurves& curves, const Model* model, const Config& config) {
  if (!config.metrics_file.empty()) write_file(config.metrics_file, curves.to_csv());
  if (model != nullptr && !config.importance_file.empty())
    write_file(config.importance_file, importance_as_csv(*model));
}

}  // namespace ramet
