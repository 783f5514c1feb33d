#include <algorithm>

#include "boosting/earlier_model.h"
#include "c_api/collective_api.h"
#include "c_api/handles.h"
#include "c_api/views.h"
#include "common/call_scope.h"
#include "common/output_checks.h"
#include "dataset/binary_dataset.h"
#include "dataset/data_file.h"
#include "dataset/dataset_copy.h"
#include "dataset/fields.h"
#include "io/column_choice.h"
#include "io/feature_match.h"
#include "io/schema_json.h"
#include "io/text/side_files.h"
#include "ocl/auto_choice.h"
#include "resident/device_tables.h"
#include "training/checkpoint.h"
#include "training/folds.h"

using namespace ramet;

namespace {

using Builder = FunctionRef<Dataset(const Config&, const std::shared_ptr<const Binning>&,
                                    const TableHook*, Collective&)>;

ramet_status make_dataset(const char* parameters, const ramet_basis* given, ramet_dataset** dataset,
                          Builder build) {
  return guarded([&] {
    const ramet_basis basis = given != nullptr ? *given : ramet_basis{};
    const ramet_dataset* reference = basis.reference;
    auto earlier = basis.earlier != nullptr ? basis.earlier->model
                   : reference != nullptr   ? reference->earlier
                                            : nullptr;
    auto collective = basis.collective == nullptr && reference != nullptr
                          ? reference->collective
                          : collective_of(basis.collective);
    std::shared_ptr<Dataset> data;
    collective->together([&] {
      required(dataset, "dataset");
      Config config(settings_of(parameters));
      const CallScope scope(config.num_threads, config.verbosity);
      std::optional<TableHook> hook;
      if (earlier) hook = hook_to_continue(*earlier, config);
      if (reference == nullptr && !earlier) config = with_columns_of_checkpoint(std::move(config));
      if (reference != nullptr && !reference->rows.data()->raw_values.empty())
        config.linear_tree = true;
      data = std::make_shared<Dataset>(
          build(config, reference != nullptr ? reference->rows.data()->binning : nullptr,
                hook ? &*hook : nullptr, *collective));
    });
    *dataset =
        new ramet_dataset{RowSet(std::move(data)), std::move(earlier), std::move(collective)};
  });
}

// On the device that has the table, or that the parameters choose, or else on the host.
Dataset bin_anywhere(const ramet_table& given, const Config& config,
                     const std::shared_ptr<const Binning>& binning, const TableHook* hook,
                     Collective& collective) {
  Table table = given.table;
  if (given.queue && given.rows() > 0 && !given.columns.empty()) {
    table = resident_table(std::move(table), given.columns, given.rows(),
                           launcher_of(*given.queue, given.columns[0].view.values, config));
  }
  // Ranks choose their devices later, by their places on the machine.
  if (given.queue || collective.is_shared())
    return bin_table(std::move(table), config, binning, hook, collective);
  const ocl::DeviceSettings device(config);
  try {
    table.scanner = upload_to_scan(given.columns, given.rows(), device);
    return bin_table(std::move(table), config, binning, hook, collective);
  } catch (const Error& error) {
    if (!ocl::pass_over_gpu(device, error)) throw;
  }
  return bin_table(given.table, config, binning, hook, collective);
}

Field field_of(ramet_field field) {
  static_assert(static_cast<int>(Field::kEvent) == RAMET_FIELD_EVENT);
  if (field < 0 || field > RAMET_FIELD_EVENT)
    fail(ErrorKind::kArgument, "{} is not a field", field);
  return static_cast<Field>(field);
}

void set_field_of(ramet_dataset* dataset, ramet_field field, const MatrixView& values) {
  Dataset& data = required(dataset, "dataset")->to_change();
  if (dataset->earlier && field == RAMET_FIELD_INITIAL_SCORE && values.rows > 0)
    check_offsets(*dataset->earlier, values.columns, "the dataset");
  set_field(data.targets, data.binning->schema, data.rows, field_of(field), values);
}

}  // namespace

Dataset& ramet_dataset::to_change() {
  if (use.use_count() > 1) fail(ErrorKind::kArgument, "the dataset is in use by a trainer");
  rows = RowSet(rows.as_dataset());
  if (rows.data().use_count() > 1) {
    auto copy = std::make_shared<Dataset>(copy_row_range(*rows.data(), 0, rows.size()));
    copy->first_row = rows.first_rank();
    rows = RowSet(std::move(copy));
  }
  auto& data = const_cast<Dataset&>(*rows.data());
  data.derived.clear();
  return data;
}

