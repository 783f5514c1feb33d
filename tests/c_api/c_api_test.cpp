#include <thread>

#include "model/model_file.h"
#include "ramet/ramet.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

template <typename Handle>
using Owned = std::shared_ptr<Handle>;

// Calls a function that makes a handle through its last argument.
template <typename Handle, typename Make, typename... Arguments>
Owned<Handle> own(void (*release)(Handle*), Make make, Arguments... arguments) {
  Handle* handle = nullptr;
  EXPECT_EQ(make(arguments..., &handle), RAMET_OK) << ramet_last_error();
  return {handle, release};
}

Owned<ramet_table> table_of(const ramet_matrix& features) {
  return own(ramet_table_free, ramet_table_from_matrix, &features, nullptr);
}

Owned<ramet_predictor> predictor_of(const Owned<ramet_model>& model,
                                    const char* parameters = "verbose=-1") {
  return own(ramet_predictor_free, ramet_predictor_create, model.get(), parameters);
}

std::vector<double> predictions(const Owned<ramet_predictor>& predictor,
                                const Owned<ramet_table>& table) {
  int64_t rows = 0, columns = 0, width = 0;
  ramet_table_shape(table.get(), &rows, &columns);
  ramet_predictor_width(predictor.get(), &width);
  std::vector<double> results(rows * width);
  EXPECT_EQ(
      ramet_predictor_run(predictor.get(), table.get(), nullptr, results.data(), rows * width),
      RAMET_OK);
  return results;
}

std::vector<double> predictions(const Owned<ramet_model>& model, const ramet_matrix& features) {
  return predictions(predictor_of(model), table_of(features));
}

Owned<ramet_model> model_of(const Owned<ramet_trainer>& trainer) {
  return own(ramet_model_free, ramet_trainer_model, trainer.get(), 0);
}

std::string text_of(const Owned<ramet_model>& model) {
  return own(ramet_text_free, ramet_model_to_text, model.get(), RAMET_FORMAT_MODEL).get();
}

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    for (double& cell : table_.cells) cell = static_cast<float>(cell);
    dataset_ = dataset_of(table_of(features_));
    model_ = trained("num_trees=5 verbosity=-1");
  }

  Owned<ramet_dataset> dataset_of(const Owned<ramet_table>& table) const {
    auto dataset =
        own(ramet_dataset_free, ramet_dataset_from_table, table.get(), "num_threads=1", nullptr);
    EXPECT_EQ(ramet_dataset_set_field(dataset.get(), RAMET_FIELD_LABEL, &labels_), RAMET_OK);
    return dataset;
  }
  Owned<ramet_trainer> trainer_for(const std::string& parameters) const {
    return own(ramet_trainer_free, ramet_trainer_create, dataset_.get(), parameters.c_str());
  }
  Owned<ramet_model> trained(const std::string& parameters) const {
    return own(ramet_model_free, ramet_trainer_run, trainer_for(parameters).get(), nullptr,
               nullptr);
  }

  RandomTable table_{{.rows = 500}};
  ramet_matrix features_{table_.cells.data(), 500, 6, 48, 8, RAMET_FLOAT64};
  ramet_matrix labels_{table_.targets.labels.data(), 500, 1, 8, 8, RAMET_FLOAT64};
  Owned<ramet_dataset> dataset_;
  Owned<ramet_model> model_;
};

TEST_F(CApi, TrainsSavesLoadsAndPredicts) {
  const TemporaryFolder folder;
  ASSERT_EQ(ramet_model_save(model_.get(), folder.path("m").c_str()), RAMET_OK);
  const Model expected = train(table_, "");
  EXPECT_EQ(model_to_text(load_model(folder.path("m"))), model_to_text(expected));
  EXPECT_EQ(
      predictions(own(ramet_model_free, ramet_model_load, folder.path("m").c_str()), features_),
      predict(expected, table_));
}

TEST_F(CApi, TakesAnyTypeAndStrides) {
  std::vector<float> by_column_backwards;
  for (size_t column = 0; column < 6; ++column) {
    for (size_t row = 500; row-- > 0;)
      by_column_backwards.push_back(static_cast<float>(table_.at(row, column)));
  }
  EXPECT_EQ(predictions(model_, {&by_column_backwards[499], 500, 6, -4, 2000, RAMET_FLOAT32}),
            predictions(model_, features_));
  const int16_t integers[] = {1, -2, 0, 3, 1, -1};
  const double doubles[] = {1, -2, 0, 3, 1, -1};
  EXPECT_EQ(predictions(model_, {integers, 1, 6, 0, 2, RAMET_INT16}),
            predictions(model_, {doubles, 1, 6, 0, 8, RAMET_FLOAT64}));
}

