// Finds out what a training table's columns hold. Files and frames go through the same rules.
#pragma once

#include "config/config.h"
#include "io/cell_census.h"
#include "io/table.h"
#include "network/collective.h"

namespace ramet {

inline constexpr std::string_view kLabelAdvice =
    ". This is the label: see label_column and objective";
inline constexpr std::string_view kCategoryAdvice =
    ". If the column holds categories, list it in categorical_feature";

// Of a column of text, over all ranks.
CellCensus take_census(const Table& table, size_t column, NumberStyle style,
                       Collective& collective);
// That of the file, or the stated one. Without either, each column must prove its own.
std::optional<NumberStyle> known_style(const Table& table, const Config& config);

// Gives each feature that is text, and not known to be categorical, its type, and converts those
// that are numbers, dates or times. The labels become numbers, or a lone one else classes.
void settle_column_types(Table& table, std::span<const size_t> labels, const Config& config,
                         Collective& collective);

// Throws if the column could not be read from its container.
void require_readable(const Table& table, size_t column);

}  // namespace ramet
