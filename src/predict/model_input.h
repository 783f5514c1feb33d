#pragma once

#include <map>
#include <mutex>
#include <set>

#include "model/pandas_lists.h"
#include "predict/host_rows.h"

namespace ramet {

// Reads tables as a model's training table was read. Any number of threads may share one.
class ModelInput {
 public:
  // A schema, and the coder of its dictionaries.
  struct Reading {
    const InputSchema& schema;
    const CategoryCoder& coder;
  };
  // What is carried from one part of a table to the next.
  struct Progress {
    size_t rows = 0;
    std::map<size_t, DateOrder> date_orders;
    std::set<size_t> reported_features;
  };

  // Both must outlive this.
  ModelInput(const CompiledModel& model, const Config& config);

  // The model's own, unless it is LightGBM's and has lists of categories for such a table.
  Reading reading_for(bool has_names, FunctionRef<PandasLists::Given(size_t feature)> given) const;

  // For a caller's table.
  HostRows rows_of(Table table) const;
  // For one whose columns are matched already. `given` describes them as their container does.
  HostRows rows_of(Table table, const InputSchema& given, Reading reading,
                   Progress& progress) const;

 private:
  struct ListedSchema {
    explicit ListedSchema(InputSchema made) : schema(std::move(made)), coder(schema) {}

    InputSchema schema;
    CategoryCoder coder;
  };

  const CompiledModel& model_;
  const Config& config_;
  PandasLists lists_;
  mutable std::mutex mutex_;
  mutable std::map<PandasLists::Assignment, ListedSchema> listed_;
};

// What a caller's table has in one of its columns, which may be kNoColumn.
PandasLists::Given given_in(const Table& table, size_t column);

}  // namespace ramet
