// Single rows, with all set-up done beforehand.
#include "predict/row_scorer.h"
#include "prediction.h"
#include "tables.h"

namespace ramet::compat {

struct FastConfig {
  FastConfig(std::shared_ptr<const KeptPredictor> source, int value_type, int64_t width)
      : predictor(std::move(source)),
        scorer(predictor->batches.compiled()),
        type(value_type),
        columns(width) {
    check_columns(*predictor, count_of(columns, "ncol"));
    if (type != kFloats && type != kDoubles)
      fail(ErrorKind::kArgument, "a single row must be of floats or doubles");
  }

  void score(const void* row, int row_type, int64_t* count, double* results) const {
    if (predictor->config.predict_contrib ||
        static_cast<size_t>(columns) != predictor->model->schema.features)
      return predict(*predictor, matrix_table(matrix_of(row, row_type, 1, columns, true)), count,
                     results);
    give(count, predictor->batches.width());
    required(results, "out_result");
    if (row_type == kFloats) return scorer.score(static_cast<const float*>(row), results);
    scorer.score(static_cast<const double*>(row), results);
  }

  std::shared_ptr<const KeptPredictor> predictor;
  RowScorer scorer;
  int type;
  int64_t columns;
};

LGBM_API int LGBM_BoosterPredictForCSRSingleRowFastInit(BoosterHandle* handle, int kind, int first,
                                                        int rounds, int type, int64_t columns,
                                                        const char* parameters, FastConfig** out) {
  return answer([&] {
    required(out, "out_fastConfig");
    *out = new FastConfig(predictor_for(handle, {kind, first, rounds, parameters}), type, columns);
  });
}

LGBM_API int LGBM_BoosterPredictForMatSingleRowFastInit(BoosterHandle* handle, int kind, int first,
                                                        int rounds, int type, int32_t columns,
                                                        const char* parameters, FastConfig** out) {
  return LGBM_BoosterPredictForCSRSingleRowFastInit(handle, kind, first, rounds, type, columns,
                                                    parameters, out);
}

LGBM_API int LGBM_BoosterPredictForMatSingleRowFast(const FastConfig* fast, const void* row,
                                                    int64_t* count, double* results) {
  return answer([&] {
    required(fast, "fastConfig_handle")->score(required(row, "data"), fast->type, count, results);
  });
}

LGBM_API int LGBM_BoosterPredictForCSRSingleRowFast(const FastConfig* fast, const void* starts,
                                                    int start_type, const int32_t* indices,
                                                    const void* values, int64_t /*start_count*/,
                                                    int64_t entries, int64_t* count,
                                                    double* results) {
  return answer([&] {
    double range[2];
    matrix_of(starts, start_type, 2, 1, true).column(0).read(0, range);
    const ColumnView given =
        matrix_of(values, required(fast, "fastConfig_handle")->type, entries, 1, true).column(0);
    std::vector<double> row(fast->columns);
    for (auto i = static_cast<i64>(range[0]); i < static_cast<i64>(range[1]); ++i) {
      if (i < 0 || required(indices, "indices")[i] < 0)
        fail(ErrorKind::kData, "entry {} is outside the row", i);
      if (static_cast<size_t>(indices[i]) < row.size()) given.read(i, {&row[indices[i]], 1});
    }
    fast->score(row.data(), kDoubles, count, results);
  });
}

LGBM_API int LGBM_FastConfigFree(FastConfig* fast) {
  delete fast;
  return 0;
}

}  // namespace ramet::compat
