#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "dataset/row_set.h"

namespace ramet {

// The parameters that a search varies. A *point* has a number from 0 to 1 for each.
class SearchSpace {
 public:
  // That of `search_space`. Without it, one that suits the rows, less the parameters that are
  // given.
  SearchSpace(const Config& config, const RowSet& rows, Collective& collective);

  size_t size() const { return dimensions_.size(); }
  bool is_built_in() const { return is_built_in_; }
  // A setting for each parameter, in order.
  Settings settings_at(std::span<const double> point) const;
  Settings settings_of(const Config& config) const;
  // The point that comes nearest to the config.
  std::vector<double> point_of(const Config& config) const;
  // What must be set besides, for the varied parameters to have their effect.
  const Settings& fixed_settings() const { return fixed_; }

 private:
  // Choices, or else a range.
  struct Dimension {
    explicit Dimension(std::string_view text);
    std::string value_at(double place) const;
    double place_of(const std::string& value) const;

    std::string name;
    std::vector<std::string> choices;
    double low = 0;
    double high = 0;
    bool is_logarithmic = false;
    bool is_whole = false;
  };

  std::vector<Dimension> dimensions_;
  Settings fixed_;
  bool is_built_in_;
};

}  // namespace ramet
