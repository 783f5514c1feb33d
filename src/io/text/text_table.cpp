#include "io/text/text_table.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "io/column_choice.h"
#include "io/text/column_match.h"
#include "io/text/libsvm_parser.h"
#include "io/text/shard.h"
#include "io/text/side_files.h"
#include "io/text/target_reader.h"

namespace ramet {
namespace {

// The columns of a file that hold no features.
struct TargetColumns {
  size_t label = kNoColumn;
  size_t weight = kNoColumn;
  size_t group = kNoColumn;
};

// Weights and groups keep their feature numbers, as in LightGBM.
struct TargetFeatures {
  TargetFeatures(const Config& config, const InputSchema& schema)
      : weight(choose_column("weight_column", config.weight_column, schema.features,
                             schema.feature_names)),
        group(choose_column("group_column", config.group_column, schema.features,
                            schema.feature_names)) {}

  // Moves their columns out of the features'.
  TargetColumns take(size_t label, std::vector<size_t>& columns) const {
    const auto take_column = [&](std::optional<size_t> feature) {
      return feature ? std::exchange(columns[*feature], kNoColumn) : kNoColumn;
    };
    return {label, take_column(weight), take_column(group)};
  }

  std::optional<size_t> weight;
  std::optional<size_t> group;
};

void set_target_types(const TargetColumns& targets, bool text_label, std::vector<CellType>& types) {
  if (types.empty()) return;
  types[targets.label] = text_label ? CellType::kText : CellType::kNumber;
  if (targets.weight != kNoColumn) types[targets.weight] = CellType::kNumber;
  if (targets.group != kNoColumn) types[targets.group] = CellType::kText;
}

void refuse_misfits(const TextFile& file, std::span<const CellType> types,
                    const TargetColumns& targets) {
  file.refuse_misfits(types, [&](size_t column) -> std::string_view {
    if (column == targets.label) return ". This is the label: see label_column and objective";
    if (column == targets.weight) return "";
    return ". If the column holds categories, list it in categorical_feature";
  });
}

void finish_table(const TextFile& file, TextBatches batches, TargetColumns columns,
                  const Config& config, Collective& collective, Table& table) {
  const TargetReader reader(file, batches);
  Targets& targets = table.targets;
  targets.locate_label = reader.locator(columns.label);
  targets.labels = table.schema.classes.empty()
                       ? reader.floats(columns.label, "label")
                       : reader.word_numbers(columns.label, table.schema.classes);
  const auto has_queries = [](const auto& batch) {
    return !batch->text(kLibsvmQuery)->bytes.empty();
  };
  if (file.layout().is_libsvm && columns.group == kNoColumn &&
      std::ranges::any_of(batches, has_queries)) {
    columns.group = kLibsvmQuery;
  }
  if (columns.weight != kNoColumn) targets.weights = reader.weights(columns.weight);
  if (columns.group != kNoColumn) targets.query_starts = reader.query_starts(columns.group);
  const size_t rows = reader.rows();
  Collective& sharers = config.pre_partition ? single_process() : collective;
  read_side_files(file.path(), {sharers.total_before(rows), rows, sharers.total(rows)}, collective,
                  targets);
  table.source = file.path();
  std::ranges::move(batches, std::back_inserter(table.batches));
}

void require_rows(const TextFile& file, bool has_rows) {
  if (!has_rows) fail(ErrorKind::kData, "{} has no rows", file.path());
}

TextBatches read_rows(TextFile& file, std::span<const CellType> types, const Config& config,
                      Collective& collective) {
  TextBatches batches = file.all_batches(types, config);
  require_rows(file, collective.any(!batches.empty()));
  return batches;
}

Table read_libsvm_table(TextFile& file, const Config& config, Collective& collective) {
  if (!config.label_column.empty() && config.label_column != "0") {
    fail(ErrorKind::kArgument, "label_column={}: the label of a LibSVM file is its first field",
         config.label_column);
  }
  keep_queries_whole(
      file,
      choose_column("group_column", config.group_column, kMostFeatures, {}).value_or(kNoColumn),
      config, collective);
  TextBatches batches = read_rows(file, {}, config, collective);
  Table table;
  for (const auto& batch : batches)
    table.schema.features = std::max(table.schema.features, batch->width);
  table.schema.features = collective.largest(table.schema.features);
  table.columns.resize(table.schema.features);
  std::iota(table.columns.begin(), table.columns.end(), 0);
  const TargetColumns targets =
      TargetFeatures(config, table.schema).take(kLibsvmLabel, table.columns);
  apply_feature_choices(config, table);
  finish_table(file, std::move(batches), targets, config, collective, table);
  return table;
}

Table describe_delimited(const TextFile& file, const Config& config) {
  const TextLayout& layout = file.layout();
  require_rows(file, layout.columns > 0);
  if (layout.columns == 1) {
    fail(ErrorKind::kData,
         "{} has only one column; cells must be separated by commas, tabs, "
         "semicolons or bars (see delimiter and data_format)",
         file.path());
  }
  Table table;
  InputSchema& schema = table.schema;
  schema.features = layout.columns - 1;
  schema.label_index =
      choose_column("label_column", config.label_column, layout.columns, layout.names).value_or(0);
  for (size_t column = 0; column < layout.columns; ++column) {
    if (column != schema.label_index) table.columns.push_back(column);
    if (layout.names.empty()) continue;
    if (column == schema.label_index) {
      schema.label_name = layout.names[column];
    } else {
      schema.feature_names.push_back(layout.names[column]);
    }
  }
  if (schema.has_names() && schema.label_name.empty() && config.label_column.empty()) {
    fail(ErrorKind::kData, "{}: the first column has no name, as row numbers do; set label_column",
         file.path());
  }
  return table;
}

// `is_text` says whether most of a column's cells are words, and `misfits` whether any is no
// number.
template <typename IsText, typename Misfits>
std::vector<CellType> choose_types(const Table& table, const TargetColumns& targets,
                                   const Config& config, const IsText& is_text,
                                   const Misfits& misfits) {
  std::vector<CellType> types(table.schema.features + 1, CellType::kSkipped);
  for (const size_t column : table.columns) {
    if (column != kNoColumn) types[column] = is_text(column) ? CellType::kText : CellType::kNumber;
  }
  for (const size_t feature : table.categorical) {
    types[table.columns[feature]] =
        misfits(table.columns[feature]) ? CellType::kText : CellType::kCode;
  }
  for (const size_t feature : table.schema.preparation.hashed)
    types[table.columns[feature]] = CellType::kId;
  set_target_types(targets, takes_class_labels(config) && is_text(targets.label), types);
  return types;
}

}  // namespace

Table read_training_table(const std::string& path, const Config& config, Collective& collective) {
  const std::unique_ptr<TextFile> file = open_shard(path, config, nullptr, collective);
  if (file->layout().is_libsvm) return read_libsvm_table(*file, config, collective);
  Table table = describe_delimited(*file, config);
  const TargetColumns targets =
      TargetFeatures(config, table.schema).take(table.schema.label_index, table.columns);
  apply_feature_choices(config, table);

  keep_queries_whole(*file, targets.group, config, collective);

  // The types are guessed from the head. If the whole file says otherwise, it is read again.
  const auto looks_like_text = [&](size_t column) {
    return file->layout().looks_like_text[column];
  };
  const std::vector<CellType> guessed =
      choose_types(table, targets, config, looks_like_text, looks_like_text);
  TextBatches batches = read_rows(*file, guessed, config, collective);
  struct Tally {
    Census census;
    size_t misfits;
  };
  std::vector<Tally> tallies;
  for (const ColumnFindings& found : file->findings())
    tallies.push_back({found.census, found.first_misfit ? 1U : 0U});
  collective.sum_records(std::span(tallies));
  const std::vector<CellType> types = choose_types(
      table, targets, config, [&](size_t column) { return tallies[column].census.is_text(); },
      [&](size_t column) {
        return guessed[column] == CellType::kText || tallies[column].misfits > 0;
      });
  if (types != guessed) {
    if (!std::filesystem::is_regular_file(path)) {
      fail(ErrorKind::kData,
           "{}: a column's first rows are not of its type, so the data must be read "
           "twice; save it as a file",
           path);
    }
    batches.clear();
    file->select(file->stretch());
    batches = file->all_batches(types, config);
  }
  refuse_misfits(*file, types, targets);

  if (types[targets.label] == CellType::kText) {
    table.schema.classes =
        words_of_all_ranks(TargetReader(*file, batches).words(targets.label), collective);
  }
  finish_table(*file, std::move(batches), targets, config, collective, table);
  return table;
}

Table read_table_like(const std::string& path, const Config& config, const InputSchema& schema,
                      std::vector<bool> is_needed, Collective& collective) {
  const std::unique_ptr<TextFile> shard = open_shard(path, config, &schema, collective);
  TextFile& file = *shard;
  require_rows(file, file.layout().is_libsvm || file.layout().columns > 0);
  const TargetFeatures extras(config, schema);

  for (const auto& feature : {extras.weight, extras.group}) {
    if (feature) is_needed[*feature] = true;
  }
  Config strict = config;
  strict.predict_disable_shape_check = false;
  ColumnMatch match = match_columns(file, schema, is_needed, strict);
  if (match.label == kNoColumn) {
    fail(ErrorKind::kData, "{} has no column for the label{}", path,
         schema.has_names() ? " " + in_quotes(schema.label_name) : "");
  }
  Table table;
  table.schema = schema;
  table.columns = match.columns;
  const TargetColumns targets = extras.take(match.label, match.columns);
  if (file.layout().is_libsvm) table.schema.classes.clear();
  set_target_types(targets, !schema.classes.empty(), match.types);
  keep_queries_whole(file, targets.group, config, collective);
  TextBatches batches = read_rows(file, match.types, config, collective);
  refuse_misfits(file, match.types, targets);
  finish_table(file, std::move(batches), targets, config, collective, table);
  return table;
}

}  // namespace ramet
