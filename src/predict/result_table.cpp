#include "predict/result_table.h"

#include <fmt/format.h>

#include "common/parallel.h"
#include "common/text.h"

namespace ramet {
namespace {

std::string joined_name(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + '_' + second;
}

}  // namespace

std::string id_cell(std::string_view id) {
  // A negative number is no formula.
  const bool is_number =
      id.find_first_not_of("-.0123456789") == std::string_view::npos && parse_number<double>(id);
  return (is_number ? std::string(id) : csv_cell(id)) + ',';
}

ResultTable::ResultTable(const Model& model, Output output, bool is_csv,
                         std::vector<std::string> id_names)
    : model_(model), output_(output), is_csv_(is_csv), id_names_(std::move(id_names)) {
  if (output == Output::kPredictions) classes_ = model.class_names();
}

std::vector<std::string> ResultTable::names_of_values(size_t width) const {
  std::vector<std::string> names;
  if (output_ == Output::kLeaves) {
    while (names.size() < width) names.push_back(fmt::format("tree_{}", names.size()));
    return names;
  }
  std::vector<std::string> terms;
  for (size_t feature = 0; output_ >= Output::kContributions && feature < model_.schema.features;
       ++feature)
    terms.push_back(model_.schema.feature_name(feature));
  terms.emplace_back("expected_score");
  const bool are_chances = !classes_.empty() || model_.objective_name() == "binary";
  for (const std::string& output : classes_.empty() ? model_.output_names() : classes_) {
    if (output_ < Output::kContributions) {
      names.push_back(joined_name(output_ == Output::kRawScores ? "score"
                                  : are_chances                 ? "probability"
                                                                : "prediction",
                                  output));
      continue;
    }
    for (const std::string& term : terms) {
      if (output_ == Output::kContributions) names.push_back(joined_name(output, term));
      for (size_t other = 0; output_ == Output::kInteractions && other < terms.size(); ++other)
        names.push_back(joined_name(output, term + ':' + terms[other]));
    }
  }
  return names;
}

void ResultTable::write_header(size_t width, OutputFile& file) const {
  if (!is_csv_) return;
  std::vector<std::string> names = id_names_;
  if (!classes_.empty()) names.emplace_back("predicted_class");
  std::ranges::move(names_of_values(width), std::back_inserter(names));
  for (std::string& name : names) name = csv_cell(name);
  file.write(join(names, ",") + '\n');
}

std::string ResultTable::csv_line(std::span<const double> values) const {
  if (classes_.empty()) return join_numbers(values, ',');
  const std::array<double, 2> pair{1 - values[0], values[0]};
  if (values.size() == 1) values = pair;
  return id_cell(classes_[std::ranges::max_element(values) - values.begin()]) +
         join_numbers(values, ',');
}

void ResultTable::write_rows(std::span<const double> values, size_t width,
                             std::span<const std::string> ids, OutputFile& file) const {
  constexpr size_t kRowsPerTask = 256;
  const size_t rows = width == 0 ? 0 : values.size() / width;
  std::vector<std::string> texts(ceil_div(rows, kRowsPerTask));
  parallel_ranges(rows, kRowsPerTask, [&](size_t begin, size_t end) {
    std::string& text = texts[begin / kRowsPerTask];
    for (size_t row = begin; row < end; ++row) {
      const auto own = values.subspan(row * width, width);
      if (!ids.empty()) text += ids[row];
      text += (is_csv_ ? csv_line(own) : join_numbers(own, '\t')) + '\n';
    }
  });
  for (const std::string& text : texts) file.write(text);
}

}  // namespace ramet
