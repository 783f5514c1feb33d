// Making datasets from whole tables, and from each other.
#include <functional>

#include "boosting/model_header.h"
#include "calls.h"
#include "config/parameter_table.h"
#include "data_handle.h"
#include "dataset/binary_dataset.h"
#include "dataset/data_file.h"
#include "dataset/dataset_copy.h"
#include "tables.h"

namespace ramet::compat {
namespace {

using Builder = FunctionRef<Dataset(const Config&, const std::shared_ptr<const Binning>&)>;

int make(const char* parameters, DataHandle* reference, DataHandle** out, Builder build) {
  return answer(parameters, [&](Config config) {
    required(out, "out");
    if (reference == nullptr) {
      *out = new DataHandle(build(config, nullptr));
      return;
    }
    config.linear_tree = config.linear_tree || reference->config().linear_tree;
    *out = new DataHandle(build(config, reference->binning()));
  });
}

int from_table(const char* parameters, DataHandle* reference, DataHandle** out,
               FunctionRef<Table()> table) {
  return make(parameters, reference, out, [&](const Config& config, const auto& binning) {
    return bin_in_memory(table(), config, binning);
  });
}

}  // namespace

LGBM_API int LGBM_DatasetCreateFromFile(const char* path, const char* parameters,
                                        DataHandle* reference, DataHandle** out) {
  return make(parameters, reference, out, [&](Config config, const auto& binning) {
    config.pre_partition = false;
    Dataset data = load_dataset(required(path, "filename"), config, binning);
    if (!binning) with_bin_parameters(config, *data.binning);
    return data;
  });
}

LGBM_API int LGBM_DatasetCreateFromMat(const void* data, int type, int32_t rows, int32_t columns,
                                       int is_by_row, const char* parameters, DataHandle* reference,
                                       DataHandle** out) {
  return from_table(parameters, reference, out, [&] {
    return matrix_table(matrix_of(data, type, rows, columns, is_by_row != 0));
  });
}

LGBM_API int LGBM_DatasetCreateFromMats(int32_t count, const void** data, int type,
                                        const int32_t* rows, int32_t columns, const int* is_by_row,
                                        const char* parameters, DataHandle* reference,
                                        DataHandle** out) {
  return from_table(parameters, reference, out, [&] {
    std::vector<Table> parts(count_of(count, "nmat"));
    for (size_t i = 0; i < parts.size(); ++i)
      parts[i] = matrix_table(matrix_of(required(data, "data")[i], type, required(rows, "nrow")[i],
                                        columns, required(is_by_row, "is_row_major")[i] != 0));
    return stacked(std::move(parts));
  });
}

LGBM_API int LGBM_DatasetCreateFromCSR(const void* starts, int start_type, const int32_t* indices,
                                       const void* values, int type, int64_t start_count,
                                       int64_t entries, int64_t columns, const char* parameters,
                                       DataHandle* reference, DataHandle** out) {
  return from_table(parameters, reference, out, [&] {
    return table_of({starts, start_type, indices, values, type, start_count, entries, columns},
                    false);
  });
}

LGBM_API int LGBM_DatasetCreateFromCSC(const void* starts, int start_type, const int32_t* indices,
                                       const void* values, int type, int64_t start_count,
                                       int64_t entries, int64_t rows, const char* parameters,
                                       DataHandle* reference, DataHandle** out) {
  return from_table(parameters, reference, out, [&] {
    return table_of({starts, start_type, indices, values, type, start_count, entries, rows}, true);
  });
}

using RowEntries = std::vector<std::pair<int, double>>;

LGBM_API int LGBM_DatasetCreateFromCSRFunc(const std::function<void(int, RowEntries&)>* read_row,
                                           int rows, int64_t columns, const char* parameters,
                                           DataHandle* reference, DataHandle** out) {
  return from_table(parameters, reference, out, [&] {
    std::vector<i64> starts{0};
    std::vector<i32> indices;
    std::vector<double> values;
    for (int row = 0; row < rows; ++row) {
      RowEntries entries;
      (*required(read_row, "get_row_funptr"))(row, entries);
      for (const auto& [column, value] : entries) {
        indices.push_back(column);
        values.push_back(value);
      }
      starts.push_back(std::ssize(values));
    }
    return table_of({starts.data(), kLongs, indices.data(), values.data(), kDoubles,
                     std::ssize(starts), starts.back(), columns},
                    false);
  });
}

LGBM_API int LGBM_DatasetCreateFromArrow(int64_t count, ArrowArray* chunks, ArrowSchema* schema,
                                         const char* parameters, DataHandle* reference,
                                         DataHandle** out) {
  return from_table(parameters, reference, out, [&] { return table_of(count, chunks, schema); });
}

LGBM_API int LGBM_DatasetCreateFromArrowStream(ArrowArrayStream* stream, const char* parameters,
                                               DataHandle* reference, DataHandle** out) {
  return from_table(parameters, reference, out, [&] { return table_of(stream); });
}

LGBM_API int LGBM_DatasetGetSubset(const DataHandle* whole, const int32_t* rows, int32_t count,
                                   const char* parameters, DataHandle** out) {
  return make(parameters, nullptr, out, [&](const Config&, const auto&) {
    const std::vector<u32> kept(required(rows, "used_row_indices"),
                                rows + count_of(count, "num_used_row_indices"));
    if (kept.empty() || !std::ranges::is_sorted(kept) ||
        kept.back() >= required(whole, "handle")->rows())
      fail(ErrorKind::kArgument,
           "used_row_indices should be sorted, not empty, and among the dataset's rows");
    return copy_rows(*whole->data(), kept);
  });
}

LGBM_API int LGBM_DatasetSaveBinary(const DataHandle* handle, const char* path) {
  return answer([&] {
    save_binary_dataset(*required(handle, "handle")->data(), required(path, "filename"));
  });
}

// A client that is refused makes the dataset again, if it still can.
LGBM_API int LGBM_DatasetUpdateParamChecking(const char* old_parameters,
                                             const char* new_parameters) {
  return answer([&] {
    const Config before(parse(old_parameters));
    const Config after(parse(new_parameters));
    for (const Parameter& parameter : parameter_table()) {
      const std::string_view name = parameter.name;
      const bool is_fixed = parameter.section == "Bins" || parameter.section == "Data files" ||
                            name == "linear_tree" || name == "feature_pre_filter" ||
                            name == "pre_partition" || name == "precise_float_parser";
      if (is_fixed && name != "save_binary" && after.is_given(name) &&
          parameter.text(before) != parameter.text(after))
        fail(ErrorKind::kArgument, "Cannot change {} after constructed Dataset handle.",
             name == "forcedbins_filename" ? "forced bins" : name);
    }
  });
}

LGBM_API int LGBM_DatasetFree(DataHandle* handle) {
  delete handle;
  return 0;
}

}  // namespace ramet::compat
