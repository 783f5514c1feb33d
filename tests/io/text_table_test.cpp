#include "common/call_scope.h"
#include "common/text.h"
#include "io/file_table.h"
#include "io/text/text_file.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

class TextFiles : public testing::Test {
 protected:
  Table read(std::string_view text, const std::string& parameters = "") {
    return read_training_table(folder_.write("t.csv", text), Config(parameters));
  }

  // Such as "a b: 1=2,x 0=3,y" for two rows with their labels.
  std::string cells(std::string_view text, const std::string& parameters = "") {
    const Table table = read(text, parameters);
    std::string result = join(table.schema.feature_names, " ") + ":";
    auto label = table.targets.labels.begin();
    for (const auto& batch : table.batches) {
      for (size_t row = 0; row < batch->rows(); ++row) {
        std::vector<std::string> values;
        for (const size_t column : table.columns) values.push_back(cell(*batch, row, column));
        result += fmt::format(" {}={}", *label++, join(values, ","));
      }
    }
    return result;
  }

  std::string error(std::string_view text, const std::string& parameters = "") {
    return error_of([&] { read(text, parameters); });
  }

  static std::string cell(const RowBatch& batch, size_t row, size_t column) {
    if (column == kNoColumn) return "-";
    if (batch.text(column) != nullptr) return fmt::format("<{}>", (*batch.text(column))[row]);
    double value = 0;
    batch.read_numbers(column, row, {&value, 1});
    return fmt::format("{}", value);
  }

  static std::string repeated(std::string_view text, size_t times) {
    std::string result;
    while (times-- > 0) result += text;
    return result;
  }

  TemporaryFolder folder_;
  CallScope scope_{3, -1};
};

TEST_F(TextFiles, EveryWayOfSavingGivesTheSameTable) {
  for (const char* text : {
           "y,a,b\n1,2.5,x\n0,-3,y\n1,1200,x\n",
           "\xEF\xBB\xBFy,a,b\r\n1,2.5,x\r\n0,-3,y\r\n1,1200,x",
           "y,a,b\r1,2.5,x\r0,-3,y\r1,1200,x\r",
           "y\ta\tb\n1\t2.5\tx\n0\t-3\ty\n1\t1.2e3\tx\n",
           "y|a|b\n1|+2.5|x\n0|\u22123|y\n1|1200.00|x\n",
           "y;a;b\n1;2,5;x\n0;-3;y\n1;1.200;x\n",
           "sep=;\ny;a;b\n1;2.5;x\n0;-3;y\n1;1 200;x\n",
           "\"y\",\"a\",\"b\"\n\"1\",\"2.5\",\"x\"\n\"0\",\"-3\",\"y\"\n\"1\",\"1,200\",\"x\"\n",
           " y , a , b \n 1 , 2.5 , x \n\n0,  -3, \"y\" \n,,\n1,1200,x\n\n",
           "Sales, 2024\n\ny,a,b\n1,2.5,x\n0,-3,y\n1,1200,x\n",
           "Sales,,\n,,\ny,a,b\n1,2.5,x\n0,-3,y\n1,1200,x\n",
           "y,a,b,\n1,2.5,x,\n0,-3,y,\n1,1200,x,\n",
           "y,a,b\n1,2.5,x,\n0,-3,y,\n1,1200,x,\n",
       }) {
    EXPECT_EQ(cells(text), "a b: 1=2.5,<x> 0=-3,<y> 1=1200,<x>") << text;
  }
}

TEST_F(TextFiles, QuotesHoldSeparatorsLineBreaksAndQuotes) {
  EXPECT_EQ(cells("y,t\r\n1,\"a,b\"\r\n2,\"c\r\nd\"\r\n3,\"e \"\"f\"\"\"\r\n4,5\" disk\r\n"),
            "t: 1=<a,b> 2=<c\nd> 3=<e \"f\"> 4=<5\" disk>");
}

TEST_F(TextFiles, MissingValuesHaveManySpellings) {
  EXPECT_EQ(cells("y,a,t\n1,NA,null\n2,,\n3,nan,N/A\n4,NULL,None\n5,7,u\n"),
            "a t: 1=nan,<> 2=nan,<> 3=nan,<> 4=nan,<None> 5=7,<u>");
}

