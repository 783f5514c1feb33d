/* Ramet's C API: gradient-boosted trees that are the same on every device.
 *
 *   table -> dataset -> trainer -> model -> predictor
 *
 * Errors. A function that can fail returns a ramet_status. On failure it makes no handle, and
 * ramet_last_error() says why. No function throws, exits or aborts.
 *
 * Parameters are text: `key=value` pairs between blanks, with the names of docs/parameters.md. Put
 * a value in quotes if it holds blanks. NULL means the defaults. All text is UTF-8.
 *
 * Memory. Only a table keeps pointers to the caller's memory. Handles may be freed in any order,
 * and freeing NULL does nothing. A `capacity` is how many values an array has room for.
 *
 * Threads. Any number of threads may pass the same handle as `const`. A call that takes it
 * otherwise must be the only one using it. A forked child can use the CPU, on one thread, but not a
 * device that its parent has used.
 *
 * Later versions may add functions and constants. The structs will stay as they are.
 */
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

typedef struct ramet_table ramet_table;
typedef struct ramet_dataset ramet_dataset;
typedef struct ramet_trainer ramet_trainer;
typedef struct ramet_model ramet_model;
typedef struct ramet_predictor ramet_predictor;

/* ---- The library ---- */

typedef int32_t ramet_status;
enum {
  RAMET_OK = 0,
  RAMET_ERROR_ARGUMENT = 1, /* a bad argument or parameter */
  RAMET_ERROR_DATA = 2,     /* data or a model that cannot be used */
  RAMET_ERROR_FILE = 3,     /* a file that cannot be read or written */
  RAMET_ERROR_DEVICE = 4,   /* a device that is absent or has failed */
  RAMET_ERROR_MEMORY = 5,
  RAMET_ERROR_NETWORK = 6, /* a ramet_collective has failed */
  RAMET_CANCELLED = 7,
  RAMET_ERROR_INTERNAL = 8
};

/* The message of this thread's last failure. It is valid until the thread's next one. */
RAMET_API const char* ramet_last_error(void);

/* Such as "0.1.0". */
RAMET_API const char* ramet_version(void);

/* For text that a function has returned through a `char**`. */
RAMET_API void ramet_text_free(char* text);

/* JSON: {"devices": [{"name", "kind", "platform_id", "device_id", ...}], "advice": text}. The
 * advice says what keeps a GPU off the list. */
RAMET_API ramet_status ramet_devices(char** json);

/* JSON: for each parameter's name, {"aliases", "default", "section"}. */
RAMET_API ramet_status ramet_parameters(char** json);

/* Takes the log of the whole process; NULL gives it back to standard error. `level` is the least
 * `verbosity` that shows the message. Calls come one at a time, and must not call Ramet. */
typedef void (*ramet_log_callback)(void* context, int32_t level, const char* message);
RAMET_API ramet_status ramet_set_log_callback(ramet_log_callback callback, void* context);

/* Names the Python program whose PyArrow reads and writes Parquet for this process. The variable
 * RAMET_PYTHON goes before it. */
RAMET_API ramet_status ramet_set_python(const char* program);

/* Gets the warnings that something asked for is not done, or that a result is probably not what was
 * meant, whatever the `verbosity`. They also go to the log. The rules above hold. */
RAMET_API ramet_status ramet_set_alert_callback(ramet_log_callback callback, void* context);

/* ---- The caller's arrays ---- */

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
  RAMET_UINT64 = 9,
  /* In columns only: offsets into `bytes`, one more than there are rows. */
  RAMET_TEXT32 = 10,
  RAMET_TEXT64 = 11
};

/* Cell (r, c) is at data + r * row_stride + c * column_stride, in bytes, so row-major, column-major
 * and sliced arrays all pass as they are. NaN is a missing value. */
typedef struct ramet_matrix {
  const void* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  ramet_type type;
} ramet_matrix;