ramet_status ramet_dataset_from_table(const ramet_table* table, const char* parameters,
                                      const ramet_basis* basis, ramet_dataset** dataset) {
  return make_dataset(parameters, basis, dataset,
                      [&](const Config& config, const auto& binning, const TableHook* hook,
                          Collective& collective) {
                        return bin_anywhere(*required(table, "table"), config, binning, hook,
                                            collective);
                      });
}

ramet_status ramet_dataset_from_file(const char* path, const char* parameters,
                                     const ramet_basis* basis, ramet_dataset** dataset) {
  const ramet_status status =
      make_dataset(parameters, basis, dataset,
                   [&](const Config& config, const auto& binning, const TableHook* hook,
                       Collective& collective) {
                     return load_dataset(required(path, "path"), config, binning, hook, collective);
                   });
  return status != RAMET_OK ? status : guarded([&] {
    (*dataset)->files = side_files_of(path);
    (*dataset)->files.emplace_back(path);
  });
}

ramet_status ramet_dataset_subset(const ramet_dataset* whole, const ramet_matrix* rows,
                                  ramet_dataset** dataset) {
  return guarded([&] {
    Collective& collective = *required(whole, "whole")->collective;
    std::optional<RowSet> subset;
    collective.together([&] {
      required(dataset, "dataset");
      subset = subset_of(whole->rows, view_of(rows, "rows"), collective);
    });
    *dataset = new ramet_dataset{subset.value(), whole->earlier, whole->collective, whole->files};
  });
}

ramet_status ramet_dataset_folds(const ramet_dataset* whole, const char* parameters,
                                 ramet_dataset** training, ramet_dataset** held_out,
                                 int64_t count) {
  return guarded([&] {
    Collective& collective = *required(whole, "whole")->collective;
    std::vector<Fold> folds;
    collective.together([&] {
      required(training, "training");
      required(held_out, "held_out");
      Config config(settings_of(parameters));
      config.apply({{"nfold", std::to_string(count), {}}});
      if (whole->earlier) config = with_parameters_of(*whole->earlier, config);
      const CallScope scope(config.num_threads, config.verbosity);
      folds = make_folds(whole->rows, FoldSettings(config), collective);
    });
    for (size_t fold = 0; fold < folds.size(); ++fold) {
      training[fold] =
          new ramet_dataset{folds[fold].training, whole->earlier, whole->collective, whole->files};
      held_out[fold] =
          new ramet_dataset{folds[fold].held_out, whole->earlier, whole->collective, whole->files};
    }
  });
}

ramet_status ramet_dataset_set_field(ramet_dataset* dataset, ramet_field field,
                                     const ramet_matrix* values) {
  return guarded([&] { set_field_of(dataset, field, view_of(values, "values")); });
}

ramet_status ramet_dataset_set_device_field(ramet_dataset* dataset, ramet_field field,
                                            const ramet_matrix* values, const ramet_queue* queue) {
  return guarded([&] { set_field_of(dataset, field, fetch(values, "values", queue).view); });
}

ramet_status ramet_dataset_get_field(const ramet_dataset* dataset, ramet_field field,
                                     double* values, int64_t capacity, int64_t* count) {
  return guarded([&] {
    const std::vector<double> all =
        field_values(required(dataset, "dataset")->rows.targets(), field_of(field));
    const size_t written = std::min(all.size(), count_of(capacity, "capacity"));
    if (written > 0) std::copy_n(all.begin(), written, required(values, "values"));
    *required(count, "count") = std::ssize(all);
  });
}

ramet_status ramet_dataset_describe(const ramet_dataset* dataset, char** json) {
  return guarded([&] {
    const Dataset& data = *required(dataset, "dataset")->rows.data();
    std::vector<u32> bins(data.binning->schema.features);
    for (const BinnedFeature& feature : data.features())
      bins[feature.index] = feature.mapper.bins();
    Json summary = schema_summary(data.binning->schema);
    summary["rows"] = dataset->rows.size();
    summary["bins"] = bins;
    hand_over(summary.dump(), json);
  });
}

ramet_status ramet_dataset_save(const ramet_dataset* dataset, const char* path) {
  return guarded([&] {
    if (required(dataset, "dataset")->earlier || dataset->collective->is_shared())
      fail(ErrorKind::kArgument,
           "a shard, or a dataset with an earlier model's predictions, cannot be saved");
    if (!is_binary_dataset(required(path, "path"))) check_outputs({{"path", path}}, dataset->files);
    save_binary_dataset(*dataset->rows.as_dataset(), path);
  });
}

void ramet_dataset_free(ramet_dataset* dataset) { delete dataset; }