TEST_F(TextFiles, HeaderIsRecognisedOrQuestioned) {
  EXPECT_EQ(cells("1,2,x\n3,4,y\n"), ": 1=2,<x> 3=4,<y>");
  EXPECT_THAT(error("y,2019,2020\n1,2,3\n4,5,6\n"),
              AllOf(HasSubstr("t.csv:1"), HasSubstr("header=")));
  EXPECT_THAT(error("0,1,2,3\n1,5,3,9\n"), HasSubstr("header="));
  EXPECT_EQ(cells("y,2019\n1,2\n", "header=true"), "2019: 1=2");
  EXPECT_EQ(cells("a,b\nc,d\ny,x\n1,2\n", "skip_lines=2"), "x: 1=2");
}

TEST_F(TextFiles, DoubtfulNumbersNameTheParameter) {
  EXPECT_THAT(error("y;a\n1;1,234\n2;5,678\n"),
              AllOf(HasSubstr("t.csv:2: column 2 ('a')"), HasSubstr("decimal_mark")));
  EXPECT_EQ(cells("y;a\n1;1,234\n", "decimal_mark=comma"), "a: 1=1.234");
  EXPECT_EQ(cells("y;a\n1;1,234\n", "decimal_mark=point"), "a: 1=1234");
  EXPECT_THAT(error("y,a\n1,$5\n2,$7\n"), HasSubstr("'$5' is not a plain number"));
}

TEST_F(TextFiles, BadCellsAreLocated) {
  EXPECT_THAT(error("y,a\n1,2\n\n2,3\n3,x4\n"),
              AllOf(HasSubstr("t.csv:5: column 2 ('a'): 'x4' is not a number"),
                    HasSubstr("categorical_feature")));
  EXPECT_THAT(error("y,a,b\n1,2,3\n1,2\n1,2,3\n"),
              HasSubstr("t.csv:3: column 3: the row has 2 cells"));
  EXPECT_THAT(error("y,a\n1,2\n1,2,3\n1,2\n"), HasSubstr("t.csv:3: column 3"));
  EXPECT_THAT(error("y,a\n1,\"p\nq\"\nNA,r\n"),
              HasSubstr("t.csv:4: column 1 ('y'): the label is missing"));
  EXPECT_THAT(error("y,a\n1,2\ninf,3\n"),
              HasSubstr("t.csv:3: column 1 ('y'): the label is infinite"));
  EXPECT_THAT(error("y,w,a\n1,1,2\n2,-1,3\n", "weight=name:w"),
              HasSubstr(":3: column 2 ('w'): the weight is negative"));
  EXPECT_THAT(error("y,a\n1,x\n2,\"y\n3,z\n"),
              HasSubstr("t.csv:3: column 2: a quote is not closed"));
  EXPECT_THAT(error("y,a\n1,x\n2,caf\xE9\n"), AllOf(HasSubstr("t.csv:3"), HasSubstr("UTF-8")));
  EXPECT_THAT(error(std::string("\xFF\xFEy\0,\0", 6)), HasSubstr("UTF-16"));
  EXPECT_THAT(error(""), HasSubstr("no rows"));
  EXPECT_THAT(error("y,a\n"), HasSubstr("no rows"));
}

TEST_F(TextFiles, LinesAreCountedAcrossBlocks) {
  const std::string rows = "y,t,a\n" + repeated("1,\"two\nlines, \"\"quoted\"\"\",2.5\n", 200000);
  EXPECT_EQ(read(rows).rows(), 200000);
  EXPECT_THAT(error(rows + "1,x,oops\n"), HasSubstr("t.csv:400002: column 3"));
}

TEST_F(TextFiles, AllRowsDecideAColumnsType) {
  const Table table = read("y,a\n" + repeated("1,007\n", 2000) + repeated("1,word\n", 3000));
  EXPECT_EQ(cell(*table.batches[0], 0, 1), "<007>");
  EXPECT_THAT(error("y,a\n1,word\n" + repeated("1,7\n", 3000), "header=true"),
              HasSubstr("t.csv:2:"));
}

TEST_F(TextFiles, IndicesSkipTheLabelAndIgnoredColumnsHoldAnything) {
  const char* text = "a,y,w,junk,q\n1,5,2,\xFF,u\n2,6,3,7,u\n3,7,4,x,v\n";
  for (const char* parameters :
       {"label=1 weight=1 ignore_column=2 group=3",
        "label=name:y weight=name:w ignore_column=name:junk group=name:q"}) {
    EXPECT_EQ(cells(text, parameters), "a w junk q: 5=1,-,-,- 6=2,-,-,- 7=3,-,-,-");
    EXPECT_THAT(read(text, parameters).targets.weights, ElementsAre(2, 3, 4));
    EXPECT_THAT(read(text, parameters).targets.query_starts, ElementsAre(0, 2, 3));
  }
  EXPECT_THAT(error(text, "label=name:junc"), HasSubstr("did you mean 'junk'?"));
  EXPECT_THAT(error(text, "label=5"), HasSubstr("must be below 5"));
}