/* Arrow's layout, with any stride. Leave the fields that do not apply zero. */
typedef struct ramet_column {
  const char* name; /* all columns of a table have one, or none has */
  const void* data;
  int64_t stride; /* in bytes */
  ramet_type type;
  const void* bytes;    /* of text, which is read as the cells of a file are */
  const void* validity; /* a bit for each row, from the lowest on: 0 if it has no value */
  int64_t first_bit;
  /* With one, the feature is categorical, and `data` has positions in it; negative for missing. */
  const struct ramet_column* dictionary;
  int64_t dictionary_size;
} ramet_column;

/* Compressed rows (CSR) or columns (CSC), in packed arrays. Absent cells are 0. */
typedef struct ramet_sparse {
  int64_t rows;
  int64_t columns;
  int64_t entries;
  int32_t is_by_column;
  const void* starts; /* one more than there are rows, or columns */
  const void* indices;
  const void* values;
  ramet_type start_type;
  ramet_type index_type;
  ramet_type value_type;
} ramet_sparse;

/* Says that arrays are in a device's memory, aligned to their types. The work is queued behind what
 * the queue holds, and the call returns when it is done. */
enum {
  RAMET_OPENCL_QUEUE = 0, /* an in-order cl_command_queue. Each array is a ramet_opencl_memory* */
  RAMET_CUDA_STREAM = 1   /* a cudaStream_t, or NULL. Each array is a device pointer */
};
typedef struct ramet_queue {
  int32_t kind;
  void* handle;
} ramet_queue;

typedef struct ramet_opencl_memory {
  void* buffer;   /* a cl_mem */
  int64_t offset; /* in bytes */
} ramet_opencl_memory;

/* MurmurHash3 (x86, 32-bit) of each text, or of each whole number's decimal text, modulo `buckets`;
 * -1 for a missing value. `results` is an int32_t for each row. `queue` is NULL for host memory,
 * and then the parameters may choose a device. */
RAMET_API ramet_status ramet_hash_buckets(const ramet_column* column, int64_t rows, int32_t buckets,
                                          uint32_t seed, const char* parameters,
                                          const ramet_queue* queue, void* results);

/* ---- Tables: features as the caller has them ---- */

/* These read the numbers where they lie, so those must outlive the table. `queue` is NULL for host
 * memory. A table on a device has no dictionaries, and text only in predicting hashed features. It
 * is binned and predicted from where it is. */
RAMET_API ramet_status ramet_table_from_matrix(const ramet_matrix* matrix, const ramet_queue* queue,
                                               ramet_table** table);
RAMET_API ramet_status ramet_table_from_columns(const ramet_column* columns, int64_t count,
                                                int64_t rows, const ramet_queue* queue,
                                                ramet_table** table);

/* The same in host memory, with a kind for each column. */
typedef int32_t ramet_kind;
enum {
  RAMET_AS_STORED = 0,
  RAMET_VALUES = 1,    /* its dictionary only saves room, and does not make it categorical */
  RAMET_ORDERED = 2,   /* categories in the order of their dictionary */
  RAMET_DATE = 3,      /* seconds since 1970, in UTC */
  RAMET_TIME = 4,      /* a time of day or a duration, in seconds */
  RAMET_UNREADABLE = 5 /* it has only a name. It is an error only where its values are needed */
};
RAMET_API ramet_status ramet_table_from_typed_columns(const ramet_column* columns,
                                                      const ramet_kind* kinds, int64_t count,
                                                      int64_t rows, ramet_table** table);
/* Copies the entries. */
RAMET_API ramet_status ramet_table_from_sparse(const ramet_sparse* sparse, ramet_table** table);

/* Reads a stream of Arrow's C interface to its end, and releases it. The table owns its arrays. */
struct ArrowArrayStream;
RAMET_API ramet_status ramet_table_from_arrow(struct ArrowArrayStream* stream, ramet_table** table);

/* Adds a copy of a batch of rows to `*table`, which is made if it is NULL. */
RAMET_API ramet_status ramet_table_append(ramet_table** table, const ramet_table* batch);

/* Features are matched by name wherever both sides have names, and else by position. */
RAMET_API ramet_status ramet_table_set_names(ramet_table* table, const char* const* names,
                                             int64_t count);

/* Copies a weight for each row, which its datasets take over. Rows of weight 0 then do not even
 * move the bin edges, as they do if a dataset gets its weights afterwards. */
