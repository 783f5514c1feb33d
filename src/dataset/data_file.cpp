#include "dataset/data_file.h"

#include <numeric>

#include "common/error.h"
#include "common/log.h"
#include "common/text.h"
#include "config/unused_parameters.h"
#include "dataset/binary_dataset.h"
#include "dataset/dataset_copy.h"
#include "io/column_choice.h"
#include "io/column_types.h"
#include "io/file_table.h"
#include "io/query_cuts.h"
#include "io/target_reader.h"
#include "io/text/side_files.h"

namespace ramet {

namespace {

// A table that is read by a known schema: a validation table, or one for an earlier model.
struct Expectation {
  Expectation(const Binning* binning, const TableHook* hook, const Table* given)
      : schema(binning != nullptr ? binning->schema : hook->schema_for(given)) {
    std::vector<bool> needed = hook != nullptr ? hook->needed_features : std::vector<bool>();
    needed.resize(schema.features);
    if (binning != nullptr) {
      for (const BinnedFeature& feature : binning->features) needed[feature.index] = true;
    }
    needs = needs_of(schema, needed);
    for (const auto& [feature, column] : schema.columns) {
      if (column.content == ColumnContent::kFreeText && !needed[feature])
        needs[feature] = Need::kIfPresent;
    }
    // What was constant for the earlier model may vary now.
    for (size_t feature = 0; binning == nullptr && feature < schema.features; ++feature) {
      if (!needed[feature] && schema.column(feature).role == ColumnRole::kFeature)
        needs[feature] = Need::kIfPresent;
    }
  }

