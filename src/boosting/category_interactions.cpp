#include "boosting/category_interactions.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "common/parallel.h"

namespace ramet {
namespace {

constexpr size_t kGroups = 4;

// All rows of some of the categories, from all ranks.
struct Sample {
  Sample(const Dataset& data, size_t feature, std::span<const WeightedValue> all_responses, u64 key,
         Collective& collective) {
    constexpr double kMostRows = 5e4;
    constexpr double kMostCells = 1e7;
    const size_t features = data.features().size();
    const u64 odds = odds_of(smaller(kMostRows, kMostCells / static_cast<double>(features)) /
                             static_cast<double>(collective.total(data.rows)));
    for (u32 row = 0; row < data.rows; ++row) {
      const u32 category = read_bin(data.bin_rows(), data.layout.places[feature], row);
      if (category == 0 || all_responses[row].weight <= 0 || !is_drawn(key, category, odds))
        continue;
      categories.push_back(category);
      responses.push_back(all_responses[row]);
      for (size_t other = 0; other < features; ++other) {
        const FeaturePlace& place = data.layout.places[other];
        const u32 bin = read_bin(data.bin_rows(), place, row);
        // Bins of numbers are quantiles, so their groups are about quartiles.
        groups.push_back(data.features()[other].mapper.is_categorical()
                             ? bin % kGroups
                             : bin * kGroups / place.bins);
      }
    }
    categories = collective.gather_items(std::move(categories));
    responses = collective.gather_items(std::move(responses));
    groups = collective.gather_items(std::move(groups));
  }

  std::vector<u16> categories;
  std::vector<WeightedValue> responses;
  std::vector<u8> groups;  // for each row, of each feature
};

// The rows of one category in one group.
struct Cell {
  void add(WeightedValue response) {
    const double change = response.value - mean;
    weight += response.weight;
    mean += change * response.weight / weight;
    squares += response.weight * change * (response.value - mean);
  }

  double weight = 0;
  double mean = 0;
  double squares = 0;  // around the mean
};

using Cells = std::vector<std::array<Cell, kGroups>>;

// Takes the effects of category and group out of the means, in turn, until little of them is left.
void remove_main_effects(Cells& table) {
  constexpr int kSweeps = 8;
  const auto center = [](const auto& for_each_cell) {
    Cell all;
    for_each_cell([&](const Cell& cell) {
      if (cell.weight > 0) all.add({cell.mean, cell.weight});
    });
    for_each_cell([&](Cell& cell) { cell.mean -= all.mean; });
  };
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (auto& cells : table)
      center([&](const auto& visit) { std::ranges::for_each(cells, visit); });
    for (size_t group = 0; group < kGroups; ++group) {
      center([&](const auto& visit) {
        for (auto& cells : table) visit(cells[group]);
      });
    }
  }
}

bool interacts(Cells table, size_t rows) {
  // Labels are far from normal, so chance alone gives variance ratios well above 1.
  constexpr double kLeastRatio = 2;
  constexpr double kLeastDeviations = 6;
  const auto is_filled = [](const Cell& cell) { return cell.weight > 0; };
  std::erase_if(table, [&](const auto& cells) { return std::ranges::none_of(cells, is_filled); });
  remove_main_effects(table);
  double between = 0;
  double within = 0;
  double filled = 0;
  for (const auto& cells : table) {
    filled += static_cast<double>(std::ranges::count_if(cells, is_filled));
    for (const Cell& cell : cells) {
      between += cell.weight * cell.mean * cell.mean;
      within += cell.squares;
    }
  }
  const double freedom = filled - static_cast<double>(table.size() + kGroups - 1);
  const double spare = static_cast<double>(rows) - filled;
  if (freedom <= 0 || spare <= 0) return false;
  const double least = larger(kLeastRatio, 1 + kLeastDeviations * sqrt(2 / freedom + 2 / spare));
  return between / freedom > least * within / spare;
}

}  // namespace

bool has_interactions(const Dataset& data, size_t feature, std::span<const WeightedValue> responses,
                      u64 key, Collective& collective) {
  const Sample sample(data, feature, responses, key, collective);
  const size_t features = data.features().size();
  std::atomic<bool> found = false;
  parallel_for(features, [&](size_t other) {
    if (other == feature || found) return;
    Cells table(data.layout.places[feature].bins);
    for (size_t row = 0; row < sample.categories.size(); ++row)
      table[sample.categories[row]][sample.groups[row * features + other]].add(
          sample.responses[row]);
    if (interacts(std::move(table), sample.categories.size())) found = true;
  });
  return found;
}

}  // namespace ramet
