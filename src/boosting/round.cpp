#include "boosting/round.h"

#include <algorithm>
#include <numeric>

#include "boosting/seats.h"
#include "boosting/vector_leaves.h"
#include "common/error.h"
#include "common/phase_times.h"
#include "objective/ranking_objective.h"

namespace ramet {

// One member's side of a round in progress.
class RoundDraft {
 public:
  // Takes DART's dropped trees out of the training scores. `place` is among the learner's members.
  RoundDraft(Member& member, size_t place)
      : member_(member), setup_(*member.setup_), ensemble_(member.ensemble_), place_(place) {
    if (setup_.objective->is_custom() && !member.custom_gradients_ && member.rows().size() > 0)
      fail(ErrorKind::kArgument, "objective=custom needs gradients, which only the C API can give");
    round_.position_biases.assign(member.position_biases().begin(), member.position_biases().end());
    round_.dropout = setup_.dropout.plan(member.rounds(), ensemble_.dart().weights);
    round_.trees.reserve(copies() * setup_.outputs());
    scores().add_to_training(ensemble_.dropped_trees(round_.dropout, ensemble_.dart(), -1));
  }

  RoundMember as_round_member() const {
    return {&setup_.grower, scores().seat(), member_.rounds()};
  }
  size_t copies() const { return setup_.grower.settings().parallel_trees; }
  bool has_custom_gradients() const { return setup_.objective->is_custom(); }

  // After the learner has computed those that it can.
  void complete_gradients() {
    if (member_.custom_gradients_ && has_custom_gradients())
      learner().write_gradients(place_, member_.custom_gradients_);
    if (round_.position_biases.empty()) return;
    setup_.objective->ranking()->update_position_biases(
        learner().moments_by_position(place_), setup_.config.learning_rate,
        setup_.config.lambdarank_position_bias_regularization);
  }

  std::optional<SampleRule> sample_rule(size_t copy) {
    if (copy == 0 || !setup_.sampler.samples_by_gradient())
      sample_ = setup_.sampler.rule_for(member_.rounds(), copy, learner(), place_);
    return sample_;
  }

  u64 first_tree_index(size_t copy) const {
    return ensemble_.header().trees.size() +
           (member_.rounds() * copies() + copy) * setup_.outputs();
  }

  // Gives grown trees their final values. Returns those that the learner should add to the scores.
  std::vector<TreeUpdate> take_trees(std::vector<Tree> trees, size_t copy) {
    if (setup_.grower.channel_plan().has_quantile_channel()) {
      trees.resize(setup_.outputs(), Tree(trees[0]));
    } else if (setup_.grower.has_vector_leaves()) {
      trees = trees_of_outputs(trees[0], learner().sum_outputs(place_, trees[0]),
                               setup_.grower.split_settings());
    }
    setup_.fitter.fit(learner(), place_, trees, first_tree_index(0) == 0);
    for (size_t output = 0; output < trees.size(); ++output) {
      Tree& tree = round_.trees.emplace_back(std::move(trees[output]));
      shrink(tree);
      const double initial_score = ensemble_.initial_scores()[output];
      const bool holds_initial_score = setup_.is_forest || (member_.rounds() == 0 && copy == 0);
      if (holds_initial_score && initial_score != 0) tree.add_bias(initial_score);
    }
    if (!learner_adds_trees()) return {};
    return updates_for(std::span(round_.trees).last(trees.size()), setup_.outputs());
  }

  // Returns whether the member can go on.
  bool finish() {
    const bool has_split =
        std::ranges::any_of(round_.trees, [](const Tree& tree) { return !tree.nodes.empty(); });
    // A round's draws follow from its number, so one without a split is kept, or the next would
    // repeat it.
    const bool goes_on =
        has_split || (setup_.sampler.varies_trees() && !setup_.data().features().empty());
    if (goes_on || member_.rounds() == 0) {
      member_.add_round(std::move(round_), learner_adds_trees());
    } else {
      scores().add_to_training(ensemble_.dropped_trees(round_.dropout, ensemble_.dart(), 1));
    }
    member_.custom_gradients_ = nullptr;
    return goes_on;
  }

 private:
  MemberScores& scores() const { return member_.scores(); }
  SerialTreeLearner& learner() const { return scores().learner(); }

