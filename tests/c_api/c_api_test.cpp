#include "model/model_file.h"
#include "ramet/ramet.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    for (double& cell : table_.cells) cell = static_cast<float>(cell);
    ASSERT_EQ(ramet_dataset_from_matrix(&features_, nullptr, nullptr, &dataset_), RAMET_OK);
    ASSERT_EQ(ramet_dataset_set_field(dataset_, RAMET_FIELD_LABEL, &labels_), RAMET_OK);
    ASSERT_EQ(ramet_train(dataset_, nullptr, 0, "num_trees=5 verbosity=-1", &model_), RAMET_OK);
  }
  void TearDown() override {
    ramet_dataset_free(dataset_);
    ramet_model_free(model_);
  }

  static std::vector<double> predictions(const ramet_model* model, const ramet_matrix& features) {
    std::vector<double> results(features.rows);
    EXPECT_EQ(ramet_model_predict(model, &features, nullptr, results.data(), features.rows),
              RAMET_OK);
    return results;
  }

  RandomTable table_{{.rows = 500}};
  ramet_matrix features_{table_.cells.data(), 500, 6, 48, 8, RAMET_FLOAT64};
  ramet_matrix labels_{table_.targets.labels.data(), 500, 1, 4, 4, RAMET_FLOAT32};
  ramet_dataset* dataset_ = nullptr;
  ramet_model* model_ = nullptr;
};

