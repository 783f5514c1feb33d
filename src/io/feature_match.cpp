#include "io/feature_match.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "common/text.h"
#include "io/column_types.h"
#include "io/conversion.h"

namespace ramet {
namespace {

std::string respelled(std::string_view name) {
  std::string plain = lower_case(trim(name));
  std::ranges::replace(plain, ' ', '_');
  return plain;
}

size_t take_first(std::multimap<std::string, size_t>& columns, const std::string& name) {
  const auto found = columns.lower_bound(name);
  return found != columns.end() && found->first == name ? columns.extract(found).mapped()
                                                        : kNoColumn;
}

bool has_numbers(const Table& table, size_t column) {
  std::vector<double> values;
  return std::ranges::any_of(table.batches, [&](const auto& batch) {
    values.resize(batch->rows());
    batch->read_numbers(column, 0, values);
    return !std::ranges::all_of(values, [](double value) { return std::isnan(value); });
  });
}

std::string_view kind_of(const InputColumn& column) {
  if (column.has_words()) return "text";
  if (column.type == ColumnType::kDate) return "a date";
  return column.type == ColumnType::kTime ? "a time or a duration" : "numeric";
}

// Whether numbers of that type can stand for the feature's values. Without names they are taken as
// the trees see them, as codes or seconds; a table with names is more likely mistyped.
bool can_stand_for(const InputColumn& given, bool has_names, const InputColumn& known) {
  const auto is_temporal = [](const InputColumn& column) {
    return column.type == ColumnType::kDate || column.type == ColumnType::kTime;
  };
  if (is_temporal(given))
    return given.type == known.type || (known.type == ColumnType::kCategory && !known.has_words());
  if (!has_names) return true;
  if (known.has_words()) return known.dictionary->numerals != Dictionary::Numerals::kNone;
  return !is_temporal(known);
}

}  // namespace

NamedColumns::NamedColumns(std::span<const std::string> names) {
  for (size_t column = 0; column < names.size(); ++column) columns_.emplace(names[column], column);
}

size_t NamedColumns::take(const std::string& name) { return take_first(columns_, name); }

size_t NamedColumns::take_respelled(const std::string& name) {
  for (const auto& [own, column] : std::exchange(columns_, {}))
    respelled_.emplace(respelled(own), column);
  return take_first(respelled_, respelled(name));
}

void ColumnMatch::keep_needed(const InputSchema& known, const Needs& needs,
                              std::string_view source) {
  for (size_t feature = 0; feature < known.features; ++feature) {
    const Need need = needs[feature];
    if (columns[feature] == kNoColumn && (need == Need::kPresence || need == Need::kValues)) {
      fail(ErrorKind::kData, "{} has no column for the feature {}", source,
           in_quotes(known.feature_name(feature)));
    }
    if (need <= Need::kPresence) columns[feature] = kNoColumn;
  }
}

ColumnMatch match_by_name(std::span<const std::string> names, const InputSchema& known) {
  NamedColumns named(names);
  ColumnMatch match{std::vector(known.labels.size(), kNoColumn),
                    std::vector(known.features, kNoColumn)};
  // Of columns with the same name, each gets the one at its own place.
  std::multimap<size_t, size_t> targets_by_place;
  for (const LabelColumn& label : known.labels)
    targets_by_place.emplace(std::min(label.index, known.features), targets_by_place.size());
  for (const auto take : {&NamedColumns::take, &NamedColumns::take_respelled}) {
    for (size_t feature = 0; feature <= known.features; ++feature) {
      for (auto [at, end] = targets_by_place.equal_range(feature); at != end; ++at) {
        size_t& column = match.labels[at->second];
        if (column == kNoColumn) column = (named.*take)(known.labels[at->second].name);
      }
      if (feature < known.features && match.columns[feature] == kNoColumn)
        match.columns[feature] = (named.*take)(known.feature_names[feature]);
    }
  }
  if (std::ranges::count(match.labels, kNoColumn) > 0) match.labels.clear();
  return match;
}

ColumnMatch match_features(const InputSchema& given, const InputSchema& known, bool checks_shape) {
  if (given.has_names() && known.has_names()) return match_by_name(given.feature_names, known);
  if (checks_shape && given.features != known.features) {
    fail(ErrorKind::kData, "the table has {} columns, but the model has {} features",
         given.features, known.features);
  }
  ColumnMatch match{{}, std::vector(known.features, kNoColumn)};
  std::iota(match.columns.begin(),
            match.columns.begin() + static_cast<i64>(std::min(given.features, known.features)), 0);
  return match;
}

void convert_to_known_types(Table& table, const InputSchema& given, const InputSchema& known,
                            const Config& config, std::map<size_t, DateOrder>& date_orders,
                            Collective& collective) {
  Conversions conversions;
  const auto date_order = [&](size_t feature) {
    DateOrder& order = date_orders[feature];
    if (order == DateOrder::kUnknown) order = date_order_of(config.date_format);
    if (order == DateOrder::kUnknown) order = known.column(feature).date_order;
    const size_t column = table.columns[feature];
    if (order == DateOrder::kUnknown && collective.any(table.holds_text(column)))
      order = take_census(table, column, {}, collective).date_order();
    return order;
  };
  for (size_t feature = 0; feature < known.features; ++feature) {
    const size_t column = table.columns[feature];
    const InputColumn& input = known.column(feature);
    if (column == kNoColumn) continue;
    require_readable(table, column);
    if (table.is_sparse() && column != feature)
      fail(ErrorKind::kData, "the columns of a sparse table must be in the model's order");
    if (input.role != ColumnRole::kFeature || known.preparation.is_hashed(feature)) continue;

    // On every rank, even one with no rows, since it may take a census.
    const DateOrder order = input.type == ColumnType::kDate ? date_order(feature) : DateOrder();
    if (table.holds_text(column)) {
      if (input.has_words()) continue;
      std::optional<NumberStyle> style = known_style(table, config);
      if (!style) style = take_census(table, column, {}, single_process()).number_style();
      conversions.to_numbers(column, reader_of({.type = input.type, .date_order = order}, *style),
                             fmt::format(", but the feature was {} in training", kind_of(input)));
    } else if (!can_stand_for(given.column(column), given.has_names(), input)) {
      if (!has_numbers(table, column)) continue;
      InputColumn here{.type = given.column(column).type};
      fail(ErrorKind::kData, "the feature {} is {} here, but was {} in training",
           in_quotes(known.feature_name(feature)), kind_of(here), kind_of(input));
    } else if (input.has_words() && !table.is_sparse() &&
               (given.has_names() || input.dictionary->takes_numbers())) {
      conversions.to_text(column);
    }
  }
  conversions.apply(table);
}

}  // namespace ramet
