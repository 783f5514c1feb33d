#include <algorithm>
#include <filesystem>
#include <fstream>

#include "common/files.h"
#include "io/schema_json.h"
#include "model/model_fields.h"
#include "model/model_file.h"

namespace ramet {
namespace {

constexpr size_t kLargestModel = size_t{8} << 30;
constexpr size_t kMostOutputs = 1'000'000;

class ModelReader {
 public:
  ModelReader(std::string_view text, const std::string& source)
      : rest_(without_byte_order_mark(text)), source_(source) {}

  Model read() {
    advance();
    if (line_ != "tree" && line_ != "ramet") {
      fail(ErrorKind::kData, "{} is not a model file: it does not start with the line 'tree'",
           source_);
    }
    advance();
    const ModelFields header = read_fields();
    read_header(header);
    if (header.has("num_derived")) derived_ = header.integer("num_derived", 1, kMostFeatures);
    while (line_.starts_with("Tree=")) {
      advance();
      model_.trees.push_back(read_tree(read_fields(), model_.schema.features + derived_));
    }
    require_whole(ends_trees(line_));
    if (header.has("tree_sizes")) header.words("tree_sizes", model_.trees.size());
    header.require(model_.trees.size() % model_.outputs == 0, "num_tree_per_iteration",
                   "does not divide the number of trees");
    read_tail(header.has("ramet_format"));
    require_whole(derived_ == 0 || has_schema_);
    if (!has_schema_ || !model_.schema.knows_roles) infer_columns();
    return std::move(model_);
  }

 private:
  // LightGBM has written the first since 2018. Before, the importances followed at once.
  static bool ends_trees(std::string_view line) {
    return line == "end of trees" || line == "feature importances:";
  }

  // From what a model of LightGBM's, or one of format 1, does say.
  void infer_columns() {
    InputSchema& schema = model_.schema;
    for (size_t feature = 0; feature < schema.features; ++feature) {
      const std::string& info = model_.feature_infos[feature];
      if (info != kUnusedFeatureInfo && !info.starts_with('['))
        schema.columns[feature].type = ColumnType::kCategory;
    }
    // A categorical feature with a single value has no info.
    const std::string listed = model_.parameter("categorical_feature");
    for (const std::string_view item : split(listed, ',')) {
      const size_t feature = parse_number<size_t>(item).value_or(schema.features);
      if (feature < schema.features) schema.columns[feature].type = ColumnType::kCategory;
    }
    schema.knows_roles =
        !has_schema_ && std::ranges::count(model_.parameters, "ignore_column", &Setting::key) > 0;
  }

  // Moves to the next line that is not blank, or leaves the line empty at the end.
  void advance() {
    for (line_ = {}; line_.empty() && !rest_.empty(); ++line_number_) {
      const size_t end = rest_.find('\n');
      line_is_whole_ = end != std::string_view::npos;
      line_ = trim(rest_.substr(0, end));
      rest_.remove_prefix(line_is_whole_ ? end + 1 : rest_.size());
    }
  }

  void require_whole(bool holds) const {
    if (!holds) fail(ErrorKind::kData, "{}:{}: the model is cut short", source_, line_number_);
  }

  ModelFields read_fields() {
    ModelFields fields(source_, line_number_);
    for (; !line_.starts_with("Tree=") && !ends_trees(line_); advance()) {
      require_whole(!line_.empty());
      fields.add(line_, line_number_);
    }
    return fields;
  }

