// LightGBM's text format, with additions that LightGBM skips: lines that start with `ramet_` in the
// header, and a `ramet:` line of JSON after the parameters, which holds the schema.
#pragma once

#include <string>
#include <string_view>

#include "model/model.h"

namespace ramet {

// Format 3 is only for the models that LightGBM would misread, and it refuses that format.
inline constexpr int kPlainModelFormat = 2;
inline constexpr int kModelFormat = 3;
// LightGBM predicts several binary targets rightly if it takes them for classes that each stand
// against the rest. This word among that objective's options says what they really are.
inline constexpr std::string_view kMultiLabelMark = " multi_label";

std::string model_to_text(const Model& model);
// `source` names the text in messages.
Model model_from_text(std::string_view text, const std::string& source);

void save_model(const Model& model, const std::string& path);
Model load_model(const std::string& path);
// By its first line.
bool is_model_file(const std::string& path);

// A hash of the trees as the file has them, in 16 hexadecimal digits.
std::string hash_of_trees(const Model& model);

// Names without blanks, quotes or JSON's punctuation, and all different, as LightGBM needs them.
std::vector<std::string> safe_feature_names(const InputSchema& schema);

}  // namespace ramet
