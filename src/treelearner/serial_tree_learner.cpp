#include "treelearner/serial_tree_learner.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/parallel.h"
#include "common/phase_times.h"
#include "objective/ranking_objective.h"

namespace ramet {
namespace {

// Rules by gradient have more fields, but those of one round's key are the same.
bool is_same_rule(const std::optional<SampleRule>& a, const std::optional<SampleRule>& b) {
  if (!a || !b) return !a && !b;
  return a->key == b->key && a->kind == b->kind && a->positive_odds == b->positive_odds &&
         a->negative_odds == b->negative_odds;
}

}  // namespace

SerialTreeLearner::SerialTreeLearner(const LearnerContext& context)
    : data_(context.seats[0].grower->rows().data()),
      outputs_(context.seats[0].grower->outputs()),
      channels_(context.seats[0].grower->channels()),
      trees_(context.seats[0].grower->trees()),
      collective_(context.collective),
      screening_(*data_, collective_),
      samples_(context.plan.workspaces) {}

void SerialTreeLearner::start_round(std::vector<RoundMember> members) {
  members_ = std::move(members);
  // A sample by gradient does not outlast the gradients.
  for (Sample& sample : samples_) {
    if (sample.rule && sample.rule->kind == kByGradient) sample = {};
  }
}

void SerialTreeLearner::build_channels() {
  std::vector<ChannelTerm> terms;
  for (const RoundMember& member : members_)
    std::ranges::copy(member.grower->channel_plan().terms(member.round), std::back_inserter(terms));
  std::vector<GradientCensus> census = fill_channels(terms);
  collective_.sum_records(std::span(census));
  output_scales_.resize(census.size());
  std::ranges::transform(census, output_scales_.begin(), std::mem_fn(&GradientCensus::scale));
}

void SerialTreeLearner::sample_rows(std::span<const std::optional<SampleRule>> rules) {
  std::vector<SampleChange> changes;
  for (size_t member = 0; member < rules.size(); ++member) {
    Sample& sample = samples_[member];
    if (sample.seat == members_[member].seat && is_same_rule(sample.rule, rules[member])) continue;
    sample = {members_[member].seat, rules[member]};
    changes.push_back({member, rules[member]});
  }
  if (!changes.empty()) change_samples(changes);
}

GrowthPlan SerialTreeLearner::agreed(GrowthPlan plan) const {
  // The narrowest batches, the fewest slots and the least speculation.
  std::array<i64, 3> most{-static_cast<i64>(std::min<size_t>(plan.batch_width, INT64_MAX)),
                          -static_cast<i64>(plan.histogram_slots),
                          std::bit_cast<i64>(plan.assumed_splits_per_node)};
  collective_.maximum(most);
  return {static_cast<size_t>(-most[0]), static_cast<size_t>(-most[1]),
          std::bit_cast<double>(most[2])};
}

void SerialTreeLearner::prepare_trees(std::span<const u64> first_indices) {
  std::vector<GradientCensus> census = take_census();
  tasks_.resize(census.size());
  const auto part_of = [&](auto& all, size_t member) {
    return std::span(all).subspan(member * channels_, channels_);
  };
  std::vector<RoundingRule> roundings;
  for (size_t member = 0; member < members_.size(); ++member) {
    members_[member].grower->prepare_tasks(first_indices[member], part_of(census, member),
                                           part_of(tasks_, member), roundings);
  }
  if (!roundings.empty()) round_gradients(roundings);
  // With several ranks, a round has one member.
  const TreeGrower& first = *members_[0].grower;
  is_screening_ = channels_ == trees_ && screening_.start_round(first.split_settings(),
                                                                first.settings().feature_screening);
  const std::vector<GrowthPlan> plans = start_trees(tasks_);
  if (is_screening_) screening_.start_trees(tasks_);
  size_t slots = 0;
  for (size_t member = 0; member < members_.size(); ++member) {
    TreeGrower& grower = *members_[member].grower;
    grower.start_trees(agreed(plans[member]), part_of(tasks_, member));
    Batch& batch = grower.batch();
    batch.member = member;
    batch.first_tree = member * channels_;
    batch.first_slot = std::exchange(slots, slots + plans[member].histogram_slots);
  }
}

void SerialTreeLearner::charge_lazy_costs(std::span<Batch* const> batches) {
  for (const Batch* batch : batches) {
    TreeGrower& grower = *members_[batch->member].grower;
    const Payments* payments = grower.policy().lazy_payments();
    if (payments == nullptr) continue;
    std::vector<i64> unpaid = count_unpaid(*batch, *payments);
    collective_.sum(unpaid);
    grower.charge(unpaid);
  }
}

void SerialTreeLearner::find_splits(std::span<Batch* const> batches) {
  if (is_screening_) {
    measure_phase("bound gains", [&] { collect_bounds(*batches[0]); });
    screening_.find_splits(*batches[0], [&](std::span<const FeatureJob> jobs, size_t words) {
      return measure_phase("pack features", [&] { return pack_features(jobs, words); });
    });
    return;
  }
  charge_lazy_costs(batches);
  collect_splits(batches);
  if (channels_ == trees_) return;
  for (const Batch* batch : batches) members_[batch->member].grower->list_sides();
  sum_sides(batches);
}

std::vector<std::vector<Tree>> SerialTreeLearner::grow_trees(std::span<const u64> first_indices) {
  measure_phase("scale and sum gradients", [&] { prepare_trees(first_indices); });
  std::vector<Batch*> batches;
  for (const RoundMember& member : members_) batches.push_back(&member.grower->batch());
  for (;;) {
    measure_phase("plan batches", [&] {
      run_side_by_side(batches.size(), [&](size_t i) {
        if (!members_[batches[i]->member].grower->advance()) batches[i] = nullptr;
      });
    });
    std::erase(batches, nullptr);
    if (batches.empty()) break;
    if (is_screening_) screening_.prepare(*batches[0]);
    measure_phase("partition and build histograms", [&] { submit(batches); });
    measure_phase("find splits", [&] { find_splits(batches); });
  }
  std::vector<std::vector<Tree>> grown;
  grown.reserve(members_.size());
  for (const RoundMember& member : members_) grown.push_back(member.grower->finish_trees());
  return grown;
}

std::vector<Moments> SerialTreeLearner::moments_by_position(size_t member) {
  GradientCensus census = take_census()[member];
  collective_.sum_records(std::span(&census, 1));
  const FixedScale scale = census.scale();
  const size_t positions =
      members_[member].grower->objective()->ranking()->position_biases().size();
  std::vector<Sums> totals = sum_by_position(member, positions, scale);
  collective_.sum_records(std::span(totals));
  std::vector<Moments> moments;
  moments.reserve(positions);
  for (const Sums& sums : totals) moments.push_back(moments_of(sums, unit_of(scale)));
  return moments;
}

std::vector<Moments> SerialTreeLearner::sum_outputs(size_t member, const Tree& tree) {
  const auto scales = std::span(output_scales_).subspan(member * outputs_, outputs_);
  std::vector<Sums> sums = leaf_sums(member, tree, 0)->sum_outputs(scales);
  collective_.sum_records(std::span(sums));
  std::vector<Moments> moments(sums.size());
  for (size_t i = 0; i < sums.size(); ++i)
    moments[i] = moments_of(sums[i], unit_of(scales[i % outputs_]));
  return moments;
}

std::unique_ptr<LeafSums> SerialTreeLearner::leaf_sums(size_t member, const Tree& tree,
                                                       size_t output) {
  const TreeUpdate update{&tree, 0};
  GrownTree grown{{*data_, {&update, 1}}, std::vector<std::vector<RowRegion>>(tree.leaves.size())};
  std::vector<i32> below;
  for (const RowRegion& region : members_[member].grower->grown_regions()) {
    if (region.tree == output || has_vector_leaves()) below = {region.entry};
    while (!below.empty()) {
      const i32 at = below.back();
      below.pop_back();
      if (at < 0) {
        grown.regions_by_leaf[~at].push_back(region);
      } else {
        below.insert(below.end(), {tree.nodes[at].left, tree.nodes[at].right});
      }
    }
  }
  return make_leaf_sums(member, output, std::move(grown));
}

}  // namespace ramet