TEST_F(CApi, TrainsSavesLoadsAndPredicts) {
  const TemporaryFolder folder;
  ASSERT_EQ(ramet_model_save(model_, folder.path("m").c_str()), RAMET_OK);
  const Model expected = train(table_, "");
  EXPECT_EQ(model_to_text(load_model(folder.path("m"))), model_to_text(expected));
  ramet_model* loaded = nullptr;
  ASSERT_EQ(ramet_model_load(folder.path("m").c_str(), &loaded), RAMET_OK);
  EXPECT_EQ(predictions(loaded, features_), predict(expected, table_));
  int64_t width = 0;
  EXPECT_EQ(ramet_model_prediction_width(loaded, "predict_leaf_index=true", &width), RAMET_OK);
  EXPECT_EQ(width, 5);
  ramet_model_free(loaded);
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

TEST_F(CApi, CustomGradientsTrainLikeTheObjective) {
  const std::vector<double> expected = predict(train(table_, "boost_from_average=false"), table_);
  for (const char* parameters :
       {"objective=custom verbose=-1", "objective=custom verbose=-1 device=opencl"}) {
    ramet_trainer* trainer = nullptr;
    ASSERT_EQ(ramet_trainer_create(dataset_, parameters, &trainer), RAMET_OK);
    EXPECT_EQ(ramet_trainer_step(trainer, nullptr, nullptr, nullptr), RAMET_ERROR_ARGUMENT);
    std::vector<double> errors(500);
    const float one = 1;
    const ramet_matrix gradients{errors.data(), 500, 1, 8, 0, RAMET_FLOAT64};
    const ramet_matrix hessians{&one, 500, 1, 0, 0, RAMET_FLOAT32};
    for (int round = 0; round < 5; ++round) {
      ASSERT_EQ(ramet_trainer_scores(trainer, errors.data(), 500), RAMET_OK);
      for (size_t row = 0; row < 500; ++row) errors[row] -= table_.targets.labels[row];
      ASSERT_EQ(ramet_trainer_step(trainer, &gradients, &hessians, nullptr), RAMET_OK);
    }
    ramet_model* model = nullptr;
    ASSERT_EQ(ramet_trainer_model(trainer, &model), RAMET_OK);
    ramet_trainer_free(trainer);
    EXPECT_EQ(predictions(model, features_), expected);
    ramet_model_free(model);
  }
}

TEST_F(CApi, TrainerChangesBetweenRounds) {
  ramet_trainer* trainer = nullptr;
  ASSERT_EQ(ramet_trainer_create(dataset_, "verbose=-1 metric=l1,l2", &trainer), RAMET_OK);
  ASSERT_EQ(ramet_trainer_add_validation(trainer, dataset_), RAMET_OK);
  EXPECT_EQ(ramet_dataset_set_field(dataset_, RAMET_FIELD_LABEL, &labels_), RAMET_ERROR_ARGUMENT);
  EXPECT_EQ(ramet_trainer_change(trainer, nullptr, "objective=binary"), RAMET_ERROR_DATA);
  for (const char* change : {"", "learning_rate=0.5", "num_leaves=3"}) {
    int32_t has_split = 0;
    ASSERT_EQ(ramet_trainer_change(trainer, nullptr, change), RAMET_OK);
    ASSERT_EQ(ramet_trainer_step(trainer, nullptr, nullptr, &has_split), RAMET_OK);
    EXPECT_EQ(has_split, 1);
  }
  ramet_model* model = nullptr;
  ASSERT_EQ(ramet_trainer_model(trainer, &model), RAMET_OK);
  const TemporaryFolder folder;
  ramet_model_save(model, folder.path("m").c_str());
  const Model saved = load_model(folder.path("m"));
  EXPECT_EQ(saved.trees[1].shrinkage, 0.5);
  EXPECT_EQ(saved.trees[2].leaves.size(), 3);

  ramet_metric first{};
  int64_t count = 0;
  ASSERT_EQ(ramet_trainer_evaluate(trainer, &first, 1, &count), RAMET_OK);
  const std::vector<double> scores = predictions(model, features_);
  double error = 0;
  for (size_t row = 0; row < 500; ++row)
    error += std::abs(scores[row] - table_.targets.labels[row]) / 500;
  EXPECT_EQ(count, 2);
  EXPECT_STREQ(first.name, "l1");
  EXPECT_NEAR(first.value, error, 1e-12);
  ramet_model_free(model);
  ramet_trainer_free(trainer);
}

TEST_F(CApi, BadArgumentsGiveAStatusAndAMessage) {
  const auto expect = [](ramet_status status, ramet_status expected, const char* message) {
    EXPECT_EQ(status, expected) << message;
    EXPECT_THAT(ramet_last_error(), HasSubstr(message));
  };
  ramet_model* model = nullptr;
  double result = 0;
  expect(ramet_train(nullptr, nullptr, 0, "", &model), RAMET_ERROR_ARGUMENT, "training is NULL");
  expect(ramet_train(dataset_, nullptr, 1, "verbose=-1", &model), RAMET_ERROR_ARGUMENT,
         "valid is NULL");
  expect(ramet_train(dataset_, nullptr, 0, "num_leaves=1", &model), RAMET_ERROR_ARGUMENT,
         "num_leaves=1");
  expect(ramet_train(dataset_, nullptr, 0, "objective=binary", &model), RAMET_ERROR_DATA,
         "row 0: the label is");
  expect(ramet_train(dataset_, nullptr, 0, "gpu_device_id=99", &model), RAMET_ERROR_DEVICE,
         "gpu_device_id=99");
  expect(ramet_model_load("/no/such/model", &model), RAMET_ERROR_FILE, "/no/such/model");
  EXPECT_EQ(model, nullptr);
  expect(ramet_model_predict(model_, &features_, "", &result, 1), RAMET_ERROR_ARGUMENT,
         "capacity is 1");
  ramet_matrix one_row = labels_;
  one_row.rows = 1;
  expect(ramet_model_predict(model_, &one_row, "", &result, 1), RAMET_ERROR_DATA,
         "the model has 6 features");
  expect(ramet_dataset_set_field(dataset_, RAMET_FIELD_LABEL, &one_row), RAMET_ERROR_ARGUMENT,
         "500 rows");
  expect(ramet_dataset_set_field(dataset_, RAMET_FIELD_WEIGHT, &labels_), RAMET_ERROR_DATA,
         "not negative");
  expect(ramet_dataset_set_field(dataset_, 77, &labels_), RAMET_ERROR_ARGUMENT,
         "77 is not a field");
  one_row.type = 99;
  expect(ramet_model_predict(model_, &one_row, "", &result, 1), RAMET_ERROR_ARGUMENT,
         "unknown type 99");
}

}  // namespace
}  // namespace ramet
