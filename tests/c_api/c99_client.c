/* The header must be plain C99, and the library usable from it. */
#include <ramet/ramet.h>
#include <stdio.h>

int main(void) {
  const float cells[] = {1, 2, 3, 4};
  const int32_t targets[] = {10, 10, 30, 30};
  const ramet_matrix features = {cells, 4, 1, sizeof(float), 0, RAMET_FLOAT32};
  const ramet_matrix labels = {targets, 4, 1, sizeof(int32_t), 0, RAMET_INT32};
  ramet_dataset* dataset = NULL;
  ramet_model* model = NULL;
  double results[4];
  if (ramet_dataset_from_matrix(&features, "min_data_in_bin=1", NULL, &dataset) ||
      ramet_dataset_set_field(dataset, RAMET_FIELD_LABEL, &labels) ||
      ramet_train(dataset, NULL, 0, "min_data_in_leaf=1 learning_rate=0.5", &model) ||
      ramet_model_predict(model, &features, NULL, results, 4)) {
    fprintf(stderr, "%s\n", ramet_last_error());
    return 1;
  }
  ramet_model_free(model);
  ramet_dataset_free(dataset);
  printf("Ramet %s predicts %g and %g\n", ramet_version(), results[0], results[3]);
  return results[0] > 9.99 && results[0] < 10.01 && results[3] > 29.99 && results[3] < 30.01 ? 0
                                                                                             : 1;
}
