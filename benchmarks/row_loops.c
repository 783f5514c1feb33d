/* Loops of single-row calls, since a call from Python would cost more than it times. */
#include <stdint.h>

typedef int32_t (*RametRow)(const void*, const void*, int32_t, int64_t, double*, int64_t);
typedef int (*LightGbmRow)(void*, const void*, int64_t*, double*);

void ramet_rows(RametRow predict, const void* predictor, const float* cells, int64_t rows,
                int64_t columns, double* results) {
  for (int64_t row = 0; row < rows; ++row)
    predict(predictor, cells + row * columns, 0, columns, results + row, 1);
}

void lightgbm_rows(LightGbmRow predict, void* config, const float* cells, int64_t rows,
                   int64_t columns, double* results) {
  int64_t written = 0;
  for (int64_t row = 0; row < rows; ++row)
    predict(config, cells + row * columns, &written, results + row);
}