RAMET_API ramet_status ramet_table_set_weights(ramet_table* table, const ramet_matrix* weights);
/* The same from a device's memory. */
RAMET_API ramet_status ramet_table_set_device_weights(ramet_table* table,
                                                      const ramet_matrix* weights,
                                                      const ramet_queue* queue);
RAMET_API ramet_status ramet_table_shape(const ramet_table* table, int64_t* rows, int64_t* columns);
RAMET_API void ramet_table_free(ramet_table* table);

/* ---- Datasets: binned features, with labels and other fields ---- */

/* Processes that train together, each on a shard of the rows. `sum` must replace each value with
 * its sum over all ranks, as MPI_Allreduce does, and return 0. It is called by the caller's thread,
 * for as long as a dataset or trainer that uses it lives. All ranks must make their datasets, and
 * call their trainers, in the same order. If such a call fails on one rank, it fails on all. */
typedef struct ramet_collective {
  int32_t (*sum)(void* context, int64_t* values, int64_t count);
  void* context;
  int32_t rank;
  int32_t ranks;
} ramet_collective;

/* A `sum` as above, and an all-gather, which halves the traffic of binning and of ranking metrics.
 * `values` has counts[r] numbers of each rank r in turn. `gather` must fill in those of the other
 * ranks, as MPI_Allgatherv does in place, and return 0. */
typedef struct ramet_transport {
  int32_t (*sum)(void* context, int64_t* values, int64_t count);
  int32_t (*gather)(void* context, int64_t* values, const int64_t* counts);
  void* context;
  /* Not 0 promises that once a call has failed on one rank, the caller makes the sums of all others
   * fail. That saves a small sum before each step, by which ranks tell each other of failures. */
  int32_t ends_all_on_failure;
} ramet_transport;

/* Sets the collective's `sum` and `context` so that it uses the transport, which must outlive it.
 */
RAMET_API ramet_status ramet_collective_set_transport(ramet_collective* collective,
                                                      ramet_transport* transport);

/* What a dataset builds on. Any field may be NULL, and so may the whole. */
typedef struct ramet_basis {
  /* For a validation set: the training set. Its bins and its own basis are taken over. */
  const ramet_dataset* reference;
  /* A model to add trees to. The data is read as its own was, and its predictions are added to the
   * initial scores. */
  const ramet_model* earlier;
  const ramet_collective* collective;
} ramet_basis;

RAMET_API ramet_status ramet_dataset_from_table(const ramet_table* table, const char* parameters,
                                                const ramet_basis* basis, ramet_dataset** dataset);

/* A text file with its labels and side files, or a binary dataset. */
RAMET_API ramet_status ramet_dataset_from_file(const char* path, const char* parameters,
                                               const ramet_basis* basis, ramet_dataset** dataset);

/* `rows` is a column of row numbers in order, which may repeat. A query keeps those of its rows
 * that are among them. A subset shares the bins of the whole, on the host and on a device. */
RAMET_API ramet_status ramet_dataset_subset(const ramet_dataset* whole, const ramet_matrix* rows,
                                            ramet_dataset** dataset);

/* Makes `count` folds, each as two subsets: the rows to train on, and the rows to judge by.
 * `cv_folds`, `cv_shuffle`, the seeds and the objective say how. */
RAMET_API ramet_status ramet_dataset_folds(const ramet_dataset* whole, const char* parameters,
                                           ramet_dataset** training, ramet_dataset** held_out,
                                           int64_t count);

typedef int32_t ramet_field;
enum {
  RAMET_FIELD_LABEL = 0,  /* a column for each target; with several, NaN is a missing label */
  RAMET_FIELD_WEIGHT = 1, /* a column, with a value for each row */
  RAMET_FIELD_INITIAL_SCORE = 2, /* a column for each output */
  RAMET_FIELD_QUERY_SIZE = 3,    /* a column, with the number of rows of each query in turn */
  RAMET_FIELD_POSITION = 4, /* a column, with the position from 0 at which each row was shown */
  RAMET_FIELD_EVENT = 5 /* a column: 1 where the label is an event's time, 0 where it is censored */
};

/* Copies `values` into the dataset. A matrix of no rows removes the field. It fails while a trainer
 * uses the dataset. */
