#include "training/folds.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <unordered_map>

#include "common/error.h"
#include "common/parallel.h"

namespace ramet {
namespace {

constexpr size_t kRowsPerTask = 65536;

// A random permutation of the numbers below `size`, which needs no table: a Feistel network on the
// next even number of bits, applied again until the result is in range.
u64 shuffled(u64 number, u64 size, u64 key) {
  const int half = static_cast<int>(std::bit_width(size - 1) + 1) / 2;
  const u64 mask = (u64{1} << half) - 1;
  do {
    u64 left = number >> half;
    u64 right = number & mask;
    for (u64 step = 0; step < 4; ++step)
      left = std::exchange(right, left ^ (mix(key + step, right) & mask));
    number = left << half | right;
  } while (number >= size);
  return number;
}

// Deals the rows out to *parts*. Fold k holds out part k. In time there is one more part, and fold
// k holds out part k + 1 and trains on those before it.
class Dealer {
 public:
  Dealer(const RowSet& rows, const FoldSettings& settings, Collective& collective)
      : rows_(rows),
        targets_(rows.targets()),
        settings_(settings),
        collective_(collective),
        in_time_(settings.style == "time"),
        parts_(settings.folds + (in_time_ ? 1 : 0)),
        part_of_(rows.size()) {}

  HostBuffer<u16> deal() {
    const std::string& style = settings_.style;
    const bool has_queries = collective_.any(targets_.queries() > 0);
    const bool has_groups = collective_.any(!targets_.fold_groups.empty());
    if (style != "auto" && !in_time_ && (style == "query") != has_queries) {
      fail(ErrorKind::kArgument, "cv_folds={}: the data has {}", style,
           has_queries ? "queries, which must stay whole" : "no queries");
    }
    if (style == "stratified" && has_groups)
      fail(ErrorKind::kArgument,
           "cv_folds=stratified cannot keep the values of cv_group_column together");
    const bool has_one_target = collective_.largest(targets_.label_width) == 1;
    if (style == "stratified" && !has_one_target)
      fail(ErrorKind::kArgument, "cv_folds=stratified needs one target");
    if (has_groups) {
      deal_groups();
    } else if (has_queries) {
      deal_queries();
    } else if (style == "stratified" ||
               (style == "auto" && settings_.has_classes && has_one_target)) {
      deal_by_label();
    } else {
      deal_rows();
    }
    return std::move(part_of_);
  }

 private:
  size_t require_enough(size_t count, std::string_view things) const {
    if (count < parts_)
      fail(ErrorKind::kArgument, "nfold={}: there are only {} {}", settings_.folds, count, things);
    return count;
  }
  bool is_in_order() const { return in_time_ || !settings_.shuffles; }
  u16 part_of(u64 number, u64 count) const {
    return is_in_order() ? number * parts_ / count
                         : shuffled(number, count, settings_.key) % parts_;
  }

  void deal_rows() {
    const size_t count = require_enough(collective_.total(rows_.size()), "rows");
    parallel_ranges(rows_.size(), kRowsPerTask, [&](size_t begin, size_t end) {
      for (size_t rank = begin; rank < end; ++rank)
        part_of_[rank] = part_of(rows_.first_rank() + rank, count);
    });
  }

  void deal_queries() {
    const size_t count = require_enough(collective_.total(targets_.queries()), "queries");
    const size_t first = collective_.total_before(targets_.queries());
    for (size_t query = 0; query < targets_.queries(); ++query)
      std::fill_n(&part_of_[targets_.query_starts[query]], targets_.query_size(query),
                  part_of(first + query, count));
  }

  // Of all ranks, sorted.
  std::vector<double> distinct_labels() const {
    const auto keep_distinct = [](std::vector<double>& values) {
      std::ranges::sort(values);
      values.erase(std::unique(values.begin(), values.end()), values.end());
    };
    PerWorker<std::vector<double>> parts;
    parallel_ranges(rows_.size(), kRowsPerTask, [&](size_t begin, size_t end) {
      // Most labels are classes, and the first few rows have them all.
      constexpr size_t kSearched = 16;
      std::vector<double>& found = parts.local();
      for (const double label : std::span(targets_.labels).subspan(begin, end - begin)) {
        if (std::ranges::count(std::span(found).first(std::min(found.size(), kSearched)), label) ==
            0)
          found.push_back(label);
      }
    });
    std::vector<double> labels;
    parts.for_each([&](const std::vector<double>& found) {
      labels.insert(labels.end(), found.begin(), found.end());
    });
    keep_distinct(labels);
    labels = collective_.gather_items(std::move(labels));
    keep_distinct(labels);
    return labels;
  }