  void read_header(const ModelFields& header) {
    if (header.has("ramet_format") && header.integer("ramet_format", 1, SIZE_MAX) > kModelFormat) {
      header.refuse(
          "ramet_format",
          fmt::format("is above {}, which this Ramet reads; upgrade Ramet", kModelFormat));
    }
    const bool has_outputs = header.has("num_tree_per_iteration");
    model_.outputs =
        header.integer(has_outputs ? "num_tree_per_iteration" : "num_class", 1, kMostOutputs);
    model_.averages_rounds = header.has("average_output");
    if (header.has("ramet_version")) model_.version = escaped(header.text("ramet_version"));
    if (header.has("ramet_data")) model_.data_fingerprint = escaped(header.text("ramet_data"));
    if (header.has("objective")) model_.objective = header.text("objective");
    if (const size_t mark = model_.objective.find(kMultiLabelMark); mark != std::string::npos)
      model_.objective = "binary" + model_.objective.substr(mark + kMultiLabelMark.size());
    try {
      model_.link();
    } catch (const Error& error) {
      header.refuse("objective", fmt::format("cannot be used: {}", error.what()));
    }
    InputSchema& schema = model_.schema;
    schema.features = header.integer("max_feature_idx", 0, kMostFeatures - 1) + 1;
    schema.labels[0].index = header.integer("label_index", 0, schema.features);
    header.require(is_utf8(header.text("feature_names")), "feature_names", "is not UTF-8");
    const auto names = header.words("feature_names", schema.features);
    for (size_t feature = 0; feature < names.size() && !schema.has_names(); ++feature) {
      if (names[feature] != schema.feature_name(feature))
        schema.feature_names.assign(names.begin(), names.end());
    }
    const auto infos = header.words("feature_infos", schema.features);
    model_.feature_infos.assign(infos.begin(), infos.end());
    if (header.has("monotone_constraints")) {
      model_.monotone_constraints = header.numbers<int>("monotone_constraints", schema.features);
    }
  }

  void read_parameters() {
    for (advance(); line_ != "end of parameters"; advance()) {
      require_whole(!line_.empty());
      const size_t colon = line_.find(':');
      if (!line_.starts_with('[') || !line_.ends_with(']') || colon == std::string_view::npos)
        continue;
      model_.parameters.push_back(
          {std::string(line_.substr(1, colon - 1)),
           std::string(trim(line_.substr(colon + 1, line_.size() - colon - 2))), source_});
      if (model_.parameters.back().key == "saved_feature_importance_type") {
        model_.listed_importance =
            model_.parameters.back().value == "1" ? Importance::kGain : Importance::kSplitCount;
      }
    }
  }

  void read_schema(std::string_view text) {
    require_whole(line_is_whole_);
    const std::string place = fmt::format("{}:{}", source_, line_number_);
    InputSchema schema =
        read_json(text, place, [&](const Json& json) { return schema_from_json(json, place); });
    if (schema.features != model_.schema.features || schema.derived.size() != derived_) {
      fail(ErrorKind::kData, "{}: the number of features differs from the header's", place);
    }
    model_.schema = std::move(schema);
  }

  // A file of LightGBM's may end after its trees. One of ours has all its parts.
  void read_tail(bool is_ours) {
    constexpr std::string_view kSchema = "ramet:";
    constexpr std::string_view kCategories = "pandas_categorical:";
    bool has_last_line = false;
    for (advance(); !line_.empty(); advance()) {
      if (line_ == "parameters:") {
        read_parameters();
      } else if (is_ours && line_.starts_with(kSchema)) {
        read_schema(line_.substr(kSchema.size()));
        has_schema_ = true;
      } else if (line_.starts_with(kCategories)) {
        has_last_line = line_is_whole_;
        const bool are_ours = std::ranges::any_of(model_.schema.columns, [](const auto& entry) {
          return entry.second.dictionary || entry.second.is_frame_category;
        });
        const std::string_view lists = line_.substr(kCategories.size());
        if (!are_ours && lists != "null") model_.pandas_lists = lists;
      }
    }
    require_whole(!is_ours || (has_schema_ && has_last_line));
  }

  std::string_view rest_;
  const std::string& source_;
  std::string_view line_;
  size_t line_number_ = 0;
  bool line_is_whole_ = false;
  bool has_schema_ = false;
  size_t derived_ = 0;
  Model model_;
};

}  // namespace

Model model_from_text(std::string_view text, const std::string& source) {
  return ModelReader(text, source).read();
}

bool is_model_file(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  std::array<char, 16> start{};
  std::ifstream(path).read(start.data(), start.size());
  const std::string_view text = without_byte_order_mark({start.data(), start.size()});
  const std::string_view line = trim(text.substr(0, text.find('\n')));
  return line == "tree" || line == "ramet";
}

Model load_model(const std::string& path) {
  return model_from_text(read_file(path, kLargestModel), path);
}

}  // namespace ramet
