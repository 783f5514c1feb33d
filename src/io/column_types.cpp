#include "io/column_types.h"

#include <atomic>
#include <set>

#include "common/error.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/conversion.h"
#include "io/target_reader.h"

namespace ramet {
namespace {

// A column with no more different values than this is a list of choices, not a measurement.
constexpr size_t kFewValues = 32;
// And with no more different words than this, they are marks that stand in for absent numbers.
constexpr size_t kFewMarks = 3;

// How many different cells a column has, counted up to just past kFewValues.
struct Variety {
  size_t values = 0;  // numbers, dates or times
  size_t words = 0;
};

Variety variety_of(const Table& table, size_t column, NumberStyle style, Collective& collective) {
  std::array<std::set<std::string, std::less<>>, 2> found;
  for (const auto& batch : table.batches) {
    if (std::min(found[0].size(), found[1].size()) > kFewValues) break;
    for_each_word(*batch, column, [&](std::string_view raw) {
      const std::string_view cell = trim(raw);
      if (found[0].contains(cell) || found[1].contains(cell)) return;
      CellCensus one;
      one.count(cell, style);
      if (one.present() > 0 && found[one.words].size() <= kFewValues)
        found[one.words].emplace(cell);
    });
  }
  const auto count = [&](const auto& own) {
    const size_t all = words_of_all_ranks({own.begin(), own.end()}, collective).size();
    return std::min(all, kFewValues + 1);
  };
  return {count(found[0]), count(found[1])};
}

// Whether a column of numerals names things instead of measuring them.
bool holds_codes(const CellCensus& census, bool is_file) {
  if (census.padded_codes > 0 && census.fractions == 0) return true;
  if (is_file || census.booleans == census.numbers) return false;
  // A caller's text stays text, unless it shows why a reader such as pandas' gave up on it.
  const bool has_uneven_zeros = census.trailing_zeros > 0 && census.one_decimal > 0;  // 1.1, 1.10
  const bool has_typos = census.words > 0 && census.words * 100 < census.numbers;
  return has_uneven_zeros ||
         (census.fractions + census.missing_marks + census.doubtful == 0 && !has_typos);
}

// A type other than kCategory need not suit every cell. Converting then fails at the first misfit.
ColumnType type_of(const CellCensus& census, bool is_file, FunctionRef<Variety()> find_variety) {
  const size_t values = std::max({census.numbers, census.dates, census.times});
  const ColumnType type = values == census.numbers ? ColumnType::kNumber
                          : values == census.dates ? ColumnType::kDate
                                                   : ColumnType::kTime;
  if (census.present() == 0) return is_file ? type : ColumnType::kCategory;
  if (values == 0) {
    const bool has_units = census.quantities == census.words && find_variety().words > kFewValues;
    return has_units ? type : ColumnType::kCategory;
  }
  if (type == ColumnType::kNumber && holds_codes(census, is_file)) return ColumnType::kCategory;
  if (values == census.present() && (is_file || census.doubtful == 0)) return type;

  const Variety variety = find_variety();
  const size_t misfits = census.present() - values;
  if (variety.values + variety.words <= kFewValues) {
    // Bands such as 3-4 and 5+ recur, as a typo does not.
    const bool has_bands = misfits > variety.words || misfits > values;
    return has_bands || !is_file ? ColumnType::kCategory : type;
  }
  const bool has_marks = variety.words <= kFewMarks;
  return misfits > values && !has_marks ? ColumnType::kCategory : type;
}

bool has_long_integers(const Table& table, size_t feature) {
  if (table.scanner && table.scanner->count_integers(table, feature, false)) return false;
  const size_t column = table.columns[feature];
  std::atomic<bool> found = false;
  parallel_for(table.batches.size(), [&](size_t index) {
    std::vector<double> values(table.batches[index]->rows());
    table.batches[index]->read_numbers(column, 0, values);
    const auto is_long = [](double value) { return fabs(value) >= 0x1p53 && std::isfinite(value); };
    if (std::ranges::any_of(values, is_long)) found = true;
  });
  return found;
}

// pandas and R save the numbers of the rows in a first column with no name.
void ignore_row_numbers(Table& table) {
  InputSchema& schema = table.schema;
  if (!schema.has_names() || table.columns[0] != 0 || schema.column(0) != InputColumn() ||
      (!schema.feature_names[0].empty() && schema.feature_names[0] != "Unnamed: 0"))
    return;
  log(LogLevel::kWarning,
      "{}: the first column has no name, as row numbers do, and is ignored; name it to use it",
      table.source);
  schema.columns[0].role = ColumnRole::kIgnored;
  table.columns[0] = kNoColumn;
}

// Of more than two classes, all the others become one.
void put_positive_class_last(InputSchema& schema) {
  std::vector<std::string>& classes = schema.classes;
  const std::string& positive = schema.positive_class;
  if (std::erase(classes, positive) == 0) {
    classes.resize(std::min<size_t>(classes.size(), 6));
    fail(ErrorKind::kData, "positive_class={}: no row has that label, but some have {}", positive,
         join(classes, ", "));
  }
  classes = {classes.size() == 1 ? classes[0] : "not " + positive, positive};
}

class TypeFinder {
 public:
  TypeFinder(Table& table, const Config& config, Collective& collective)
      : table_(table), config_(config), collective_(collective) {}