TEST_F(CApi, PushedBatchesTrainLikeOneTable) {
  ramet_table* whole = nullptr;
  for (int64_t first = 0; first < 500; first += 125) {
    const std::vector<double> cells(&table_.cells[first * 6],
                                    table_.cells.data() + (first + 125) * 6);
    ASSERT_EQ(
        ramet_table_append(&whole, table_of({cells.data(), 125, 6, 48, 8, RAMET_FLOAT64}).get()),
        RAMET_OK);
  }
  dataset_ = dataset_of({whole, ramet_table_free});
  EXPECT_EQ(text_of(trained("num_trees=5 verbosity=-1")), text_of(model_));
}

TEST_F(CApi, CustomGradientsTrainLikeTheObjective) {
  for (const std::string options :
       {"device=cpu", "device=opencl", "boosting=dart drop_rate=0.6 skip_drop=0 device=opencl"}) {
    const std::vector<double> expected =
        predict(train(table_, "boost_from_average=false " + options), table_);
    const auto trainer = trainer_for("objective=custom verbose=-1 " + options);
    EXPECT_EQ(ramet_trainer_step(trainer.get(), nullptr, nullptr, nullptr), RAMET_ERROR_ARGUMENT);
    std::vector<double> errors(500);
    const float one = 1;
    const ramet_matrix gradients{errors.data(), 500, 1, 8, 0, RAMET_FLOAT64};
    const ramet_matrix hessians{&one, 500, 1, 0, 0, RAMET_FLOAT32};
    for (int round = 0; round < 5; ++round) {
      ASSERT_EQ(ramet_trainer_scores(trainer.get(), 0, 1, errors.data(), 500), RAMET_OK);
      for (size_t row = 0; row < 500; ++row) errors[row] -= table_.targets.labels[row];
      ASSERT_EQ(ramet_trainer_step(trainer.get(), &gradients, &hessians, nullptr), RAMET_OK);
    }
    EXPECT_EQ(predictions(model_of(trainer), features_), expected);
  }
}

TEST_F(CApi, ACancelledTrainerRollsBackAndCarriesOn) {
  const auto trainer = trainer_for("num_trees=5 verbosity=-1");
  ramet_model* none = nullptr;
  const auto at_three = [](void*, int64_t rounds) { return rounds == 3 ? 1 : 0; };
  EXPECT_EQ(ramet_trainer_run(trainer.get(), at_three, nullptr, &none), RAMET_CANCELLED);
  ASSERT_EQ(ramet_trainer_roll_back(trainer.get()), RAMET_OK);
  EXPECT_EQ(predictions(model_of(trainer), features_),
            predictions(trained("num_trees=2 verbosity=-1"), features_));
  EXPECT_EQ(text_of(own(ramet_model_free, ramet_trainer_run, trainer.get(), nullptr, nullptr)),
            text_of(model_));
}

TEST_F(CApi, TrainerChangesBetweenRounds) {
  const auto trainer = trainer_for("verbose=-1 metric=l1,l2");
  ASSERT_EQ(ramet_trainer_add_validation(trainer.get(), dataset_.get()), RAMET_OK);
  EXPECT_EQ(ramet_dataset_set_field(dataset_.get(), RAMET_FIELD_LABEL, &labels_),
            RAMET_ERROR_ARGUMENT);
  EXPECT_EQ(ramet_trainer_change(trainer.get(), nullptr, "objective=binary"), RAMET_ERROR_DATA);
  for (const char* change : {"", "learning_rate=0.5", "num_leaves=3"}) {
    int32_t has_split = 0;
    ASSERT_EQ(ramet_trainer_change(trainer.get(), nullptr, change), RAMET_OK);
    ASSERT_EQ(ramet_trainer_step(trainer.get(), nullptr, nullptr, &has_split), RAMET_OK);
    EXPECT_EQ(has_split, 1);
  }
  const TemporaryFolder folder;
  const Model saved = load_model(folder.write("m", text_of(model_of(trainer))));
  EXPECT_EQ(saved.trees[1].shrinkage, 0.5);
  EXPECT_EQ(saved.trees[2].leaves.size(), 3);

  ramet_metric first{};
  int64_t count = 0;
  ASSERT_EQ(ramet_trainer_evaluate(trainer.get(), &first, 1, &count), RAMET_OK);
  const std::vector<double> scores = predict(saved, table_);
  double error = 0;
  for (size_t row = 0; row < 500; ++row)
    error += std::abs(scores[row] - table_.targets.labels[row]) / 500;
  EXPECT_EQ(count, 2);
  EXPECT_STREQ(first.name, "l1");
  EXPECT_NEAR(first.value, error, 1e-12);
}

