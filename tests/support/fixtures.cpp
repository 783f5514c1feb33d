#include "support/fixtures.h"

#include <filesystem>
#include <fstream>

#include "common/call_scope.h"
#include "common/error.h"
#include "common/text.h"
#include "dataset/data_file.h"
#include "io/memory_table.h"
#include "predict/predictor.h"
#include "training/training_loop.h"

namespace ramet {
namespace {

// Returns what the row's cells add to its label.
double draw_row(const TableRecipe& recipe, Draws& draws, double* cell) {
  double signal = 0;
  for (size_t i = 0; i < recipe.smooth; ++i, ++cell) {
    *cell = draws.bell();
    if (i % 4 == 3) *cell = std::round(2 * *cell);
    signal += (i % 2 == 0 ? *cell : std::abs(*cell)) / static_cast<double>(1 + i % 5);
    if (i % 3 == 2 && draws.below(5) == 0) {
      *cell = std::nan("");
      signal += i % 2 == 0 ? 1 : -1;
    }
  }
  for (const size_t count : recipe.categories) {
    const size_t category = draws.below(count);
    *cell++ = static_cast<double>(category);
    signal += 2 * Draws(category + count).uniform();
  }
  if (recipe.one_hot > 0) {
    const size_t hot = draws.below(recipe.one_hot);
    cell[hot] = 1;
    signal += hot % 7 == 0 ? 3 : 0;
  }
  for (size_t i = 0; i < recipe.thin / 80; ++i) {
    const size_t column = draws.below(recipe.thin);
    cell[recipe.one_hot + column] = draws.pick({1.0, 2.0, -1.0, std::nan("")});
    signal += column % 9 == 0 ? 4 : 0;
  }
  return signal;
}

}  // namespace

double Draws::bell() {
  double sum = -2;
  for (int i = 0; i < 4; ++i) sum += uniform();
  return sum * 1.75;
}

RandomTable::RandomTable(const TableRecipe& recipe)
    : rows(recipe.rows),
      columns(recipe.smooth + recipe.categories.size() + recipe.one_hot + recipe.thin),
      cells(rows * columns) {
  Draws draws(recipe.seed);
  std::vector<double> signals;
  for (size_t row = 0; row < rows; ++row) {
    const double signal = draw_row(recipe, draws, &cells[row * columns]);
    signals.push_back(signal + draws.bell() / 2);
    if (recipe.weighted) targets.weights.push_back(static_cast<float>(0.25 + 2 * draws.uniform()));
  }
  std::vector<double> sorted = signals;
  std::sort(sorted.begin(), sorted.end());
  for (const double signal : signals) {
    const int third = (signal > sorted[rows / 3] ? 1 : 0) + (signal > sorted[2 * rows / 3] ? 1 : 0);
    const double label = recipe.labels == Labels::kReal ? signal
                         : recipe.labels == Labels::kBinary
                             ? third / 2
                             : third;  // NOLINT(bugprone-integer-division)
    targets.labels.push_back(static_cast<float>(label));
  }
  constexpr const char* kObjectives[] = {"objective=regression", "objective=binary",
                                         "objective=multiclass num_class=3"};
  objective = kObjectives[static_cast<int>(recipe.labels)];
  categorical = "categorical_feature=";
  for (size_t i = 0; i < recipe.categories.size(); ++i) {
    categorical += fmt::format("{}{}", i == 0 ? "" : ",", recipe.smooth + i);
  }
}

MatrixView RandomTable::view() const {
  return {cells.data(),  kFloat64, rows, columns, static_cast<i64>(columns * sizeof(double)),
          sizeof(double)};
}

std::shared_ptr<Dataset> RandomTable::dataset(const std::string& parameters,
                                              const Dataset* reference) const {
  const Config config = test_config(parameters + " " + categorical);
  const CallScope scope(config.num_threads, config.verbosity);
  Table table = matrix_table(view());
  table.targets = targets;
  return std::make_shared<Dataset>(
      bin_table(std::move(table), config, reference != nullptr ? reference->binning : nullptr));
}

Config test_config(const std::string& parameters) {
  Settings settings = parse_parameter_string(parameters);
  for (const Setting& fallback :
       parse_config_text("device_type=cpu\nverbosity=-1\nnum_iterations=5", "defaults")) {
    settings.push_back(fallback);
  }
  return Config(settings);
}

Model train(const std::shared_ptr<const Dataset>& data, const std::string& parameters,
            const std::shared_ptr<const Dataset>& valid) {
  const Config config = test_config(parameters);
  const CallScope scope(config.num_threads, config.verbosity);
  Member member(RowSet(data), config);
  if (valid) member.watch(RowSet(valid), "valid");
  return train_alone(member).model.value();
}

Model train(const RandomTable& table, const std::string& parameters) {
  return train(table.dataset(parameters), parameters + " " + table.objective);
}

std::vector<double> predict(const Model& model, const RandomTable& table,
                            const std::string& parameters) {
  const Predictor predictor(model, test_config(parameters));
  std::vector<double> results(table.rows * predictor.width());
  predictor.predict(matrix_table(table.view()), {}, results.data());
  return results;
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string log_of(const std::function<void()>& work) {
  std::string lines;
  set_log_sink(
      [&](LogLevel level, std::string_view message) { lines += log_line(level, message); });
  const std::shared_ptr<void> restore(nullptr, [](void*) { set_log_sink({}); });
  work();
  return lines;
}

TemporaryFolder::TemporaryFolder() : path_(testing::TempDir() + "ramet-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view text) const {
  std::ofstream(path(name), std::ios::binary) << text;
  return path(name);
}

}  // namespace ramet
