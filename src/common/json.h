#pragma once

#include <nlohmann/json.hpp>

#include <string_view>

#include "common/error.h"

namespace ramet {

using Json = nlohmann::json;

inline constexpr int kDeepestJson = 128;
inline constexpr size_t kLargestJsonFile = size_t{64} << 20;

// Throws nlohmann's exceptions, or an Error if the nesting passes kDeepestJson.
Json parse_json(std::string_view text, std::string_view source);

// Returns read(json), and turns a syntax error, a missing key or a wrong type into an Error.
template <typename Read>
auto read_json(std::string_view text, std::string_view source, const Read& read) {
  try {
    return read(parse_json(text, source));
  } catch (const Json::exception& error) {
    fail(ErrorKind::kData, "{}: {}", source, error.what());
  }
}

}  // namespace ramet
