// Datasets that are made empty, and then filled batch by batch.
#include <cstdlib>
#include <filesystem>

#include "calls.h"
#include "common/files.h"
#include "data_handle.h"
#include "dataset/binary_dataset.h"
#include "tables.h"

namespace ramet::compat {
namespace {

size_t sample_size(int32_t rows, const Config& config) {
  return std::min<size_t>(count_of(rows, "num_total_row"), config.bin_construct_sample_cnt);
}

// Binary datasets are only ever files.
void with_temporary_path(FunctionRef<void(const std::string&)> use) {
  std::string folder = std::filesystem::temp_directory_path() / "ramet-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) fail(ErrorKind::kFile, "cannot make {}", folder);
  const std::shared_ptr<void> remove(nullptr, [&](void*) {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  });
  use(folder + "/reference");
}

}  // namespace

LGBM_API int LGBM_GetSampleCount(int32_t rows, const char* parameters, int* count) {
  return answer(parameters, [&](const Config& config) { give(count, sample_size(rows, config)); });
}

LGBM_API int LGBM_SampleIndices(int32_t rows, const char* parameters, int32_t* indices,
                                int32_t* count) {
  return answer(parameters, [&](const Config& config) {
    const u64 key = config.random_key(RandomStream::kBinSample, config.data_random_seed);
    const size_t size = sample_size(rows, config);
    // One row of each of `size` stretches.
    for (size_t i = 0; i < size; ++i) {
      const size_t first = rows * i / size;
      required(indices, "out")[i] =
          static_cast<int32_t>(first + mix(key, i) % (rows * (i + 1) / size - first));
    }
    give(count, size);
  });
}

LGBM_API int LGBM_DatasetCreateFromSampledColumn(const double** values, const int** rows,
                                                 int32_t columns, const int* counts,
                                                 int32_t sampled_rows, int32_t own_rows,
                                                 int64_t /*all_rows*/, const char* parameters,
                                                 DataHandle** out) {
  return answer(parameters, [&](const Config& config) {
    std::vector<i64> starts{0};
    std::vector<i32> all_rows;
    std::vector<double> all_values;
    for (int32_t column = 0; column < columns; ++column) {
      const size_t count = count_of(required(counts, "num_per_col")[column], "num_per_col");
      all_rows.insert(all_rows.end(), required(rows, "sample_indices")[column],
                      rows[column] + count);
      all_values.insert(all_values.end(), required(values, "sample_data")[column],
                        values[column] + count);
      starts.push_back(std::ssize(all_rows));
    }
    required(out, "out");
    *out = new DataHandle(count_of(own_rows, "num_local_row"), config, nullptr,
                          table_of({starts.data(), kLongs, all_rows.data(), all_values.data(),
                                    kDoubles, std::ssize(starts), starts.back(), sampled_rows},
                                   true));
  });
}

LGBM_API int LGBM_DatasetCreateByReference(DataHandle* reference, int64_t rows, DataHandle** out) {
  return answer([&] {
    required(out, "out");
    *out = new DataHandle(count_of(rows, "num_total_row"),
                          required(reference, "reference")->config(), reference->binning(), {});
  });
}

LGBM_API int LGBM_DatasetSerializeReferenceToBinary(DataHandle* handle, std::string** out,
                                                    int32_t* size) {
  return answer([&] {
    const auto binning = required(handle, "handle")->binning();
    const std::vector<double> zeros(binning->schema.features);
    const DataHandle one_row(
        bin_in_memory(matrix_table(matrix_of(zeros.data(), kDoubles, 1, std::ssize(zeros), true)),
                      Config(), binning));
    with_temporary_path([&](const std::string& path) {
      save_binary_dataset(*one_row.data(), path);
      std::string bytes = read_file(path, INT32_MAX);
      give(size, bytes.size());
      required(out, "out");
      *out = new std::string(std::move(bytes));
    });
  });
}

LGBM_API int LGBM_DatasetCreateFromSerializedReference(const char* bytes, int32_t size,
                                                       int64_t rows, int32_t classes,
                                                       const char* parameters, DataHandle** out) {
  return answer(parameters, [&](const Config& config) {
    required(out, "out");
    with_temporary_path([&](const std::string& path) {
      write_file(path, {required(bytes, "ref_buffer"), count_of(size, "ref_buffer_size")});
      *out =
          new DataHandle(count_of(rows, "num_row"), config, load_binary_dataset(path).binning, {});
      (*out)->classes = std::max(classes, 1);
    });
  });
}

LGBM_API int LGBM_ByteBufferGetAt(const std::string* bytes, int32_t index, uint8_t* value) {
  return answer([&] { give(value, required(bytes, "handle")->at(index)); });
}

LGBM_API int LGBM_ByteBufferFree(std::string* bytes) {
  delete bytes;
  return 0;
}

LGBM_API int LGBM_DatasetInitStreaming(DataHandle* handle, int32_t /*has_weights*/,
                                       int32_t /*has_scores*/, int32_t /*has_queries*/,
                                       int32_t classes, int32_t /*callers*/, int32_t /*threads*/) {
  return answer([&] {
    required(handle, "dataset")->classes = std::max(classes, 1);
    handle->waits_to_finish = true;
  });
}

LGBM_API int LGBM_DatasetPushRowsWithMetadata(DataHandle* handle, const void* data, int type,
                                              int32_t rows, int32_t columns, int32_t first,
                                              const float* labels, const float* weights,
                                              const double* scores, const int32_t* queries,
                                              int32_t /*caller*/) {
  return answer([&] {
    required(handle, "dataset")
        ->push(first, matrix_table(matrix_of(data, type, rows, columns, true)),
               {labels, weights, scores, queries});
  });
}

LGBM_API int LGBM_DatasetPushRows(DataHandle* handle, const void* data, int type, int32_t rows,
                                  int32_t columns, int32_t first) {
  return LGBM_DatasetPushRowsWithMetadata(handle, data, type, rows, columns, first, nullptr,
                                          nullptr, nullptr, nullptr, 0);
}

LGBM_API int LGBM_DatasetPushRowsByCSRWithMetadata(DataHandle* handle, const void* starts,
                                                   int start_type, const int32_t* indices,
                                                   const void* values, int type,
                                                   int64_t start_count, int64_t entries,
                                                   int64_t first, const float* labels,
                                                   const float* weights, const double* scores,
                                                   const int32_t* queries, int32_t /*caller*/) {
  return answer([&] {
    const auto columns = static_cast<int64_t>(required(handle, "dataset")->schema().features);
    handle->push(
        first,
        table_of({starts, start_type, indices, values, type, start_count, entries, columns}, false),
        {labels, weights, scores, queries});
  });
}

LGBM_API int LGBM_DatasetPushRowsByCSR(DataHandle* handle, const void* starts, int start_type,
                                       const int32_t* indices, const void* values, int type,
                                       int64_t start_count, int64_t entries, int64_t /*columns*/,
                                       int64_t first) {
  return LGBM_DatasetPushRowsByCSRWithMetadata(handle, starts, start_type, indices, values, type,
                                               start_count, entries, first, nullptr, nullptr,
                                               nullptr, nullptr, 0);
}

LGBM_API int LGBM_DatasetSetWaitForManualFinish(DataHandle* handle, int waits) {
  return answer([&] { required(handle, "dataset")->waits_to_finish = waits != 0; });
}

LGBM_API int LGBM_DatasetMarkFinished(DataHandle* handle) {
  return answer([&] { required(handle, "dataset")->finish(); });
}

}  // namespace ramet::compat
