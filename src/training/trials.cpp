#include "training/trials.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "math/elementary.h"

namespace ramet {
namespace {

constexpr size_t kFirstGeneration = 8;
constexpr size_t kLargestGeneration = 32;

double uniform(u64 key, u64 item) { return static_cast<double>(mix(key, item) >> 11) * 0x1p-53; }

}  // namespace

Trials::Trials(const SearchSpace& space, const Config& config, std::string metric,
               bool higher_is_better)
    : space_(space),
      wanted_(config.trials),
      key_(config.random_key(RandomStream::kSearch, 0)),
      metric_(std::move(metric)),
      higher_is_better_(higher_is_better) {
  // So that the winner is never worse than no search at all.
  if (space.is_built_in()) untuned_ = {space.point_of(config), space.settings_of(config), {}};
}

double Trials::loss_of(double value) const {
  return std::isnan(value) ? HUGE_VAL : higher_is_better_ ? -value : value;
}

const Trial* Trials::best() const {
  const Trial* best = nullptr;
  double least_loss = 0;
  for (const Trial& trial : trials_) {
    if (!trial.result || (best != nullptr && loss_of(trial.result->value) >= least_loss)) continue;
    best = &trial;
    least_loss = loss_of(trial.result->value);
  }
  return best;
}

// A Latin hypercube: each parameter's range is cut into a stretch for each trial of the generation.
std::vector<double> Trials::random_point(size_t trial, size_t generation_size) const {
  const size_t first = trial / generation_size * generation_size;
  std::vector<double> point;
  for (size_t dimension = 0; dimension < space_.size(); ++dimension) {
    const u64 key = mix(key_, dimension);
    double stretch = 0;
    for (size_t other = first; other < first + generation_size; ++other)
      stretch += mix(key, other) < mix(key, trial) ? 1 : 0;
    point.push_back((stretch + uniform(~key, trial)) / static_cast<double>(generation_size));
  }
  return point;
}

std::vector<double> Trials::point_near(const Trial& parent, size_t trial) const {
  // The steps shrink as the search learns more.
  const double widest_step = larger(0.15, 1.4 / sqrt(static_cast<double>(trial)));
  std::vector<double> point = parent.point;
  for (size_t dimension = 0; dimension < point.size(); ++dimension) {
    const u64 key = mix(mix(key_, dimension), trial);
    const double place = point[dimension] + widest_step * (uniform(key, 0) - uniform(key, 1));
    point[dimension] = 1 - fabs(1 - fabs(place));  // reflected at both ends
  }
  return point;
}

std::span<Trial> Trials::add_generation() {
  // So many of a later generation try anything; the others vary one of the best trials so far.
  constexpr size_t kOneInSoManyExplores = 3;
  const size_t first = trials_.size();
  const size_t size = std::clamp(first, kFirstGeneration, kLargestGeneration);
  std::vector<Trial> parents = trials_;
  std::ranges::stable_sort(parents, {},
                           [&](const Trial& trial) { return loss_of(trial.result.value().value); });
  parents.resize(std::min(first, 2 + first / 16));
  for (size_t trial = first; trial < std::min(wanted_, first + size); ++trial) {
    std::vector<double> point =
        parents.empty() || trial % kOneInSoManyExplores == 0
            ? random_point(trial, size)
            : point_near(parents[mix(~key_, trial) % parents.size()], trial);
    Settings settings = space_.settings_at(point);
    trials_.push_back(trial == 0 && untuned_ ? *untuned_
                                             : Trial{std::move(point), std::move(settings), {}});
  }
  return std::span(trials_).subspan(first);
}

std::string Trials::to_csv() const {
  std::string text = fmt::format("trial,state,rounds,{}", metric_);
  for (const Setting& setting : trials_[0].settings) text += "," + setting.key;
  for (size_t number = 0; number < trials_.size(); ++number) {
    const auto& [point, settings, result] = trials_[number];
    if (!result) continue;
    text +=
        fmt::format("\n{},{},{},{}", number + 1, result->is_dropped != 0 ? "dropped" : "complete",
                    result->rounds, result->value);
    for (const Setting& setting : settings)
      text += "," + (parse_number<double>(setting.value) ? setting.value : csv_cell(setting.value));
  }
  return text + "\n";
}

bool is_hopeless(std::span<const double> least_losses, size_t most_rounds, double best_loss) {
  constexpr size_t kFewestRounds = 16;
  const size_t rounds = least_losses.size();
  if (rounds < kFewestRounds || rounds >= most_rounds) return false;
  const double now = least_losses.back();
  const double last_gain = least_losses[rounds / 2 - 1] - now;
  const double gain_before = least_losses[rounds / 4 - 1] - least_losses[rounds / 2 - 1];
  // Once each doubling of the rounds gains less than the one before, it stays so. Until then the
  // curve may still be a straight line, as it is under a low learning rate.
  const double left = static_cast<double>(most_rounds) / static_cast<double>(rounds);
  const double such_gains =
      last_gain < gain_before ? portable_log(left) / portable_log(2) : 2 * (left - 1);
  return now - such_gains * last_gain > best_loss;
}

}  // namespace ramet
