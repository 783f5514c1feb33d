#include "model/model_file.h"

#include "common/files.h"
#include "dataset/data_file.h"
#include "predict/predict_file.h"
#include "predict/predictor.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

std::string small_model_text() {
  return model_to_text(
      train(RandomTable({.smooth = 3, .categories = {9}}), "num_trees=2 num_leaves=5"));
}

std::string error_after(const std::string& from, const std::string& to) {
  std::string text = small_model_text();
  text.replace(text.find(from), from.size(), to);
  return error_of([&] { model_from_text(text, "m.txt"); });
}

TEST(ModelFiles, ReadsBackToTheSameText) {
  const RandomTable table({.categories = {40}, .labels = Labels::kThreeClasses});
  const Model model = train(table, "saved_feature_importance_type=1");
  const Model read = model_from_text(model_to_text(model), "m.txt");
  EXPECT_EQ(model_to_text(read), model_to_text(model));
  EXPECT_EQ(predict(read, table), predict(model, table));
}

TEST(ModelFiles, WindowsLineEndsDoNotMatter) {
  std::string text;
  for (const char c : small_model_text()) text += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(model_to_text(model_from_text(text, "m.txt")), small_model_text());
}

TEST(ModelFiles, CutAnywhereIsAnError) {
  const std::string text = small_model_text();
  for (size_t size = 0; size < text.size(); ++size) {
    ASSERT_NE(error_of([&] { model_from_text(text.substr(0, size), "m.txt"); }), "no error")
        << size;
  }
}

TEST(ModelFiles, DamageIsLocated) {
  EXPECT_THAT(error_after("ramet_format=2", "ramet_format=4"),
              HasSubstr("m.txt:3: ramet_format is above 3"));
  EXPECT_THAT(error_after("objective=regression", "objective=magic"),
              HasSubstr("unknown objective 'magic'"));
  EXPECT_THAT(error_after("num_leaves=5", "num_leaves=2000000000"),
              HasSubstr("leaf_value has 5 values"));
  EXPECT_THAT(error_after("split_feature=", "split_feature=9"),
              HasSubstr("beyond max_feature_idx"));
  EXPECT_THAT(error_after("left_child=", "left_child=0 0 0 0\nx="),
              HasSubstr("do not form a tree"));
}

TEST(ModelFiles, AnyNameSurvives) {
  Model model = train(RandomTable(TableRecipe{}), "");
  model.schema.feature_names = {"a b", "a_b", "", "q\"\\\n:{}", "größe €", "a b"};
  EXPECT_EQ(model_from_text(model_to_text(model), "m.txt").schema, model.schema);
  EXPECT_THAT(safe_feature_names(model.schema),
              ElementsAre("a_b", "a_b_1", "Column_2", "q______", "größe_€", "a_b_5"));
}

// The files in tests/released stand for what users have stored. They must never be regenerated.
TEST(ModelFiles, ReleasedFormatsStillOpen) {
  const std::string stem = RAMET_TESTS_DIR "/released/format1";
  const TemporaryFolder folder;
  const Model model = load_model(stem + ".model");
  predict_file(
      Predictor(model, Config()),
      Config(Settings{{"data", stem + ".csv", ""}, {"output_result", folder.path("p"), ""}}));
  EXPECT_EQ(read_file(folder.path("p"), 1 << 20), read_file(stem + ".predictions", 1 << 20));
  const Dataset data = load_dataset(stem + ".bin", Config());
  EXPECT_EQ(data.binning->schema, model.schema);
  EXPECT_EQ(data.rows, 60);
  const Model resumed = train(std::make_shared<Dataset>(load_dataset(stem + ".bin", Config())),
                              "objective=binary num_trees=2 num_leaves=4 min_data=3 cat_smooth=1 "
                              "min_data_per_group=3 resume='" +
                                  stem + ".checkpoint'");
  EXPECT_EQ(hash_of_trees(resumed), hash_of_trees(model));
}

}  // namespace
}  // namespace ramet
