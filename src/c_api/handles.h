#pragma once

#include <memory>
#include <optional>

#include "c_api/boundary.h"
#include "dataset/row_set.h"
#include "io/memory_table.h"
#include "model/model.h"
#include "predict/binned_rows.h"

struct ramet_table {
  const ramet::Table& on_host() const {
    if (queue)
      ramet::fail(ramet::ErrorKind::kArgument,
                  "a table on a device cannot be appended, or added to");
    return table;
  }
  size_t rows() const { return queue ? device_rows : table.rows(); }

  ramet::Table table;
  // The caller's, if it has all rows of each in one array.
  std::vector<ramet::SourceColumn> columns{};
  // On a device, the table has only the names and the weights.
  std::optional<ramet_queue> queue{};
  size_t device_rows = 0;
};

struct ramet_dataset {
  // Subsets share the whole's rows, so they are copied before they change.
  ramet::Dataset& to_change();

  ramet::RowSet rows;
  std::shared_ptr<const ramet::Model> earlier;
  std::shared_ptr<ramet::Collective> collective;
  std::vector<std::string> files{};  // that it was read from
  mutable ramet::DatasetScores scores{};
  std::shared_ptr<void> use = std::make_shared<char>();  // each trainer of it holds a copy
};

struct ramet_model {
  explicit ramet_model(ramet::Model made)
      : model(std::make_shared<const ramet::Model>(std::move(made))) {}

  std::shared_ptr<const ramet::Model> model;
};
