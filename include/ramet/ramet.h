/* Ramet's C API: gradient-boosted trees that are the same on every device.
 *
 * Errors. A function that can fail returns a ramet_status. On failure it leaves its outputs as they
 * were, and ramet_last_error() says why. No function throws, exits or aborts.
 *
 * Parameters are text: `key=value` pairs between blanks, with the names of docs/parameters.md. Put
 * a value in quotes if it holds blanks. NULL means the defaults. All text is UTF-8.
 *
 * Memory. The library keeps no pointer to the caller's memory after a call returns. Handles may be
 * freed in any order, and freeing NULL does nothing.
 *
 * Threads. Any number of threads may pass the same handle as `const`. A call that takes it
 * otherwise must be the only one using it. */
#ifndef RAMET_RAMET_H
#define RAMET_RAMET_H

#include <stdint.h>

#if defined(__GNUC__)
#define RAMET_API __attribute__((visibility("default")))
#else
#define RAMET_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add values to each set of constants. */
typedef int32_t ramet_status;
enum {
  RAMET_OK = 0,
  RAMET_ERROR_ARGUMENT = 1, /* a bad argument or parameter */
  RAMET_ERROR_DATA = 2,     /* data or a model that cannot be used */
  RAMET_ERROR_FILE = 3,     /* a file that cannot be read or written */
  RAMET_ERROR_DEVICE = 4,   /* a device that is absent or has failed */
  RAMET_ERROR_MEMORY = 5,
  RAMET_ERROR_INTERNAL = 6
};

/* The message of this thread's last failure. It is valid until the thread's next one. */
RAMET_API const char* ramet_last_error(void);

/* Such as "0.1.0". */
RAMET_API const char* ramet_version(void);

typedef int32_t ramet_type;
enum {
  RAMET_FLOAT32 = 0,
  RAMET_FLOAT64 = 1,
  RAMET_INT8 = 2,
  RAMET_INT16 = 3,
  RAMET_INT32 = 4,
  RAMET_INT64 = 5,
  RAMET_UINT8 = 6,
  RAMET_UINT16 = 7,
  RAMET_UINT32 = 8,
  RAMET_UINT64 = 9
};

/* A matrix in host memory. Cell (r, c) is at data + r * row_stride + c * column_stride, in bytes,
 * so row-major, column-major and sliced arrays all pass as they are. NaN is a missing value. */
typedef struct ramet_matrix {
  const void* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  ramet_type type;
} ramet_matrix;

/* Datasets: binned features, with labels and other fields. */
typedef struct ramet_dataset ramet_dataset;

/* Bins a matrix of features. A validation set names its training set as `reference`, and takes its
 * bins; otherwise `reference` is NULL. */
RAMET_API ramet_status ramet_dataset_from_matrix(const ramet_matrix* features,
                                                 const char* parameters,
                                                 const ramet_dataset* reference,
                                                 ramet_dataset** dataset);

typedef int32_t ramet_field;
enum {
  RAMET_FIELD_LABEL = 0,         /* a column, with a value for each row */
  RAMET_FIELD_WEIGHT = 1,        /* the same */
  RAMET_FIELD_INITIAL_SCORE = 2, /* a column for each class, or one */
  RAMET_FIELD_QUERY_SIZE = 3,    /* a column, with the number of rows of each query in turn */
  RAMET_FIELD_POSITION = 4 /* a column, with the position from 0 at which each row was shown */
};

/* Copies `values` into the dataset. A matrix of no rows removes the field. It fails while a trainer
 * uses the dataset. */
RAMET_API ramet_status ramet_dataset_set_field(ramet_dataset* dataset, ramet_field field,
                                               const ramet_matrix* values);

RAMET_API void ramet_dataset_free(ramet_dataset* dataset);

/* Models: finished forests, in LightGBM's text format on disk. */
typedef struct ramet_model ramet_model;

/* Trains for `num_iterations` rounds, or until a metric on the `valid_count` validation sets stops
 * it early. */
RAMET_API ramet_status ramet_train(const ramet_dataset* training, const ramet_dataset* const* valid,
                                   int64_t valid_count, const char* parameters,
                                   ramet_model** model);

RAMET_API ramet_status ramet_model_load(const char* path, ramet_model** model);

/* The file is replaced whole or not at all. */
RAMET_API ramet_status ramet_model_save(const ramet_model* model, const char* path);

/* How many values a prediction with these parameters gives for each row. */
RAMET_API ramet_status ramet_model_prediction_width(const ramet_model* model,
                                                    const char* parameters, int64_t* width);

/* Writes each row's values in turn. `capacity` is how many doubles `results` has room for. A
 * feature that was text in training is given by its codes. */
RAMET_API ramet_status ramet_model_predict(const ramet_model* model, const ramet_matrix* features,
                                           const char* parameters, double* results,
                                           int64_t capacity);

RAMET_API void ramet_model_free(ramet_model* model);

/* Trainers: training round by round. The caller decides when to stop, so `num_iterations`, early
 * stopping, checkpoints and report files are for ramet_train alone. */
typedef struct ramet_trainer ramet_trainer;

RAMET_API ramet_status ramet_trainer_create(const ramet_dataset* training, const char* parameters,
                                            ramet_trainer** trainer);

RAMET_API ramet_status ramet_trainer_add_validation(ramet_trainer* trainer,
                                                    const ramet_dataset* valid);

/* For the rounds to come: other training data, binned with the first as its reference, and new
 * values for some parameters. Either may be NULL. A change of `learning_rate` alone costs no time.
 */
RAMET_API ramet_status ramet_trainer_change(ramet_trainer* trainer, const ramet_dataset* training,
                                            const char* parameters);

/* Trains one round. Under `objective=custom`, `gradients` and `hessians` have a row for each
 * training row and a column for each class; otherwise both are NULL. `*has_split`, unless NULL,
 * becomes 0 if no tree found a split; such a round is kept only if it is the first. */
RAMET_API ramet_status ramet_trainer_step(ramet_trainer* trainer, const ramet_matrix* gradients,
                                          const ramet_matrix* hessians, int32_t* has_split);

/* The raw scores that the next gradients are to be computed from, each training row's in turn. */
RAMET_API ramet_status ramet_trainer_scores(ramet_trainer* trainer, double* scores,
                                            int64_t capacity);

typedef struct ramet_metric {
  const char* dataset; /* "training", "valid_1", ...; both names last until the next evaluation */
  const char* name;
  double value;
  int32_t higher_is_better;
} ramet_metric;

/* Sets `*count` to the number of metrics, and writes as many of them as `capacity` has room for. */
RAMET_API ramet_status ramet_trainer_evaluate(ramet_trainer* trainer, ramet_metric* metrics,
                                              int64_t capacity, int64_t* count);

/* A copy of the model so far. */
RAMET_API ramet_status ramet_trainer_model(const ramet_trainer* trainer, ramet_model** model);

RAMET_API void ramet_trainer_free(ramet_trainer* trainer);

#ifdef __cplusplus
}
#endif

#endif
