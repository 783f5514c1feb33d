#include "objective/objective_settings.h"

#include "math/failure_time.h"

namespace ramet {

std::vector<double> label_gains(const Config& config) {
  constexpr size_t kDefaultGains = 31;
  std::vector<double> gains = config.label_gain;
  for (size_t label = 0; config.label_gain.empty() && label < kDefaultGains; ++label)
    gains.push_back(static_cast<double>((u64{1} << label) - 1));
  return gains;
}

u32 noise_of(const Config& config) {
  if (config.aft_loss_distribution == "normal") return kNormalNoise;
  return config.aft_loss_distribution == "logistic" ? kLogisticNoise : kExtremeNoise;
}

ObjectiveSettings::ObjectiveSettings(const Config& config)
    : name(config.objective),
      classes(config.is_given("num_class") ? std::optional<size_t>(config.num_class)
                                           : std::nullopt),
      fits_square_root(config.reg_sqrt),
      sigmoid(config.sigmoid),
      alphas(config.alpha),
      fair_c(config.fair_c),
      poisson_max_delta_step(config.poisson_max_delta_step),
      tweedie_power(config.tweedie_variance_power),
      noise(noise_of(config)),
      noise_scale(config.aft_loss_distribution_scale),
      balances_classes(config.is_unbalance),
      positive_weight(config.scale_pos_weight),
      random_key(config.random_key(RandomStream::kObjective, config.objective_seed)),
      label_gains(ramet::label_gains(config)),
      truncation(config.lambdarank_truncation_level),
      normalizes_lambdas(config.lambdarank_norm) {}

}  // namespace ramet