// scripts/matrix runs it under ThreadSanitizer.
TEST_F(CApi, ManyTrainersRunTogetherUnderAnObserver) {
  const std::string common = "num_trees=5 verbosity=-1";
  const std::array trainers{trainer_for(common), trainer_for(common + " num_leaves=4")};
  const std::array handles{trainers[0].get(), trainers[1].get()};
  ramet_observer observer{};
  observer.after_round = [](void*, ramet_round* round) {
    if (round->job == 1 && round->rounds == 3) round->keep = 2;
    return 0;
  };
  std::array<ramet_model*, 2> made{};
  ASSERT_EQ(ramet_train_many(handles.data(), 2, &observer, made.data()), RAMET_OK);
  const Owned<ramet_model> first(made[0], ramet_model_free), second(made[1], ramet_model_free);
  EXPECT_EQ(text_of(first), text_of(model_));
  EXPECT_EQ(predictions(second, features_),
            predictions(trained("num_trees=2 verbosity=-1 num_leaves=4"), features_));
}

TEST_F(CApi, SixteenThreadsShareConstHandles) {
  const auto table = table_of(features_);
  const auto scores = predictor_of(model_, "num_threads=1 device=cpu verbose=-1");
  const auto shares =
      predictor_of(model_, "num_threads=1 device=cpu verbose=-1 predict_contrib=true");
  const std::vector<double> expected = predictions(model_, features_);
  const std::vector<double> expected_shares =
      predictions(predictor_of(model_, "verbose=-1 predict_contrib=true"), table);
  std::vector<std::jthread> threads;
  threads.reserve(16);
  for (size_t row = 0; row < 16; ++row) {
    threads.emplace_back([&, row] {
      std::vector<double> results(500);
      ramet_predictor_run_row(scores.get(), &table_.cells[row * 6], RAMET_FLOAT64, 6,
                              results.data(), 1);
      EXPECT_EQ(results[0], expected[row]);
      ramet_predictor_run_dataset(scores.get(), dataset_.get(), results.data(), 500);
      EXPECT_EQ(results, expected);
      EXPECT_EQ(predictions(scores, table), expected);
      EXPECT_EQ(predictions(shares, table), expected_shares);
      EXPECT_EQ(text_of(trained("num_trees=5 verbosity=-1 num_threads=1")), text_of(model_));
      ramet_model* none = nullptr;
      const std::string path = "/no/such/" + std::to_string(row) + ".txt";
      EXPECT_EQ(ramet_model_load(path.c_str(), &none), RAMET_ERROR_FILE);
      EXPECT_THAT(ramet_last_error(), HasSubstr(path));
    });
  }
}

TEST_F(CApi, BadArgumentsGiveAStatusAndAMessage) {
  const auto expect = [](ramet_status status, ramet_status expected, const char* message) {
    EXPECT_EQ(status, expected) << message;
    EXPECT_THAT(ramet_last_error(), HasSubstr(message));
  };
  ramet_dataset* dataset = dataset_.get();
  ramet_trainer* trainer = nullptr;
  expect(ramet_trainer_create(nullptr, "", &trainer), RAMET_ERROR_ARGUMENT, "training is NULL");
  expect(ramet_trainer_create(dataset, "num_leaves=1", &trainer), RAMET_ERROR_ARGUMENT,
         "num_leaves=1");
  expect(ramet_trainer_create(dataset, "objective=binary", &trainer), RAMET_ERROR_DATA,
         "row 0: the label is");
  expect(ramet_trainer_create(dataset, "gpu_device_id=99", &trainer), RAMET_ERROR_DEVICE,
         "gpu_device_id=99");
  EXPECT_EQ(trainer, nullptr);

  const auto predictor = predictor_of(model_);
  double result = 0;
  expect(ramet_predictor_run(predictor.get(), table_of(features_).get(), nullptr, &result, 1),
         RAMET_ERROR_ARGUMENT, "capacity is 1");
  ramet_matrix one_row = labels_;
  one_row.rows = 1;
  expect(ramet_predictor_run(predictor.get(), table_of(one_row).get(), nullptr, &result, 1),
         RAMET_ERROR_DATA, "the model has 6 features");
  expect(ramet_dataset_set_field(dataset, RAMET_FIELD_LABEL, &one_row), RAMET_ERROR_ARGUMENT,
         "500 rows");
  expect(ramet_dataset_set_field(dataset, RAMET_FIELD_WEIGHT, &labels_), RAMET_ERROR_DATA,
         "not negative");
  expect(ramet_dataset_set_field(dataset, 77, &labels_), RAMET_ERROR_ARGUMENT, "77 is not a field");
  one_row.type = 99;
  ramet_table* table = nullptr;
  expect(ramet_table_from_matrix(&one_row, nullptr, &table), RAMET_ERROR_ARGUMENT,
         "unknown type 99");
}

}  // namespace
}  // namespace ramet