  void settle_feature(size_t feature) {
    const size_t column = table_.columns[feature];
    InputColumn& input = table_.schema.columns[feature];
    const auto [style, census] = survey(column);
    input.type = find_type(column, census, style, table_.file_numbers.has_value());
    if (input.content == ColumnContent::kDate && census.numbers < census.present()) {
      input.type = ColumnType::kDate;
    } else if (input.content == ColumnContent::kDate) {
      input.type = ColumnType::kNumber;
    }
    if (config_.resumes_format_1) input.type = ColumnType::kNumber;
    if (input.type == ColumnType::kCategory) return;
    if (input.type == ColumnType::kDate) {
      const DateOrder stated = date_order_of(config_.date_format);
      const bool needs_order = census.unread_dates[0] > 0;
      input.date_order =
          needs_order && stated != DateOrder::kUnknown ? stated : census.date_order();
    }
    conversions_.to_numbers(column, reader_of(input, style), std::string(kCategoryAdvice));
    if (input == InputColumn()) table_.schema.columns.erase(feature);
  }

  void settle_label(size_t column, bool is_alone) {
    const auto [style, census] = survey(column);
    if (!is_alone || !takes_class_labels(config_) ||
        find_type(column, census, style, true) == ColumnType::kNumber)
      return conversions_.to_numbers(column, reader_of({}, style), std::string(kLabelAdvice));
    table_.schema.classes =
        words_of_all_ranks(TargetReader(table_).words(column, kMostClasses), collective_);
    if (table_.schema.classes.size() > kMostClasses) {
      fail(ErrorKind::kData, "{}: the labels name more than the limit of {} classes", table_.source,
           kMostClasses);
    }
    if (!table_.schema.positive_class.empty()) put_positive_class_last(table_.schema);
  }

  // Neighbouring 64-bit ids would round to one double.
  void keep_long_ids_apart(size_t feature) {
    if (collective_.any(!table_.is_sparse() && has_long_integers(table_, feature)))
      conversions_.to_text(table_.columns[feature]);
  }

  void convert() { conversions_.apply(table_); }

 private:
  std::pair<NumberStyle, CellCensus> survey(size_t column) {
    const std::optional<NumberStyle> known = known_style(table_, config_);
    const CellCensus census =
        take_census(table_, column, known.value_or(NumberStyle()), collective_);
    const NumberStyle style = known.value_or(census.number_style());
    const bool may_differ = !known && census.doubtful > 0;
    return {style, may_differ ? take_census(table_, column, style, collective_) : census};
  }

  ColumnType find_type(size_t column, const CellCensus& census, NumberStyle style, bool is_file) {
    return type_of(census, is_file, [&] { return variety_of(table_, column, style, collective_); });
  }

  Table& table_;
  const Config& config_;
  Collective& collective_;
  Conversions conversions_;
};

}  // namespace

CellCensus take_census(const Table& table, size_t column, NumberStyle style,
                       Collective& collective) {
  PerWorker<CellCensus> parts;
  parallel_for(table.batches.size(), [&](size_t index) {
    CellCensus& census = parts.local();
    for_each_word(*table.batches[index], column,
                  [&](std::string_view cell) { census.count(trim(cell), style); });
  });
  CellCensus all;
  parts.for_each([&](const CellCensus& part) { all.add(part); });
  collective.sum_records(std::span(&all, 1));
  return all;
}

std::optional<NumberStyle> known_style(const Table& table, const Config& config) {
  return table.file_numbers ? table.file_numbers : stated_style(config.decimal_mark);
}

void require_readable(const Table& table, size_t column) {
  const auto fault = table.faults.find(column);
  if (fault == table.faults.end()) return;
  fail(ErrorKind::kData, "{}: {}", table.locate(fault->second.row, column), fault->second.cause);
}

void settle_column_types(Table& table, std::span<const size_t> labels, const Config& config,
                         Collective& collective) {
  InputSchema& schema = table.schema;
  // A rank with no rows cannot tell by itself. The last entries are for the labels.
  std::vector<size_t> ranks_with_text(schema.features + schema.labels.size());
  for (size_t feature = 0; feature < schema.features + labels.size(); ++feature) {
    const size_t column =
        feature < schema.features ? table.columns[feature] : labels[feature - schema.features];
    require_readable(table, column);
    ranks_with_text[feature] = table.holds_text(column) ? 1 : 0;
  }
  if (collective.largest(schema.features) != schema.features)
    fail(ErrorKind::kData, "{} has fewer features than another rank's", table.source);
  collective.sum_records(std::span(ranks_with_text));

  TypeFinder finder(table, config, collective);
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const InputColumn& input = schema.column(feature);
    if (input.role != ColumnRole::kFeature || schema.preparation.is_hashed(feature)) continue;
    const bool is_text = ranks_with_text[feature] > 0;
    if (is_text && !table.batches.empty() && !table.is_text(feature)) {
      fail(ErrorKind::kData, "the feature {} is numeric here, but text on another rank",
           in_quotes(schema.feature_name(feature)));
    }
    if (is_text && input.type == ColumnType::kNumber) {
      finder.settle_feature(feature);
    } else if (!is_text && input.type == ColumnType::kCategory) {
      finder.keep_long_ids_apart(feature);
    }
  }
  for (size_t target = 0; target < labels.size(); ++target) {
    if (ranks_with_text[schema.features + target] > 0)
      finder.settle_label(labels[target], labels.size() == 1);
  }
  finder.convert();
  ignore_row_numbers(table);
}

}  // namespace ramet
