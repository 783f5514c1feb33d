#include "metric/survival_metrics.h"

#include <algorithm>
#include <numeric>

#include "objective/risk_sets.h"

namespace ramet {
namespace {

std::vector<double> read_scores(ScoreSource& source, const RowSet& rows, double scale) {
  std::vector<double> scores(rows.data()->rows);
  source.read(scores);
  for (double& score : scores) score *= scale;
  return scores;
}

// A Fenwick tree.
class RunningWeights {
 public:
  explicit RunningWeights(size_t places) : sums_(places + 1) {}

  void add(size_t place, double weight) {
    for (size_t at = place + 1; at < sums_.size(); at += at & -at) sums_[at] += weight;
  }
  double below(size_t place) const {
    double sum = 0;
    for (size_t at = place; at > 0; at &= at - 1) sum += sums_[at];
    return sum;
  }

 private:
  std::vector<double> sums_;
};

struct TimedRow {
  // A row that is censored at the time of an event has outlasted it.
  std::pair<double, bool> end() const { return {time, event == 0}; }

  double time;
  float event;
  float weight;
  size_t number;  // among the rows of all ranks
};

std::vector<TimedRow> latest_first(const RowSet& rows, Collective& collective) {
  const Targets& targets = rows.targets();
  std::vector<TimedRow> timed(rows.size());
  for (size_t rank = 0; rank < rows.size(); ++rank)
    timed[rank] = {targets.labels[rank], targets.event(rank),
                   static_cast<float>(targets.weight(rank)), 0};
  timed = collective.gather_items(std::move(timed));
  for (size_t number = 0; number < timed.size(); ++number) timed[number].number = number;
  std::ranges::stable_sort(timed, std::greater(), &TimedRow::end);
  return timed;
}

double concordance(std::span<const TimedRow> rows, const std::vector<double>& risks) {
  std::vector<double> sorted = risks;
  std::ranges::sort(sorted);
  const auto place_of = [&](const TimedRow& row) -> size_t {
    return std::ranges::lower_bound(sorted, risks[row.number]) - sorted.begin();
  };
  RunningWeights later(rows.size());
  double in_order = 0;
  double pairs = 0;
  for (auto added = rows.begin(); const TimedRow& row : rows) {
    if (row.event == 0) continue;
    for (; added->end() > row.end(); ++added) later.add(place_of(*added), added->weight);
    const size_t place = place_of(row);
    in_order += row.weight * (later.below(place) + later.below(place + 1)) / 2;
    pairs += row.weight * later.below(rows.size());
  }
  return in_order / pairs;
}

}  // namespace

Metric cox_loss(const RowSet& rows, Collective& collective) {
  return {"cox_nloglik", false,
          [rows, sets = std::make_shared<const RiskSets>(rows, collective)](ScoreSource& source,
                                                                            double scale) {
            return [loss = sets->loss(read_scores(source, rows, scale))] {
              return with_plain_nan(loss);
            };
          }};
}

Metric concordance_index(const RowSet& rows, bool scores_are_risks, Collective& collective) {
  const auto timed = std::make_shared<const std::vector<TimedRow>>(latest_first(rows, collective));
  return {"c_index", true, [=, &collective](ScoreSource& source, double) {
            std::vector<double> risks(rows.size());
            rows.gather<double>(read_scores(source, rows, scores_are_risks ? 1 : -1), risks);
            return [index = concordance(*timed, collective.gather_items(std::move(risks)))] {
              return with_plain_nan(index);
            };
          }};
}

}  // namespace ramet
