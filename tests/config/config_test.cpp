#include "common/files.h"
#include "config/parameter_help.h"
#include "config/parameter_table.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

std::string error_for(std::string_view parameters) {
  return error_of([&] { const Config config(parameters); });
}

TEST(Parameters, ReadsLightGbmSyntax) {
  const Config config(parse_config_text(
      "\xEF\xBB\xBF# a comment\r\n\r\n eta = 0.5 # another\r\nmetric = auc, mse\nis_unbalance=+\n"
      "data = \"my file.csv\"\napplication=MSE\nnum_trees=1e3\nmax_bin=\n",
      "x.conf"));
  EXPECT_EQ(config.learning_rate, 0.5);
  EXPECT_THAT(config.metric, ElementsAre("auc", "l2"));
  EXPECT_TRUE(config.is_unbalance);
  EXPECT_EQ(config.data, "my file.csv");
  EXPECT_EQ(config.objective, "regression");
  EXPECT_EQ(config.num_iterations, 1000);
  EXPECT_EQ(config.max_bin, 255);
}

TEST(Parameters, CommandLineBeatsTheFileUnderAnyAlias) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a.conf", "num_leaves = 7\nmax_depth = 3\n");
  const Config config(with_config_file(parse_parameter_string("config=" + path + " max_leaf=9")));
  EXPECT_EQ(config.num_leaves, 9);
  EXPECT_EQ(config.max_depth, 3);
}

TEST(Parameters, QuotesKeepBlanksInAParameterString) {
  EXPECT_EQ(Config("label='name:sale price' max_bin=7").label_column, "name:sale price");
  EXPECT_THAT(error_for("label='name:x"), HasSubstr("quote is not closed"));
}

TEST(Parameters, UnknownKeyWarnsWithTheNearest) {
  EXPECT_THAT(log_of([] { const Config config("num_leavs=3"); }),
              HasSubstr("'num_leavs' is ignored; did you mean num_leaves?"));
  EXPECT_EQ(log_of([] { const Config config("num_leavs=3 verbosity=-1"); }), "");
}

TEST(Parameters, BadValueSaysWhatIsAllowed) {
  EXPECT_EQ(error_for("num_leaves=1"),
            "num_leaves=1: must be an integer, at least 2, at most 131072");
  EXPECT_THAT(error_for("num_leaves=3.5"), HasSubstr("must be an integer"));
  EXPECT_THAT(error_for("eta=nan"), HasSubstr("eta=nan: must be a number, above 0"));
  EXPECT_THAT(error_for("eta=0,1"), HasSubstr("must be a number"));
  EXPECT_THAT(error_for("device=tpu"), HasSubstr("one of auto, cpu, gpu, opencl"));
  EXPECT_THAT(error_for("use_missing=maybe"), HasSubstr("true or false"));
  EXPECT_THAT(error_of([] { const Config config(parse_config_text("\n\nmax_bin=1", "x.conf")); }),
              HasSubstr("x.conf:3: max_bin=1"));
  EXPECT_THAT(error_of([] { parse_config_text("max_bin 7", "x.conf"); }),
              HasSubstr("x.conf:1: expected key=value"));
}

TEST(Parameters, UnsupportedParameterIsAnErrorUnlessAtItsDefault) {
  EXPECT_THAT(error_for("parser_config_file=p.json"),
              AllOf(HasSubstr("p.json: not supported"), HasSubstr("plug-ins")));
  EXPECT_EQ(error_for("parser_config_file="), "no error");
}

TEST(Parameters, NoKeyBelongsToTwoParameters) {
  const auto keys = parameter_keys();
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), keys.size());
}

TEST(Parameters, DocsMatchTheTable) {
  EXPECT_TRUE(read_file(RAMET_TESTS_DIR "/../docs/parameters.md", 1 << 20) ==
              parameters_as_markdown())
      << "run: build/ramet --help-markdown > docs/parameters.md";
}

}  // namespace
}  // namespace ramet