  // It knows the rows of their leaves, but nothing of the initial scores.
  bool learner_adds_trees() const { return !setup_.is_forest && member_.rounds() > 0; }

  void shrink(Tree& tree) const {
    if (tree.nodes.empty()) {
      tree.leaves[0].value = 0;
      if (setup_.fitter.fits_linear_leaves()) tree.linear.resize(1);
      return;
    }
    if (setup_.is_forest) return;
    tree.scale(round_.dropout.learning_rate / static_cast<double>(copies()));
    limit_steps(setup_.largest_step, tree);
  }

  Member& member_;
  MemberSetup& setup_;
  const Ensemble& ensemble_;
  size_t place_;
  Ensemble::Round round_;
  std::optional<SampleRule> sample_;
};

namespace {

template <typename Step>
auto for_each_draft(std::span<RoundDraft> drafts, const Step& step) {
  std::vector<decltype(step(drafts[0]))> results;
  results.reserve(drafts.size());
  for (RoundDraft& draft : drafts) results.push_back(step(draft));
  return results;
}

void grow_copy(SerialTreeLearner& learner, std::span<RoundDraft> drafts, size_t copy) {
  measure_phase("sample rows", [&] {
    learner.sample_rows(
        for_each_draft(drafts, [&](RoundDraft& draft) { return draft.sample_rule(copy); }));
  });
  std::vector<std::vector<Tree>> trees = learner.grow_trees(
      for_each_draft(drafts, [&](RoundDraft& draft) { return draft.first_tree_index(copy); }));
  auto next = trees.begin();
  const auto updates = measure_phase("fit leaves", [&] {
    return for_each_draft(
        drafts, [&](RoundDraft& draft) { return draft.take_trees(std::move(*next++), copy); });
  });
  measure_phase("update scores", [&] { learner.add_grown_trees(updates); });
}

// For members of one kernel variant, each of which has a workspace.
std::vector<bool> take_turn(SerialTreeLearner& learner, std::span<Member* const> members) {
  std::vector<RoundDraft> drafts;
  drafts.reserve(members.size());
  for (Member* member : members) drafts.emplace_back(*member, drafts.size());
  learner.start_round(for_each_draft(drafts, std::mem_fn(&RoundDraft::as_round_member)));
  measure_phase("compute gradients", [&] {
    if (!drafts[0].has_custom_gradients()) learner.compute_gradients();
    std::ranges::for_each(drafts, &RoundDraft::complete_gradients);
    if (members[0]->setup().grower.has_vector_leaves()) learner.build_channels();
  });
  for (size_t copy = 0; copy < drafts[0].copies(); ++copy) grow_copy(learner, drafts, copy);
  return measure_phase("update scores",
                       [&] { return for_each_draft(drafts, std::mem_fn(&RoundDraft::finish)); });
}

std::vector<bool> take_turns(std::span<Member* const> members) {
  SerialTreeLearner& learner = members[0]->scores().learner();
  const auto variant_of = [&](size_t index) {
    return members[index]->setup().grower.kernel_variant();
  };
  std::vector<size_t> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, variant_of);

  std::vector<bool> goes_on(members.size());
  for (size_t first = 0; first < order.size();) {
    std::vector<Member*> turn;
    while (first + turn.size() < order.size() && turn.size() < learner.workspaces() &&
           variant_of(order[first + turn.size()]) == variant_of(order[first]))
      turn.push_back(members[order[first + turn.size()]]);
    for (const bool result : take_turn(learner, turn)) goes_on[order[first++]] = result;
  }
  return goes_on;
}

}  // namespace

std::vector<bool> train_round_together(std::span<Member* const> members) {
  std::vector<size_t> rounds;
  std::vector<std::vector<double>> biases;
  for (Member* member : members) {
    rounds.push_back(member->rounds());
    biases.emplace_back(member->position_biases().begin(), member->position_biases().end());
  }
  std::vector<bool> goes_on;
  if (try_on_learner(members, [&] { goes_on = take_turns(members); })) return goes_on;
  for (size_t i = 0; i < members.size(); ++i) {
    const bool was_finished = members[i]->rounds() > rounds[i];
    if (!was_finished) members[i]->restart_round(biases[i]);
    goes_on.push_back(was_finished || take_turns(members.subspan(i, 1))[0]);
  }
  return goes_on;
}

}  // namespace ramet
