#include "treelearner/channel_plan.h"

#include <algorithm>

#include "common/error.h"

namespace ramet {
namespace {

constexpr size_t kUsualChannels = 8;
// From here on, quantiles that share a tree are as good as those that each have one, or better.
constexpr size_t kFewestRowsToShare = 20000;

}  // namespace

ChannelPlan::ChannelPlan(const Config& config, const Objective& objective,
                         const SplitSettings& settings, bool has_costs, size_t rows)
    : objective_(objective),
      key_(config.random_key(RandomStream::kChannels, 0)),
      is_monotone_(std::ranges::any_of(settings.features, &FeatureTraits::monotone)),
      are_quantiles_(objective.percentile() != nullptr && objective.label_width() == 1),
      has_vector_leaves_(config.multi_strategy == "multi_output_tree"),
      channels_(objective.outputs()) {
  const char* obstacle = config.linear_tree  ? "linear_tree"
                         : uses_goss(config) ? "GOSS"
                         : has_costs         ? "the costs of CEGB"
                                             : nullptr;
  const bool is_automatic = config.multi_strategy == "auto";
  if (is_automatic)
    has_vector_leaves_ =
        are_quantiles_ && rows >= kFewestRowsToShare && obstacle == nullptr && !is_monotone_;
  has_vector_leaves_ &= objective.outputs() > 1;
  if (!has_vector_leaves_) return;
  if (obstacle != nullptr)
    fail(ErrorKind::kArgument, "multi_strategy=multi_output_tree cannot be used with {}", obstacle);
  const size_t usual = is_automatic ? 1 : kUsualChannels;
  channels_ = std::min<size_t>(channels_, config.max_channels > 0 ? config.max_channels : usual);
}

bool ChannelPlan::keeps_hessians() const {
  return !has_vector_leaves_ || (!objective_.lacks_labels() &&
                                 (channels_ == objective_.outputs() || has_quantile_channel()));
}

std::vector<ChannelTerm> ChannelPlan::terms(size_t round) const {
  const size_t outputs = objective_.outputs();
  std::vector<ChannelTerm> terms(outputs);
  for (u32 output = 0; output < outputs; ++output)
    terms[output] = {output, storable(objective_.gradient_factor(output)), 1};
  if (channels_ == outputs) return terms;
  if (has_quantile_channel()) {
    // The lower and the upper half take turns. The sum of all would be blind to the spread.
    if (round % 2 == 1) std::ranges::reverse(terms);
    for (size_t i = 1; i < outputs; ++i) {
      terms[i].hessian_factor = 0;
      if (2 * i >= outputs) terms[i].gradient_factor = 0;
    }
    return terms;
  }
  const auto draw = [&](const ChannelTerm& term) { return mix(mix(key_, round), term.output); };
  std::ranges::stable_sort(terms, {}, draw);
  // Random signs keep the outputs' gradients from cancelling round after round. A constraint would
  // not know which way they point, though.
  for (ChannelTerm& term : terms) {
    if (!is_monotone_ && draw(term) % 2 == 1) term.gradient_factor = -term.gradient_factor;
  }
  return terms;
}

}  // namespace ramet
