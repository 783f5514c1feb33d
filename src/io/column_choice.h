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

// Applies `ignore_column`, `categorical_feature`, `hash_feature` and `missing` to a table whose
// schema is set.
void apply_feature_choices(const Config& config, Table& table);

}  // namespace ramet