RAMET_API ramet_status ramet_dataset_set_field(ramet_dataset* dataset, ramet_field field,
                                               const ramet_matrix* values);

/* The same from a device's memory. */
RAMET_API ramet_status ramet_dataset_set_device_field(ramet_dataset* dataset, ramet_field field,
                                                      const ramet_matrix* values,
                                                      const ramet_queue* queue);
/* Sets `*count` to the number of values, and writes as many as there is room for, column after
 * column. */
RAMET_API ramet_status ramet_dataset_get_field(const ramet_dataset* dataset, ramet_field field,
                                               double* values, int64_t capacity, int64_t* count);

/* JSON: {"rows", "feature_names", "has_names", "roles", "types", "categories", "classes", "bins"}.
 */
RAMET_API ramet_status ramet_dataset_describe(const ramet_dataset* dataset, char** json);

/* As a binary dataset. Like every file, it is replaced whole or not at all. */
RAMET_API ramet_status ramet_dataset_save(const ramet_dataset* dataset, const char* path);
RAMET_API void ramet_dataset_free(ramet_dataset* dataset);

/* ---- Trainers. Their set 0 is the training set, and validation sets count from 1 ---- */

RAMET_API ramet_status ramet_trainer_create(const ramet_dataset* training, const char* parameters,
                                            ramet_trainer** trainer);
RAMET_API ramet_status ramet_trainer_add_validation(ramet_trainer* trainer,
                                                    const ramet_dataset* valid);

/* Trains until there are `num_iterations` rounds or a validation metric stops it early, with the
 * checkpoints and report files that the parameters name. `progress` may be NULL. It is told after
 * each round how many are done, and cancels by returning other than 0; the trainer keeps them.
 * If the trainer has no rounds yet, its `preset` first chooses what the parameters leave open;
 * meanwhile `progress` is told 0. */
typedef int32_t (*ramet_progress_callback)(void* context, int64_t rounds);
RAMET_API ramet_status ramet_trainer_run(ramet_trainer* trainer, ramet_progress_callback progress,
                                         void* context, ramet_model** model);

/* Trains one round, under no preset, and leaves stopping and files to the caller. Under
 * `objective=custom`, `gradients` and `hessians` have a row for each training row and a column for
 * each class; otherwise both are NULL. `*has_split`, unless NULL, becomes 0 if no tree found a
 * split and no other sample of rows or features could; such a round is kept only if it is the
 * first. After a device's failure, only the model can be taken. */
RAMET_API ramet_status ramet_trainer_step(ramet_trainer* trainer, const ramet_matrix* gradients,
                                          const ramet_matrix* hessians, int32_t* has_split);

/* Forgets the last round, if there is one. All remaining rounds are scored again when the scores
 * are next needed. */
RAMET_API ramet_status ramet_trainer_roll_back(ramet_trainer* trainer);

/* For the rounds to come: other training data, binned with the first as its reference, and new
 * values for some parameters. Either may be NULL. New parameters leave the scores where they are;
 * with other data, all rounds are scored again. */
RAMET_API ramet_status ramet_trainer_change(ramet_trainer* trainer, const ramet_dataset* training,
                                            const char* parameters);

/* Each row's scores in turn, raw or as predictions. Set 0 has those that the next gradients are to
 * be computed from. */
RAMET_API ramet_status ramet_trainer_scores(ramet_trainer* trainer, int64_t set, int32_t is_raw,
                                            double* scores, int64_t capacity);

/* The same into an array of doubles in a device's memory. */
RAMET_API ramet_status ramet_trainer_device_scores(ramet_trainer* trainer, int64_t set,
                                                   int32_t is_raw, const ramet_queue* queue,
                                                   void* scores, int64_t capacity);

typedef struct ramet_metric {
  int64_t set;      /* 0 only under `is_provide_training_metric` */
  const char* name; /* lasts until the next evaluation */
  double value;
  int32_t higher_is_better;
} ramet_metric;

/* Sets `*count` to the number of metrics, and writes as many as there is room for. */
RAMET_API ramet_status ramet_trainer_evaluate(ramet_trainer* trainer, ramet_metric* metrics,
                                              int64_t capacity, int64_t* count);