  InputSchema schema;
  Needs needs;
};

// A validation file may have weights, groups or offsets that the training data got in another way.
void assign_target_roles(Config config, Expectation& expected) {
  config.ignore_column.clear();
  config.id_column.clear();
  assign_roles(config, expected.schema);
  for (const ColumnRole role :
       {ColumnRole::kWeight, ColumnRole::kGroup, ColumnRole::kOffset, ColumnRole::kEvent}) {
    const std::optional<size_t> feature = expected.schema.feature_with(role);
    if (!feature) continue;
    if (expected.needs[*feature] == Need::kValues) {
      fail(ErrorKind::kArgument, "the column {} is a feature, and so cannot have another role",
           in_quotes(expected.schema.feature_name(*feature)));
    }
    expected.needs[*feature] = Need::kIfPresent;
  }
}

// A caller's table has no labels among its columns, unless `label_column` names them.
std::vector<size_t> find_labels(const InputSchema& given, const Config& config) {
  const std::string_view choice = config.label_column;
  if (choice.empty()) return {};
  const auto is_column = [&](std::string_view name) {
    return std::ranges::count(given.feature_names, trim(name)) > 0;
  };
  if (choice.starts_with("name:") &&
      (is_column(choice.substr(5)) || std::ranges::any_of(split(choice.substr(5), ','), is_column)))
    return choose_label_columns(choice, given.features, given.feature_names);
  alert("label_column={} has no effect: the table has no column of that name", choice);
  return {};
}

void read_training_columns(Table& table, const Config& config, Collective& collective) {
  const std::vector<size_t> labels = find_labels(table.schema, config);
  if (!labels.empty()) set_label_columns(labels, table);
  apply_column_choices(config, table);
  settle_column_types(table, labels, config, collective);
  require_whole_queries(table, collective);
  take_targets(table, labels);
}

void read_known_columns(Table& table, const Expectation& expected, const Config& config,
                        Collective& collective) {
  const InputSchema given = std::exchange(table.schema, expected.schema);
  // Sparse rows may simply lack the last features.
  const bool may_be_short = table.is_sparse() && given.features < expected.schema.features;
  ColumnMatch match = match_features(given, expected.schema, !may_be_short);
  if (may_be_short) std::iota(match.columns.begin(), match.columns.end(), 0);
  match.keep_needed(expected.schema, expected.needs, table.source);
  table.columns = match.columns;
  std::map<size_t, DateOrder> date_orders;
  convert_to_known_types(table, given, expected.schema, config, date_orders, collective);
  require_whole_queries(table, collective);
  take_targets(table, expected.schema.has_label_names() ? match.labels : std::vector<size_t>());
}

// Its columns were chosen when it was binned. The same choices again do no harm.
void require_same_columns(const std::string& path, const Config& config, const Dataset& data) {
  const InputSchema& schema = data.binning->schema;
  const std::vector<bool> is_binned = data.binning->needed_features();
  const auto require = [&](std::string_view name, std::string_view value, const auto& is_so) {
    if (std::ranges::all_of(choose_columns(name, value, schema.features, schema.feature_names),
                            is_so))
      return;
    fail(ErrorKind::kArgument, "{}={}: {} was binned without that; use its text file", name, value,
         path);
  };
  const auto has_role = [&](ColumnRole role) {
    return [&, role](size_t i) {
      return schema.knows_roles ? schema.column(i).role == role : !is_binned[i];
    };
  };
  require("ignore_column", config.ignore_column, [&](size_t i) { return !is_binned[i]; });
  for (const auto& [role, name, value] : kRoleParameters)
    require(name, config.*value, has_role(role));
  require("id_column", config.id_column, [&](size_t i) { return schema.column(i).is_copied; });
  if (config.is_given("positive_class") && config.positive_class != schema.positive_class)
    fail(ErrorKind::kArgument, "{} was binned with another positive_class; use its text file",
         path);
  require("hash_feature", config.hash_feature,
          [&](size_t i) { return !is_binned[i] || schema.preparation.is_hashed(i); });
  require("categorical_feature", config.categorical_feature, [&](size_t i) {
    return !is_binned[i] || data.features()[data.binning->number_of(i)].mapper.is_categorical();
  });
  require("text_feature", config.text_feature,
          [&](size_t i) { return data.sources.texts.contains(i); });
  require("date_feature", config.date_feature,
          [&](size_t i) { return data.sources.dates.contains(i); });
  const std::string& label = config.label_column;
  const bool has_label = label.empty() || label == "name:" + join(schema.label_names(), ",") ||
                         label == join_numbers(schema.label_columns(), ',');
  if (!has_label || with_missing_of(config, schema.preparation) != schema.preparation) {
    fail(ErrorKind::kArgument, "{} was binned with another {}; use its text file", path,
         has_label ? "value of missing" : "label_column");
  }
  report_unused(config, "forcedbins_filename", "on " + path + ", which is binned already");
}

RowShare share_of(size_t rows, Collective& collective) {
  return {collective.total_before(rows), rows, collective.total(rows)};
}

Dataset load_binary_shard(const std::string& path, const Config& config, Collective& collective) {
  if (!collective.is_shared()) return load_binary_dataset(path, config.two_round);
  if (config.pre_partition)
    fail(ErrorKind::kData, "{}: all ranks must share one binary dataset, with no pre_partition",
         path);
  const Dataset all = load_binary_dataset(path, true);
  const auto cut_at = [&](size_t rank) -> u32 {
    const u32 row = all.rows * rank / collective.ranks();
    return all.targets.query_starts.empty()
               ? row
               : *std::ranges::lower_bound(all.targets.query_starts, row);
  };
  const u32 first = cut_at(collective.rank());
  Dataset own = copy_row_range(all, first, cut_at(collective.rank() + 1), config.two_round);
  own.first_row = first;
  return own;
}

}  // namespace

Needs needs_of(const InputSchema& schema, const std::vector<bool>& features) {
  Needs needs(schema.features, Need::kNothing);
  for (size_t feature = 0; feature < schema.features; ++feature) {
    const ColumnRole role = schema.column(feature).role;
    if (role != ColumnRole::kFeature && role != ColumnRole::kIgnored)
      needs[feature] = Need::kIfPresent;
    if (features[feature]) needs[feature] = Need::kValues;
  }
  return needs;
}

Table read_like_earlier(Table table, const Config& config, const TableHook& hook) {
  read_known_columns(table, {nullptr, &hook, &table}, config, single_process());
  return table;
}

Dataset bin_table(Table table, const Config& config, const std::shared_ptr<const Binning>& binning,
                  const TableHook* hook, Collective& collective) {
  check_targets(table.targets, table.rows());
  if (binning || hook != nullptr) {
    read_known_columns(table, {binning.get(), hook, &table}, config, collective);
  } else {
    read_training_columns(table, config, collective);
  }
  if (!binning && !config.base_margin.empty())
    read_offsets(config.base_margin, share_of(table.rows(), collective), table.targets);
  if (hook != nullptr) hook->apply(table);
  return build_dataset(std::move(table), config, binning, collective);
}

std::string path_of_shard(std::string path, const Config& config, const Collective& collective) {
  constexpr std::string_view kPlace = "{rank}";
  if (!config.pre_partition) return path;
  for (size_t at = 0; (at = path.find(kPlace)) != std::string::npos;)
    path.replace(at, kPlace.size(), std::to_string(collective.rank()));
  return path;
}

Dataset load_dataset(const std::string& pattern, const Config& wanted,
                     const std::shared_ptr<const Binning>& binning, const TableHook* hook,
                     Collective& collective) {
  const std::string path = path_of_shard(pattern, wanted, collective);
  Config config = wanted;
  if (config.pre_partition && path == pattern) {
    // A validation file is shared unless its name says otherwise.
    config.pre_partition = !binning;
    if (config.pre_partition && collective.local_rank() > 0)
      fail(ErrorKind::kArgument,
           "pre_partition: the ranks of one machine would all read {}; put {{rank}} in its name",
           path);
  }
  // The margins are those of the training rows alone.
  config.base_margin = binning ? "" : path_of_shard(config.base_margin, wanted, collective);
  if (!is_binary_dataset(path)) {
    Table table;
    if (binning || hook != nullptr) {
      Expectation expected(binning.get(), hook, nullptr);
      if (binning) assign_target_roles(config, expected);
      table = read_table_like(path, config, expected.schema, expected.needs, collective);
    } else {
      table = read_training_table(path, config, collective);
    }
    if (hook != nullptr) hook->apply(table);
    return build_dataset(std::move(table), config, binning, collective);
  }
  if (hook != nullptr)
    fail(ErrorKind::kData,
         "{} is a binary dataset, but input_model needs raw values; use its text file", path);
  Dataset dataset = load_binary_shard(path, config, collective);
  if (binning && !binning->gives_same_bins(*dataset.binning)) {
    fail(ErrorKind::kData, "{} was not binned with this training data; use its text file", path);
  }
  require_same_columns(path, config, dataset);
  if (!config.base_margin.empty())
    read_offsets(config.base_margin, share_of(dataset.rows, collective), dataset.targets);
  return dataset;
}

}  // namespace ramet
