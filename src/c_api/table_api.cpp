#include "c_api/handles.h"
#include "c_api/views.h"
#include "dataset/fields.h"
#include "io/arrow_table.h"
#include "predict/hashing.h"

using namespace ramet;

namespace {

ramet_table* make_table(std::vector<SourceColumn> columns, size_t rows, const ramet_queue* queue) {
  if (queue == nullptr) return new ramet_table{columns_table(columns, rows), std::move(columns)};
  Table names = empty_table(columns.size());
  names.schema = schema_of(columns);
  return new ramet_table{std::move(names), std::move(columns), *queue, rows};
}

}  // namespace

ramet_status ramet_table_from_matrix(const ramet_matrix* matrix, const ramet_queue* queue,
                                     ramet_table** table) {
  return guarded([&] {
    required(table, "table");
    const MatrixView view = view_of(matrix, "matrix", queue);
    *table = make_table(columns_of(view), view.rows, queue);
  });
}

ramet_status ramet_table_from_columns(const ramet_column* columns, int64_t count, int64_t rows,
                                      const ramet_queue* queue, ramet_table** table) {
  return guarded([&] {
    required(table, "table");
    const size_t row_count = count_of(rows, "rows");
    std::vector<SourceColumn> views(empty_table(count_of(count, "count")).columns.size());
    for (size_t i = 0; i < views.size(); ++i)
      views[i] = view_of(required(columns, "columns")[i], row_count, queue);
    *table = make_table(std::move(views), row_count, queue);
  });
}

ramet_status ramet_table_from_typed_columns(const ramet_column* columns, const ramet_kind* kinds,
                                            int64_t count, int64_t rows, ramet_table** table) {
  static_assert(static_cast<int>(ColumnKind::kUnreadable) == RAMET_UNREADABLE);
  return guarded([&] {
    required(table, "table");
    const size_t row_count = count_of(rows, "rows");
    std::vector<SourceColumn> views(empty_table(count_of(count, "count")).columns.size());
    for (size_t i = 0; i < views.size(); ++i) {
      const ramet_kind kind = required(kinds, "kinds")[i];
      if (kind < 0 || kind > RAMET_UNREADABLE) fail(ErrorKind::kArgument, "{} is not a kind", kind);
      views[i] = view_of(required(columns, "columns")[i], kind == RAMET_UNREADABLE ? 0 : row_count,
                         nullptr);
      views[i].kind = static_cast<ColumnKind>(kind);
    }
    *table = make_table(std::move(views), row_count, nullptr);
  });
}

ramet_status ramet_table_set_weights(ramet_table* table, const ramet_matrix* weights) {
  return guarded([&] {
    const size_t rows = required(table, "table")->rows();
    set_field(table->table.targets, {}, rows, Field::kWeight, view_of(weights, "weights"));
  });
}

ramet_status ramet_table_set_device_weights(ramet_table* table, const ramet_matrix* weights,
                                            const ramet_queue* queue) {
  return guarded([&] {
    const size_t rows = required(table, "table")->rows();
    set_field(table->table.targets, {}, rows, Field::kWeight,
              fetch(weights, "weights", queue).view);
  });
}

ramet_status ramet_table_from_sparse(const ramet_sparse* sparse, ramet_table** table) {
  return guarded([&] {
    required(table, "table");
    *table = new ramet_table{sparse_table(view_of(*required(sparse, "sparse")))};
  });
}

ramet_status ramet_table_from_arrow(ArrowArrayStream* stream, ramet_table** table) {
  return guarded([&] {
    required(table, "table");
    *table = new ramet_table{arrow_table(*required(stream, "stream"))};
  });
}

ramet_status ramet_table_append(ramet_table** table, const ramet_table* batch) {
  return guarded([&] {
    const Table& more = required(batch, "batch")->on_host();
    if (*required(table, "table") != nullptr) {
      (*table)->on_host();
      (*table)->columns.clear();
      return append_rows((*table)->table, more);
    }
    Table first = empty_table(more.schema.features);
    append_rows(first, more);
    *table = new ramet_table{std::move(first)};
  });
}

ramet_status ramet_table_set_names(ramet_table* table, const char* const* names, int64_t count) {
  return guarded([&] {
    const InputSchema& schema = required(table, "table")->table.schema;
    if (count_of(count, "count") != schema.features)
      fail(ErrorKind::kArgument, "there are {} names for {} columns", count, schema.features);
    std::vector<SourceColumn> named = table->columns;
    named.resize(schema.features);
    for (size_t i = 0; i < named.size(); ++i)
      named[i].name = required(required(names, "names")[i], "a name");
    set_names(table->table, schema_of(named).feature_names);
    if (!table->columns.empty()) table->columns = std::move(named);
  });
}

ramet_status ramet_table_shape(const ramet_table* table, int64_t* rows, int64_t* columns) {
  return guarded([&] {
    required(columns, "columns");
    *required(rows, "rows") = static_cast<int64_t>(required(table, "table")->rows());
    *columns = static_cast<int64_t>(table->table.schema.features);
  });
}

void ramet_table_free(ramet_table* table) { delete table; }

ramet_status ramet_hash_buckets(const ramet_column* column, int64_t rows, int32_t buckets,
                                uint32_t seed, const char* parameters, const ramet_queue* queue,
                                void* results) {
  return call(parameters, [&](const Config& config) {
    const size_t count = count_of(rows, "rows");
    const SourceColumn source = view_of(*required(column, "column"), count, queue);
    if (buckets < 1) fail(ErrorKind::kArgument, "buckets is {}, but must be at least 1", buckets);
    if (source.dictionary)
      fail(ErrorKind::kArgument, "the column has a dictionary; hash that instead");
    if (count == 0) return;
    const Hashing hashing{static_cast<u32>(buckets), seed, 0};
    const Address target = address_of(required(results, "results"), queue);
    if (queue == nullptr)
      return hash_column(source.view, hashing, config, {static_cast<i32*>(results), count});
    hash_in_place(*launcher_of(*queue, target, config), source.view, count, hashing, target);
  });
}