/* How many rounds it has trained. */
RAMET_API ramet_status ramet_trainer_rounds(const ramet_trainer* trainer, int64_t* rounds);
/* A copy of the model as it stood after that many of this trainer's rounds; 0 for all. */
RAMET_API ramet_status ramet_trainer_model(const ramet_trainer* trainer, int64_t rounds,
                                           ramet_model** model);
RAMET_API void ramet_trainer_free(ramet_trainer* trainer);

/* ---- Runs of many trainers. Those on subsets of one dataset share a device's launches ---- */

/* What a job has reached. A job is a trainer of ramet_train_many, or all folds together. */
typedef struct ramet_round {
  int64_t job;
  int64_t rounds;
  const ramet_metric* metrics; /* of folds, their means */
  const double* spreads;       /* their standard deviations over the folds; else NULL */
  int64_t metric_count;
  int64_t keep; /* -1. Set it to a number of rounds to end the job with those. */
} ramet_round;

/* Takes part in a run. Any function may be NULL, and cancels the run by returning other than 0.
 * They are called by the caller's thread, and may use the trainers of their job. */
typedef struct ramet_observer {
  void* context;
  ramet_progress_callback progress; /* once a round, with the rounds of the furthest job */
  /* The place for ramet_trainer_change and ramet_trainer_set_gradients. Under `resume`, it is also
   * told of each round of the checkpoint, with `is_replayed`; those need no gradients. */
  int32_t (*before_round)(void* context, int64_t job, int64_t rounds, int32_t is_replayed);
  /* The place for ramet_trainer_add_metric. `trainer` is its place in the list. */
  int32_t (*evaluate)(void* context, int64_t trainer);
  int32_t (*after_round)(void* context, ramet_round* round);
} ramet_observer;

/* For the next round, as ramet_trainer_step takes them. */
RAMET_API ramet_status ramet_trainer_set_gradients(ramet_trainer* trainer,
                                                   const ramet_matrix* gradients,
                                                   const ramet_matrix* hessians);
/* The same from a device's memory. */
RAMET_API ramet_status ramet_trainer_set_device_gradients(ramet_trainer* trainer,
                                                          const ramet_matrix* gradients,
                                                          const ramet_matrix* hessians,
                                                          const ramet_queue* queue);
/* It counts for early stopping and reports like any other. Ranks average it by their rows. */
RAMET_API ramet_status ramet_trainer_add_metric(ramet_trainer* trainer, const ramet_metric* metric);

/* Like ramet_trainer_run for each trainer, and with the very models that that would give. Each
 * stops by itself, and those that do not fit in memory wait their turn. `observer` may be NULL. */
RAMET_API ramet_status ramet_train_many(ramet_trainer* const* trainers, int64_t count,
                                        const ramet_observer* observer, ramet_model** models);

/* Trains the folds in step, and stops them by their mean metrics as the first one's parameters say.
 * Each one's last validation set is its held-out subset of `whole`. Unless they are NULL,
 * `predictions` gets each row's out-of-fold predictions in turn, or NaN if no fold holds it out,
 * and `average` one model whose raw score is the mean of the folds'. */
RAMET_API ramet_status ramet_cross_validate(ramet_trainer* const* folds, int64_t count,
                                            const ramet_observer* observer,
                                            const ramet_dataset* whole, double* predictions,
                                            int64_t capacity, ramet_model** average);

/* Of the trainer's last run; for folds, ask the first. JSON: {"rounds" that were kept, "is_best" if
 * early stopping or an observer chose them, their "metrics"}, and with `with_curves` the "curves"
 * of all rounds that were evaluated. Values are text, since they may be NaN. */
RAMET_API ramet_status ramet_trainer_result(const ramet_trainer* trainer, int32_t with_curves,
                                            char** json);

/* Searches for the parameters that do best on `valid`, or if that is NULL on folds, and trains them
 * on all of `training`. `progress` is told how many trials are finished. JSON: {"parameters" of the
 * model, "metric", "trials", and the "winner" among those}. */
RAMET_API ramet_status ramet_tune(const ramet_dataset* training, const ramet_dataset* valid,
                                  const char* parameters, ramet_progress_callback progress,
                                  void* context, ramet_model** model, char** json);