TEST_F(TextFiles, ListedColumnsAreTextIfTheirNumbersWouldCollide) {
  EXPECT_EQ(cells("y,c\n1,9007199254740993\n2,9007199254740992\n", "cat_feature=0"),
            "c: 1=<9007199254740993> 2=<9007199254740992>");
  EXPECT_EQ(cells("y,c\n1,1\n2,2\n3,3a\n", "cat_feature=0"), "c: 1=<1> 2=<2> 3=<3a>");
}

TEST_F(TextFiles, TextLabelsBecomeSortedClasses) {
  const Table table = read("y,a\nyes,1\nno,2\nyes,3\n", "objective=binary");
  EXPECT_THAT(table.schema.classes, ElementsAre("no", "yes"));
  EXPECT_THAT(table.targets.labels, ElementsAre(1, 0, 1));
  EXPECT_THAT(error("y,a\nyes,1\nno,2\n"), HasSubstr("label_column"));
}

TEST_F(TextFiles, ReadsLibsvm) {
  const char* text = "# note\n+1 qid:7 2:0.5 0:3 # a row\r\n-1 qid:7\n\n0 qid:9 1:-2\n";
  EXPECT_EQ(cells(text), ": 1=3,0,0.5 -1=0,0,0 0=0,-2,0");
  EXPECT_THAT(read(text).targets.query_starts, ElementsAre(0, 2, 3));
  EXPECT_THAT(error("1 1:2 1:3\n"), HasSubstr("t.csv:1: index 1 appears twice"));
  EXPECT_THAT(error("1 1:2\n0 2:x\n", "data_format=libsvm"),
              HasSubstr("t.csv:2: column 2: 'x' is not a number"));
  EXPECT_THAT(error("1 qid:1 1:1\n1 qid:2 1:1\n1 qid:1 1:1\n"), HasSubstr("do not lie together"));
}

TEST_F(TextFiles, TimesDoNotMakeLibsvm) {
  EXPECT_EQ(cells("1,12:30\n0,9:15\n"), ": 1=45000 0=33300");
  EXPECT_EQ(cells("1\t12:30\n0\t9:15\n"), ": 1=45000 0=33300");
}

TEST_F(TextFiles, LimitsAreEnforced) {
  EXPECT_THAT(error("1 4194304:1\n"), HasSubstr("limit of 4194304"));
  EXPECT_THAT(error("y,a\n1," + std::string(kLongestRow, 'x') + "\n"),
              HasSubstr("t.csv:2: the row is longer than the limit"));
  EXPECT_THAT(error("1" + std::string(kMostFeatures + 1, ',') + "\n", "delimiter=comma"),
              HasSubstr("limit of 4194304 columns"));
}

TEST_F(TextFiles, SideFilesLoadUnasked) {
  folder_.write("t.csv.weight", "0,5\r\n2\r\n1\r\n");
  folder_.write("t.csv.query", "1\n2\n");
  folder_.write("t.csv.init", "1\t4\n2\t5\n3\t6\n");
  folder_.write("t.csv.position", "top\nside\ntop\n");
  const Targets targets = read("0,1\n1,2\n1,3\n").targets;
  EXPECT_THAT(targets.weights, ElementsAre(0.5, 2, 1));
  EXPECT_THAT(targets.query_starts, ElementsAre(0, 1, 3));
  EXPECT_THAT(targets.initial_scores, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(targets.positions, ElementsAre(1, 0, 1));
  EXPECT_THAT(error("0,1\n1,2\n"), HasSubstr("t.csv.weight has 3 rows, but its data has 2"));
}

TEST_F(TextFiles, NumbersSurviveTheirCompactStorage) {
  Draws draws(5);
  for (int trial = 0; trial < 300; ++trial) {
    std::string text;
    std::string expected = ":";
    const size_t digits = draws.below(12);
    const double size = draws.pick({1e-3, 1.0, 120.0, 3e4, 2e9});
    for (int row = 0; row < 20; ++row) {
      const std::string number =
          fmt::format("{:.{}f}", 0.5 + size * draws.uniform(), draws.below(digits + 1));
      text += "1," + number + "\n";
      expected += fmt::format(" 1={}", std::stod(number));
    }
    ASSERT_EQ(cells(text), expected);
  }
}

}  // namespace
}  // namespace ramet
