#include "common/files.h"
#include "dataset/binary_dataset.h"
#include "dataset/data_file.h"
#include "model/model_file.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

const TableRecipe kMixed{
    .rows = 3000, .categories = {5, 300}, .one_hot = 40, .thin = 400, .weighted = true};

std::shared_ptr<Dataset> load(const std::string& path, const std::string& parameters = "") {
  return std::make_shared<Dataset>(load_dataset(path, test_config(parameters)));
}

TEST(Datasets, EveryStorageHoldsEveryBin) {
  const RandomTable table(kMixed);
  for (const char* storage :
       {"", "enable_bundle=false", "sparse=false", "enable_bundle=false sparse=false", "max_bin=15",
        "max_bin=1000 min_data_in_bin=1", "zero_as_missing=true"}) {
    const auto data = table.dataset(storage);
    for (size_t feature = 0; feature < data->features().size(); ++feature) {
      const auto& [index, mapper, encoding] = data->features()[feature];
      for (size_t row = 0; row < table.rows; ++row) {
        ASSERT_EQ(read_bin(data->bin_rows(), data->layout.places[feature], row),
                  mapper.bin_of(table.at(row, index)))
            << storage;
      }
    }
  }
}

TEST(Datasets, MemoryFollowsTheNonZeros) {
  EXPECT_EQ(RandomTable({.smooth = 0, .one_hot = 200}).dataset()->layout.bundles.size(), 1);
  const auto thin = RandomTable({.smooth = 0, .thin = 400}).dataset("enable_bundle=false");
  EXPECT_EQ(thin->records.size(), 0);
  EXPECT_LE(thin->sparse_values.size(), 2000 * 5);
}

TEST(Datasets, BinsRespectTheirParameters) {
  const RandomTable table({.smooth = 3});
  const auto mapper = [&](const std::string& parameters, size_t feature) {
    return table.dataset(parameters)->features()[feature].mapper;
  };
  EXPECT_EQ(mapper("max_bin_by_feature=4,200,9", 0).bins(), 4);
  EXPECT_EQ(mapper("max_bin_by_feature=4,200,9", 2).bins(), 9);
  EXPECT_LE(mapper("min_data_in_bin=100", 0).bins(), 21);
  EXPECT_EQ(mapper("", 2).missing_type(), MissingType::kNaN);
  EXPECT_EQ(mapper("use_missing=false", 2).missing_type(), MissingType::kNone);
  EXPECT_EQ(mapper("zero_as_missing=true", 2).missing_type(), MissingType::kZero);
  EXPECT_NE(mapper("subsample_for_bin=500", 0), mapper("subsample_for_bin=500 data_seed=2", 0));
  EXPECT_THAT(error_of([&] { mapper("max_bin_by_feature=4,5", 0); }), HasSubstr("has 2 values"));
}

TEST(Datasets, ForcedBoundsExist) {
  const TemporaryFolder folder;
  const RandomTable table({.smooth = 2});
  const auto forcing = [&](std::string_view json) {
    return table.dataset("max_bin=10 forcedbins_filename=" + folder.write("f.json", json));
  };
  const BinMapper mapper =
      forcing(R"([{"feature": 1, "bin_upper_bound": [0.31, -0.2, 0.3]}])")->features()[1].mapper;
  EXPECT_THAT(std::vector(mapper.bounds().begin(), mapper.bounds().end()),
              testing::IsSupersetOf({-0.2, 0.3, 0.31}));
  EXPECT_EQ(mapper.bins(), 10);
  EXPECT_THAT(error_of([&] { forcing(R"([{"feature": 2, "bin_upper_bound": []}])"); }),
              HasSubstr("not an index below 2"));
  EXPECT_THAT(error_of([&] { forcing(std::string(100000, '[')); }), HasSubstr("nested more than"));
}

TEST(Datasets, DictionaryIgnoresRowOrderAndPutsTheCommonestFirst) {
  const TemporaryFolder folder;
  const auto words = [&](std::string_view text) {
    return load(folder.write("t.csv", text), "min_data_in_bin=1")
        ->binning->schema.column(0)
        .dictionary.value()
        .words;
  };
  EXPECT_THAT(words("y,c\n1,b\n1,z\n1,a\n1,z\n"), ElementsAre("z", "a", "b"));
  EXPECT_THAT(words("y,c\n1,z\n1,a\n1,z\n1,b\n"), ElementsAre("z", "a", "b"));
}

TEST(Datasets, LogNamesTextColumnsAndIds) {
  const TemporaryFolder folder;
  std::string text = "y,id,city\n";
  for (int row = 0; row < 100; ++row) text += fmt::format("1,u{},c{}\n", row, row % 3);
  EXPECT_THAT(log_of([&] { load(folder.write("t.csv", text)); }),
              AllOf(HasSubstr("'city' is categorical"), HasSubstr("'id' looks like an id"),
                    testing::Not(HasSubstr("'city' looks"))));
}

TEST(Datasets, LargeCategoryNumbersGetDenseCodes) {
  RandomTable table({.smooth = 1, .categories = {20}});
  const std::vector<double> expected = predict(train(table, ""), table);
  for (size_t row = 0; row < table.rows; ++row)
    table.cells[2 * row + 1] = 5e9 + 1e6 * table.at(row, 1);
  const Model model = model_from_text(model_to_text(train(table, "")), "model");
  EXPECT_EQ(model.schema.column(1).dictionary.value().numbers.size(), 20);
  EXPECT_EQ(predict(model, table), expected);
}

TEST(Datasets, LibsvmAndDenseInputGiveTheSameTrees) {
  const TemporaryFolder folder;
  const RandomTable table({.categories = {12}, .one_hot = 30, .thin = 400});
  std::string text;
  for (size_t row = 0; row < table.rows; ++row) {
    text += fmt::format("{}", static_cast<double>(table.targets.labels[row]));
    for (size_t column = 0; column < table.columns; ++column) {
      if (table.at(row, column) != 0) text += fmt::format(" {}:{}", column, table.at(row, column));
    }
    text += '\n';
  }
  const std::string parameters = "min_data=3 subsample_for_bin=1500 " + table.categorical;
  EXPECT_EQ(hash_of_trees(train(load(folder.write("t.svm", text), parameters), parameters)),
            hash_of_trees(train(table, parameters)));
}

TEST(Datasets, BinaryFileTrainsToTheSameModel) {
  const TemporaryFolder folder;
  const auto data = RandomTable(kMixed).dataset("max_bin=99 enable_bundle=false");
  save_binary_dataset(*data, folder.path("d.bin"));
  EXPECT_EQ(model_to_text(train(load(folder.path("d.bin")), "")),
            model_to_text(train(data, "max_bin=99")));
  EXPECT_THAT(error_of([&] { train(load(folder.path("d.bin")), "max_bin=7"); }),
              HasSubstr("binned with max_bin=99"));
}

TEST(Datasets, BinaryFileCutOrChangedAnywhereIsAnError) {
  const TemporaryFolder folder;
  save_binary_dataset(*RandomTable({.rows = 20, .smooth = 3, .categories = {3}}).dataset(),
                      folder.path("d.bin"));
  const std::string whole = read_file(folder.path("d.bin"), 1 << 20);
  for (size_t at = 0; at < whole.size(); ++at) {
    ASSERT_NE(error_of([&] { load(folder.write("cut.bin", whole.substr(0, at))); }), "no error")
        << at;
    std::string changed = whole;
    changed[at] ^= 4;
    ASSERT_NE(error_of([&] { load_binary_dataset(folder.write("changed.bin", changed)); }),
              "no error")
        << at;
  }
}

}  // namespace
}  // namespace ramet