/* ---- Models: finished forests, in LightGBM's text format ---- */

RAMET_API ramet_status ramet_model_load(const char* path, ramet_model** model);
RAMET_API ramet_status ramet_model_from_text(const char* text, ramet_model** model);
RAMET_API ramet_status ramet_model_save(const ramet_model* model, const char* path);

typedef int32_t ramet_format;
enum {
  RAMET_FORMAT_MODEL = 0, /* what ramet_model_save writes */
  RAMET_FORMAT_DUMP = 1,  /* LightGBM's JSON */
  RAMET_FORMAT_CODE = 2,  /* C that predicts the same */
  /* JSON: {"feature_names", "has_names", "roles", "types", "categories", "classes", "objective",
   * "outputs", "rounds", "parameters", "typed_parameters", "label_names", "class_names",
   * "output_names", "hashed", "has_offsets", "link", "version", "data_fingerprint"}. A category
   * that no split uses is null.
   */
  RAMET_FORMAT_SUMMARY = 3
};
RAMET_API ramet_status ramet_model_to_text(const ramet_model* model, ramet_format format,
                                           char** text);

/* A model of `count` rounds, or with 0 of all, from round `first` on. */
RAMET_API ramet_status ramet_model_slice(const ramet_model* whole, int64_t first, int64_t count,
                                         ramet_model** model);

/* For each feature, its number of splits, or with `by_gain` their total gain. */
RAMET_API ramet_status ramet_model_importance(const ramet_model* model, int32_t by_gain,
                                              double* values, int64_t capacity);
/* JSON: [{"name", "value", "higher_is_better"}, ...], with each value as text, since it may be
 * "nan". The dataset must have been made with the model as its basis's `earlier`. Without `metric`
 * among the parameters, they are the metrics that it was trained with. */
RAMET_API ramet_status ramet_model_evaluate(const ramet_dataset* dataset, const char* parameters,
                                            char** json);

/* A model with the same splits, whose leaves are moved towards what suits these rows, by
 * `refit_decay_rate`. `fields` has a matrix or NULL for each of the first `count` values of
 * ramet_field. */
RAMET_API ramet_status ramet_model_refit(const ramet_model* old, const ramet_table* table,
                                         const ramet_matrix* const* fields, int64_t count,
                                         const char* parameters, ramet_model** model);
RAMET_API void ramet_model_free(ramet_model* model);

/* ---- Predictors: a model, compiled for one set of prediction parameters ---- */

RAMET_API ramet_status ramet_predictor_create(const ramet_model* model, const char* parameters,
                                              ramet_predictor** predictor);

/* How many values it gives for each row. */
RAMET_API ramet_status ramet_predictor_width(const ramet_predictor* predictor, int64_t* width);

/* Writes doubles, each row's in turn. `margins` is NULL, or has the raw scores that each row starts
 * from. Both are where the table is. In a table without names, numbers given for a feature that was
 * text are its codes, unless all its words were numerals. */
RAMET_API ramet_status ramet_predictor_run(const ramet_predictor* predictor,
                                           const ramet_table* table, const ramet_matrix* margins,
                                           void* results, int64_t capacity);

/* One row of `count` packed floats or doubles, on the CPU, with no lock and no allocation. It gives
 * no contributions. */
RAMET_API ramet_status ramet_predictor_run_row(const ramet_predictor* predictor, const void* row,
                                               ramet_type type, int64_t count, double* results,
                                               int64_t capacity);

/* A dataset with the bins that the model was trained on. It keeps its scores, so that a later model
 * that starts with the same trees costs only its new ones. */
RAMET_API ramet_status ramet_predictor_run_dataset(const ramet_predictor* predictor,
                                                   const ramet_dataset* dataset, double* results,
                                                   int64_t capacity);

/* Streams a file of any size into a text file with a line for each row. */
RAMET_API ramet_status ramet_predictor_run_file(const ramet_predictor* predictor,
                                                const char* data_path, const char* results_path);
RAMET_API void ramet_predictor_free(ramet_predictor* predictor);

#ifdef __cplusplus
}
#endif

#endif
