#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "io/table.h"

namespace ramet {

// Whether any column parameter uses `name:`, which calls for a header.
bool chooses_by_name(const Config& config);

// The columns that a value such as "0,3" or "name:a,b" picks among `count`, sorted.
// `names` is empty if the columns have none.
std::vector<size_t> choose_columns(std::string_view parameter, std::string_view value, size_t count,
                                   std::span<const std::string> names);
std::optional<size_t> choose_column(std::string_view parameter, std::string_view value,
                                    size_t count, std::span<const std::string> names);

// Whether a name can stand in a model's parameters, and in a config file.
bool is_safe_in_parameters(const std::string& name);
// The value of a column parameter that picks these features again.
std::string choice_of(std::span<const size_t> features, const InputSchema& schema);

// The columns that a value of `label_column` picks, in its order.
std::vector<size_t> choose_label_columns(std::string_view value, size_t count,
                                         std::span<const std::string> names);
// Makes columns of a table, whose columns are all features so far, its labels.
void set_label_columns(std::span<const size_t> labels, Table& table);

// The parameters that each give one column a role.
struct RoleParameter {
  ColumnRole role;
  const char* name;
  std::string Config::*value;
};
inline constexpr RoleParameter kRoleParameters[] = {
    {ColumnRole::kWeight, "weight_column", &Config::weight_column},
    {ColumnRole::kGroup, "group_column", &Config::group_column},
    {ColumnRole::kOffset, "offset_column", &Config::offset_column},
    {ColumnRole::kFoldGroup, "cv_group_column", &Config::cv_group_column},
    {ColumnRole::kEvent, "event_column", &Config::event_column}};

// Applies those, `ignore_column` and `id_column`, on top of the roles that the schema has.
void assign_roles(const Config& config, InputSchema& schema);
// Applies those, and `categorical_feature`, `hash_feature` and `missing`, to a training table.
void apply_column_choices(const Config& config, Table& table);

// With the config's `missing` in place of its own, if that is given.
Preparation with_missing_of(const Config& config, Preparation preparation);

}  // namespace ramet
