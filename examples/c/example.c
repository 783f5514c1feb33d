/* Trains on four rows, and predicts for a fifth. */
#include <ramet/ramet.h>
#include <stdio.h>

int main(void) {
  const float cells[] = {1, 2, 3, 4};
  const int32_t targets[] = {10, 10, 30, 30};
  const ramet_matrix features = {cells, 4, 1, sizeof(float), 0, RAMET_FLOAT32};
  const ramet_matrix labels = {targets, 4, 1, sizeof(int32_t), 0, RAMET_INT32};
  const float row[] = {3.5F};
  double result = 0;

  ramet_table* table = NULL;
  ramet_dataset* dataset = NULL;
  ramet_trainer* trainer = NULL;
  ramet_model* model = NULL;
  ramet_predictor* predictor = NULL;
  const int has_failed =
      ramet_table_from_matrix(&features, NULL, &table) ||
      ramet_dataset_from_table(table, "min_data_in_bin=1", NULL, &dataset) ||
      ramet_dataset_set_field(dataset, RAMET_FIELD_LABEL, &labels) ||
      ramet_trainer_create(dataset, "min_data_in_leaf=1 learning_rate=0.5", &trainer) ||
      ramet_trainer_run(trainer, NULL, NULL, &model) ||
      ramet_predictor_create(model, NULL, &predictor) ||
      ramet_predictor_run_row(predictor, row, RAMET_FLOAT32, 1, &result, 1);
  if (has_failed) {
    fprintf(stderr, "%s\n", ramet_last_error());
  } else {
    printf("Ramet %s predicts %.2f\n", ramet_version(), result);
  }

  ramet_predictor_free(predictor);
  ramet_model_free(model);
  ramet_trainer_free(trainer);
  ramet_dataset_free(dataset);
  ramet_table_free(table);
  return has_failed;
}
