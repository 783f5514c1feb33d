#include "presets/feature_maker.h"

#include "presets/category_features.h"

namespace ramet {
namespace {

// With more categories than this, trees do better on their label means alone.
constexpr u32 kMostSplitCategories = 32;
// A number with no more values than this, such as a month, can be crossed like a category.
constexpr u32 kMostCrossedBins = 64;

// So that the features of a long table still fit in memory.
size_t affordable(size_t wanted, size_t least, size_t bytes_each, size_t rows) {
  constexpr size_t kBytes = size_t{1} << 31;
  return std::clamp(kBytes / (bytes_each * rows), least, wanted);
}

// Each bin's middle, as a step function of the feature. Training has only the bins, and prediction
// must compute from the very same numbers.
Derivation bin_middles(const BinnedFeature& feature, bool standardizes) {
  const BinMapper& mapper = feature.mapper;
  Derivation steps{.kind = kSteps,
                   .first = feature.index,
                   .keys = {mapper.bounds().begin(), mapper.bounds().end() - 1}};
  constexpr double kLargest = 1e100;
  double lower = mapper.lowest();
  for (const double bound : mapper.bounds()) {
    const double upper = std::min(bound, mapper.highest());
    steps.values.push_back(flush_tiny(std::clamp(lower, -kLargest, kLargest) / 2 +
                                      std::clamp(upper, -kLargest, kLargest) / 2));
    lower = upper;
  }
  if (mapper.missing_type() != MissingType::kNaN) steps.fallback = steps.values[mapper.bin_of(0)];
  // The bins are quantiles, so this is the range of the middle half of the rows.
  const double spread =
      steps.values[steps.values.size() * 3 / 4] - steps.values[steps.values.size() / 4];
  if (standardizes && spread > 0) {
    for (double& value : steps.values) value /= spread;
    if (steps.fallback) *steps.fallback /= spread;
  }
  return steps;
}

// Whether two numbers seem to be in one unit, so that their plain difference means something.
bool have_like_ranges(const BinMapper& first, const BinMapper& second) {
  const double one = first.highest() - first.lowest();
  const double other = second.highest() - second.lowest();
  return one < 3 * other && other < 3 * one;
}

}  // namespace

FeatureMaker::FeatureMaker(std::shared_ptr<const Dataset> data, const Config& config,
                           Collective& collective)
    : data_(std::move(data)),
      config_(config),
      collective_(collective),
      objective_(make_objective(ObjectiveSettings(config), RowSet(data_), collective)),
      common_{data_->binning->schema} {
  const size_t rows = collective.total(data_->rows);
  const std::vector<bool> is_binned = data_->binning->needed_features();
  for (const auto& entry : data_->sources.dates) {
    if (is_binned[entry.first] && is_free(entry.first, common_.schema))
      add_calendar_parts(entry.first);
  }
  for (const auto& entry : data_->sources.texts) {
    const size_t words = affordable(256, 16, 4, rows * data_->sources.texts.size());
    texts_.emplace_back(*data_, entry.first, collective).add_counts(words, common_);
    common_.dropped.insert(entry.first);
  }
  if (ignores_labels()) common_data_ = dataset_of(common_);
}

// Whatever is derived from a monotone feature could undo its constraint.
bool FeatureMaker::is_free(size_t feature, const InputSchema& schema) const {
  const std::vector<int>& directions = config_.monotone_constraints;
  return std::ranges::all_of(schema.sources_of(feature), [&](size_t column) {
    return column >= directions.size() || directions[column] == 0;
  });
}

void FeatureMaker::add_calendar_parts(size_t column) {
  u32 seconds = column;
  if (common_.schema.column(column).type != ColumnType::kDate) {
    const BinMapper& mapper = data_->features()[data_->binning->number_of(column)].mapper;
    // As seconds, the first would all lie in the early 1970s, and the second after the year 5000.
    const bool are_digits = mapper.highest() > 1e7 && mapper.highest() < 1e8;
    if (are_digits || mapper.highest() > 1e11)
      seconds = common_.add({.kind = kDateOfNumber,
                             .first = seconds,
                             .option = are_digits ? kInDigits : kInMilliseconds},
                            false);
  }
  for (u32 part = 0; part < kCalendarParts; ++part)
    common_.add({.kind = kCalendarPart, .first = seconds, .option = part}, true);
}

LabelView FeatureMaker::labels_of(const RowSet& training) const {
  return {training, *objective_,
          config_.random_key(RandomStream::kEncoding, config_.data_random_seed), collective_};
}

std::shared_ptr<const Dataset> FeatureMaker::dataset_of(const FeaturePlan& plan) const {
  if (plan.split_on.empty()) return data_;
  return std::make_shared<Dataset>(derive_dataset(*data_, plan, config_, collective_));
}

FeatureMaker::Features FeatureMaker::basic(const RowSet& training) const {
  if (ignores_labels()) return {common_, common_data_};
  Features made{common_, nullptr};
  const LabelView labels = labels_of(training);
  for (const TextFeatures& text : texts_) text.add_scores(labels, made.plan);
  made.data = dataset_of(made.plan);
  return made;
}

void FeatureMaker::add_arithmetic(std::span<const BinnedFeature* const> numbers,
                                  FeaturePlan& plan) const {
  std::vector<u32> plain;
  std::vector<u32> standardized;
  for (const BinnedFeature* number : numbers) {
    plain.push_back(plan.add(bin_middles(*number, false), false));
    standardized.push_back(plan.add(bin_middles(*number, true), false));
  }
  for (size_t second = 1; second < numbers.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      const std::vector<u32>& terms =
          have_like_ranges(numbers[first]->mapper, numbers[second]->mapper) ? plain : standardized;
      for (const u32 kind : {kSumOfTwo, kDifference})
        plan.add({.kind = kind, .first = terms[first], .second = terms[second]}, true);
      for (const u32 kind : {kProduct, kRatio})
        plan.add({.kind = kind, .first = plain[first], .second = plain[second]}, true);
    }
  }
}