  // As if the rows were sorted by label, shuffled within each label, and dealt in turn.
  void deal_by_label() {
    require_enough(collective_.total(rows_.size()), "rows");
    if (targets_.labels.size() != rows_.size())
      fail(ErrorKind::kArgument, "the dataset has no labels");
    const std::vector<double> labels = distinct_labels();
    const auto label_of = [&](size_t rank) {
      return std::ranges::lower_bound(labels, targets_.labels[rank]) - labels.begin();
    };
    // Each task needs to know how many rows of each label come before its own.
    const size_t step = std::max(kRowsPerTask, 64 * labels.size());
    std::vector before(ceil_div(rows_.size(), step), std::vector<u64>(labels.size()));
    parallel_ranges(rows_.size(), step, [&](size_t begin, size_t end) {
      for (size_t rank = begin; rank < end; ++rank) ++before[begin / step][label_of(rank)];
    });
    std::vector<u64> own(labels.size());
    for (std::vector<u64>& counts : before) {
      for (size_t label = 0; label < labels.size(); ++label)
        own[label] += std::exchange(counts[label], own[label]);
    }
    std::vector<u64> on_lower_ranks(labels.size());
    std::vector<u64> totals(labels.size());
    const std::vector<u64> of_ranks = collective_.gather_items(own);
    for (size_t i = 0; i < of_ranks.size(); ++i) {
      totals[i % labels.size()] += of_ranks[i];
      if (i / labels.size() < collective_.rank()) on_lower_ranks[i % labels.size()] += of_ranks[i];
    }
    std::vector<u64> starts(labels.size());
    std::exclusive_scan(totals.begin(), totals.end(), starts.begin(), u64{0});

    parallel_ranges(rows_.size(), step, [&](size_t begin, size_t end) {
      for (size_t rank = begin; rank < end; ++rank) {
        const size_t label = label_of(rank);
        u64 place = on_lower_ranks[label] + before[begin / step][label]++;
        if (settings_.shuffles) place = shuffled(place, totals[label], mix(settings_.key, label));
        part_of_[rank] = (starts[label] + place) % parts_;
      }
    });
  }

  struct Group {
    u64 id;
    u64 rows;
    u64 first_row;
    u64 last_row;
  };

  // Of all ranks, in order of their first rows.
  std::vector<Group> find_groups() const {
    std::vector<Group> groups;
    std::unordered_map<u64, size_t> places;
    const auto add = [&](const Group& more) {
      const auto [place, is_new] = places.try_emplace(more.id, groups.size());
      if (is_new) return groups.push_back(more);
      groups[place->second].rows += more.rows;
      groups[place->second].last_row = more.last_row;
    };
    for (u64 row = rows_.first_rank(); const u64 id : targets_.fold_groups) {
      add({id, 1, row, row});
      ++row;
    }
    places.clear();
    std::ranges::for_each(collective_.gather_items(std::exchange(groups, {})), add);
    return groups;
  }

  void deal_groups() {
    std::vector<Group> groups = find_groups();
    require_enough(groups.size(), "values of cv_group_column");
    std::unordered_map<u64, u16> parts;
    if (is_in_order()) {
      for (const Group& group : groups) {
        if (in_time_ && group.last_row - group.first_row >= group.rows)
          fail(ErrorKind::kData,
               "cv_folds=time: the rows of each value of cv_group_column must lie together");
        parts.emplace(group.id, part_of(parts.size(), groups.size()));
      }
    } else {
      // The largest first, each to the part that has the fewest rows so far.
      std::ranges::sort(groups, std::greater(), [&](const Group& group) {
        return std::pair(group.rows, mix(settings_.key, group.first_row));
      });
      std::vector<u64> sizes(parts_);
      for (const Group& group : groups) {
        const auto smallest = std::ranges::min_element(sizes);
        *smallest += group.rows;
        parts.emplace(group.id, smallest - sizes.begin());
      }
    }
    for (size_t rank = 0; rank < rows_.size(); ++rank)
      part_of_[rank] = parts.at(targets_.fold_groups[rank]);
    for (size_t query = 0; query < targets_.queries(); ++query) {
      const auto ids = std::span(targets_.fold_groups)
                           .subspan(targets_.query_starts[query], targets_.query_size(query));
      if (std::ranges::adjacent_find(ids, std::not_equal_to()) != ids.end())
        fail(ErrorKind::kData, "{}: this query has several values of cv_group_column",
             targets_.locate_label(targets_.query_starts[query], 0));
    }
  }

  const RowSet& rows_;
  const Targets& targets_;
  const FoldSettings& settings_;
  Collective& collective_;
  bool in_time_;
  size_t parts_;
  HostBuffer<u16> part_of_;
};

template <typename IsWanted>
std::vector<u32> rows_in_parts(const RowSet& rows, std::span<const u16> part_of,
                               const IsWanted& is_wanted) {
  std::vector<u32> list(std::ranges::count_if(part_of, is_wanted) + 1);
  size_t count = 0;
  // A branch would be mispredicted all the time.
  for (size_t rank = 0; rank < part_of.size(); ++rank) {
    list[count] = rows[rank];
    count += is_wanted(part_of[rank]) ? 1 : 0;
  }
  list.pop_back();
  return list;
}

}  // namespace

std::vector<Fold> make_folds(const RowSet& rows, const FoldSettings& settings,
                             Collective& collective, size_t most) {
  const HostBuffer<u16> part_of = Dealer(rows, settings, collective).deal();
  const bool in_time = settings.style == "time";
  std::vector<Fold> folds(std::min(settings.folds, most), {rows, rows});
  const auto make_set = [&](size_t index) {
    Fold& fold = folds[index % folds.size()];
    const size_t own = settings.folds - folds.size() + index % folds.size() + (in_time ? 1 : 0);
    const auto set_of = [&](const auto& is_wanted) {
      return RowSet(rows.data(), rows_in_parts(rows, part_of, is_wanted), collective);
    };
    if (index >= folds.size()) {
      fold.held_out = set_of([=](u16 part) { return part == own; });
    } else if (in_time) {
      fold.training = set_of([=](u16 part) { return part < own; });
    } else {
      fold.training = set_of([=](u16 part) { return part != own; });
    }
  };
  // Ranks must make their sets in the same order.
  if (collective.is_shared()) {
    for (size_t index = 0; index < 2 * folds.size(); ++index) make_set(index);
  } else {
    parallel_for(2 * folds.size(), make_set);
  }
  return folds;
}

}  // namespace ramet
