#include "predict/result_table.h"

#include <fmt/format.h>

#include <set>

#include "common/parallel.h"
#include "common/text.h"

namespace ramet {
namespace {

std::string joined_name(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + '_' + second;
}

std::string text_cell(std::string_view text) {
  // A negative number is no formula.
  const bool is_number = text.find_first_not_of("-.0123456789") == std::string_view::npos &&
                         parse_number<double>(text);
  return is_number ? std::string(text) : csv_cell(text);
}

// A binary model predicts the chance of the second alone.
std::vector<double> chances_of_both_classes(std::span<const double> chances) {
  std::vector<double> both;
  for (const double chance : chances) both.insert(both.end(), {1 - chance, chance});
  return both;
}

}  // namespace

std::string output_format_of(const Config& config, const InputSchema& schema) {
  if (config.output_format != "auto") return config.output_format;
  if (config.output_result.ends_with(".parquet")) return "parquet";
  return config.id_column.empty() && schema.id_features().empty() ? "plain" : "csv";
}

ResultTable::ResultTable(const Model& model, Output output, size_t width,
                         std::vector<std::string> id_names, const Config& config)
    : model_(model),
      output_(output),
      width_(width),
      format_(output_format_of(config, model.schema)),
      file_(config.output_result) {
  if (format_ == "plain") return;
  if (output == Output::kPredictions) classes_ = model.class_names();
  const size_t ids = id_names.size();
  std::vector<std::string> names = std::move(id_names);
  if (!classes_.empty()) names.emplace_back("predicted_class");
  const size_t texts = names.size();
  std::ranges::move(names_of_values(), std::back_inserter(names));
  // An id is a feature too, and so has a column of contributions.
  for (std::set<std::string> taken; std::string & name : names) {
    while (!taken.insert(name).second) name += '_';
  }
  if (format_ == "parquet") {
    parquet_.emplace(ParquetWriter::Columns{names, texts, ids, config.data}, config.output_result,
                     file_);
    return;
  }
  for (std::string& name : names) name = csv_cell(name);
  file_.write(join(names, ",") + '\n');
}

std::vector<std::string> ResultTable::names_of_values() const {
  std::vector<std::string> names;
  if (output_ == Output::kLeaves) {
    while (names.size() < width_) names.push_back(fmt::format("tree_{}", names.size()));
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

void ResultTable::write_rows(std::span<const double> values, Texts ids) {
  if (values.empty()) return;
  const size_t rows = values.size() / width_;
  std::vector<double> both;
  if (!classes_.empty() && width_ == 1) values = both = chances_of_both_classes(values);
  const size_t width = values.size() / rows;
  Texts texts = std::move(ids);
  if (!classes_.empty()) texts.emplace_back();
  for (size_t row = 0; !classes_.empty() && row < rows; ++row) {
    const auto own = values.subspan(row * width, width);
    texts.back().push_back(classes_[std::ranges::max_element(own) - own.begin()]);
  }
  if (!parquet_) return write_lines(texts, values, width);
  std::vector<double> by_column(values.size());
  for (size_t i = 0; i < values.size(); ++i) by_column[i % width * rows + i / width] = values[i];
  parquet_->write(texts, by_column, rows);
}

void ResultTable::write_lines(const Texts& texts, std::span<const double> values, size_t width) {
  constexpr size_t kRowsPerTask = 256;
  const size_t rows = values.size() / width;
  const char separator = format_ == "csv" ? ',' : '\t';
  std::vector<std::string> parts(ceil_div(rows, kRowsPerTask));
  parallel_ranges(rows, kRowsPerTask, [&](size_t begin, size_t end) {
    std::string& part = parts[begin / kRowsPerTask];
    for (size_t row = begin; row < end; ++row) {
      for (const auto& column : texts) part += text_cell(column[row]) + separator;
      part += join_numbers(values.subspan(row * width, width), separator) + '\n';
    }
  });
  for (const std::string& part : parts) file_.write(part);
}

void ResultTable::commit() {
  if (parquet_) parquet_->finish();
  file_.commit();
}

}  // namespace ramet