std::shared_ptr<const Dataset> FeatureMaker::rich(const RowSet& training, Features basic,
                                                  std::span<const double> gains) const {
  FeaturePlan& plan = basic.plan;
  const LabelView labels = labels_of(training);
  std::vector<const BinnedFeature*> ranked;
  for (const BinnedFeature& feature : basic.data->features()) {
    const bool is_of_text = plan.schema.is_derived(feature.index) &&
                            reads_tokens(plan.schema.derivation(feature.index).kind);
    if (!is_of_text && is_free(feature.index, plan.schema)) ranked.push_back(&feature);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](const BinnedFeature* feature) { return gains[feature->index]; });

  // A feature of two columns would escape the rules that name columns.
  const bool may_combine =
      config_.interaction_constraints.empty() && config_.feature_contri.empty() &&
      config_.cegb_penalty_feature_lazy.empty() && config_.cegb_penalty_feature_coupled.empty();
  const size_t rows = collective_.total(data_->rows);
  const size_t most_combined = may_combine ? affordable(8, 3, 256, rows) : 0;
  const size_t most_crossed = std::min<size_t>(most_combined, labels.responses.size() > 3 ? 4 : 8);
  size_t means_left = affordable(64, 8, 8 * (labels.responses.size() + 1), rows);

  std::vector<RowGroups> crossed;
  std::vector<const BinnedFeature*> numbers;
  const auto describe = [&](const RowGroups& groups) {
    add_label_means(groups, labels, plan, collective_);
    add_group_sizes(groups, plan, collective_);
  };
  for (const BinnedFeature* feature : ranked) {
    const BinMapper& mapper = feature->mapper;
    const bool is_useful = gains[feature->index] > 0;
    if (is_useful && !mapper.is_categorical() && mapper.bins() > 4 &&
        numbers.size() < most_combined)
      numbers.push_back(feature);
    const bool gets_means = mapper.is_categorical() && mapper.bins() > 3 && means_left > 0;
    const bool is_crossed = is_useful && crossed.size() < most_crossed &&
                            (mapper.is_categorical() || mapper.bins() <= kMostCrossedBins);
    if (!gets_means && !is_crossed) continue;
    RowGroups groups = group_by_bins(*data_, *feature, plan);
    if (gets_means) {
      --means_left;
      describe(groups);
      if (mapper.bins() > kMostSplitCategories && config_.forcedsplits_filename.empty())
        plan.dropped.insert(feature->index);
    }
    if (is_crossed) crossed.push_back(std::move(groups));
  }
  for (size_t second = 1; second < crossed.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      if (const auto both = cross(crossed[first], crossed[second], plan, collective_))
        describe(*both);
    }
  }
  add_arithmetic(numbers, plan);
  return dataset_of(plan);
}

}  // namespace ramet
