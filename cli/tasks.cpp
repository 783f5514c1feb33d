#include "tasks.h"

#include <algorithm>

#include "boosting/earlier_model.h"
#include "boosting/refit.h"
#include "common/error.h"
#include "common/files.h"
#include "common/log.h"
#include "common/output_checks.h"
#include "common/text.h"
#include "config/task_files.h"
#include "config/unused_parameters.h"
#include "dataset/binary_dataset.h"
#include "io/file_table.h"
#include "io/text/side_files.h"
#include "model/model_code.h"
#include "model/model_description.h"
#include "model/model_file.h"
#include "model/model_json.h"
#include "predict/predict_file.h"
#include "predict/predictor.h"
#include "training/evaluation.h"
#include "training/learning_curves.h"
#include "training_inputs.h"
#include "training_tasks.h"

namespace ramet {
namespace {

void require_given(const Config& config, std::string_view name, const std::string& value) {
  if (value.empty()) fail(ErrorKind::kArgument, "task={} needs {}=FILE", config.task, name);
}

void check_files(const Config& config) {
  std::vector<std::string> side_files = side_files_of(config.data);
  for (const std::string& path : config.valid)
    std::ranges::move(side_files_of(path), std::back_inserter(side_files));
  check_task_files(config, std::move(side_files));
}

void refit(Config config) {
  require_given(config, "input_model", config.input_model);
  Model model = load_model(config.input_model);
  config = with_parameters_of(model, config);
  const InputSchema schema = schema_to_continue(model, config, nullptr);
  const Table table =
      read_table_like(config.data, config, schema, needs_of(schema, model.needed_features()));
  model = refit(model, table, config);
  save_model(model, config.output_model);
  log(LogLevel::kInfo, "refitted on the CPU, and saved {} (trees {})", config.output_model,
      hash_of_trees(model));
}

void evaluate(const Config& config) {
  require_given(config, "input_model", config.input_model);
  const Model model = load_model(config.input_model)
                          .slice(config.start_iteration_predict, config.num_iteration_predict);
  if (is_binary_dataset(config.data))
    fail(ErrorKind::kData,
         "{} is a binary dataset, but task=eval needs raw values; use its text file", config.data);
  const TableHook hook = hook_to_continue(model, config);
  const InputSchema schema = hook.schema_for(nullptr);
  Table table =
      read_table_like(config.data, config, schema, needs_of(schema, hook.needed_features));
  hook.apply(table);
  LearningCurves curves(config);
  curves.add({model.rounds(), evaluate_model(model, std::move(table.targets), config), {}});
  for (const MetricValue& value : curves.points()[0].values)
    fmt::print("{} {}\n", escaped(value.metric), value.value);
  if (!config.metrics_file.empty()) write_file(config.metrics_file, curves.to_csv());
}

void predict(const Config& config) {
  require_given(config, "input_model", config.input_model);
  const Model model = load_model(config.input_model);
  if (!model.schema.classes.empty())
    log(LogLevel::kInfo, "classes, from 0: {}", join(model.schema.classes, ", "));
  const Predictor predictor(model, config);
  const size_t rows = predict_file(predictor, config);
  log(LogLevel::kInfo, "predicted {} rows on {} into {}", rows, predictor.device_name(),
      config.output_result);
}

void export_model(const Config& config) {
  require_given(config, "input_model", config.input_model);
  const Model model = load_model(config.input_model)
                          .slice(config.start_iteration_predict, config.num_iteration_predict);
  if (config.task == "convert_model") {
    wants_code(config);
    return save_code(model, config);
  }
  if (!config.is_given("output_result")) return fmt::print("{}", model_to_json(model));
  write_file(config.output_result, model_to_json(model));
}

}  // namespace

bool wants_code(const Config& config) {
  const std::string& language = config.convert_model_language;
  if (!language.empty() && language != "c" && language != "cpp")
    fail(ErrorKind::kArgument, "convert_model_language={}: must be c or cpp", language);
  return !language.empty();
}

void save_code(const Model& model, const Config& config) {
  write_file(config.convert_model, model_to_code(model));
  log(LogLevel::kInfo, "saved {}", config.convert_model);
}

int run_task(const Config& config, Collective& collective) {
  const bool trains = config.task == "train" || config.task == "cv" || config.task == "tune";
  if (collective.is_shared() && (!trains || config.save_binary))
    fail(ErrorKind::kArgument, "{} runs in one process; start it without mpirun",
         config.save_binary ? "save_binary" : "task=" + config.task);
  report_unused_by_task(config, config.task);
  if (collective.rank() == 0) check_files(config);
  if (config.task == "convert_model" || config.task == "dump") {
    export_model(config);
    return 0;
  }
  if (config.task == "describe") {
    require_given(config, "input_model", config.input_model);
    fmt::print("{}", describe_model(load_model(config.input_model)));
    return 0;
  }
  require_given(config, "data", config.data);
  if (config.task == "eval") evaluate(config);
  if (config.task == "train") return train(config, collective);
  if (config.task == "cv") return cross_validate(config, collective);
  if (config.task == "tune") return tune(config, collective);
  if (config.task == "predict") predict(config);
  if (config.task == "refit") refit(config);
  if (config.task == "save_binary") const TrainingInputs saved(config, collective);
  return 0;
}

}  // namespace ramet
